import { createHash } from "node:crypto";
import {
  closeSync,
  constants,
  fstatSync,
  lstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  readdirSync,
  renameSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";

const DIGEST_BYTES = 32;
const BOUNDS = { files: 1000, bytes: 64 * 2 ** 20 };
/** The name of a cache entry, or of the temporary file that an interrupted write left behind. */
const OWN_FILE = /^[0-9a-f]{40}(?:\.\d+)?$/;

/** A cache of bytes on disk, by key. No call fails: a damaged entry is absent, and a failed write is skipped. */
export interface DiskCache {
  read(key: string): Buffer | undefined;
  write(key: string, content: Uint8Array): void;
}

/** The current user's cache; undefined if they have no home directory. */
export function userCache(): DiskCache | undefined {
  const given = process.env.XDG_CACHE_HOME ?? "";
  const root = isAbsolute(given) ? given : attempt(() => join(homedir(), ".cache"));
  return root && isAbsolute(root) ? diskCache(join(root, "kubedrift")) : undefined;
}

/** Each file holds a digest of its key and content, followed by the content. */
export function diskCache(directory: string, bounds = BOUNDS): DiskCache {
  const fileOf = (key: string) => join(directory, digest(key).toString("hex", 0, 20));
  return {
    read: (key) =>
      attempt(() => {
        const stored = readPrivate(fileOf(key), bounds.bytes);
        const content = stored?.subarray(DIGEST_BYTES);
        return stored?.subarray(0, DIGEST_BYTES).equals(digest(key, content)) ? content : undefined;
      }),
    write: (key, content) =>
      attempt(() => {
        if (content.length > bounds.bytes / 4) return;
        mkdirSync(directory, { recursive: true, mode: 0o700 });
        replace(fileOf(key), Buffer.concat([digest(key, content), content]));
        evict(directory, bounds);
      }),
  };
}

function digest(key: string, content: Uint8Array = new Uint8Array()): Buffer {
  return createHash("sha256").update(`${key}\0`).update(content).digest();
}

/** Anyone who can write an entry could change a scan's result, so read only files that this user alone can write. */
function readPrivate(file: string, mostBytes: number): Buffer | undefined {
  const descriptor = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW);
  try {
    const stats = fstatSync(descriptor);
    const isPrivate = !process.geteuid || (stats.uid === process.geteuid() && (stats.mode & 0o022) === 0);
    return isPrivate && stats.isFile() && stats.size <= mostBytes ? readFileSync(descriptor) : undefined;
  } finally {
    closeSync(descriptor);
  }
}

function replace(file: string, bytes: Uint8Array): void {
  const temporary = `${file}.${Math.floor(Math.random() * 1e15)}`;
  try {
    writeFileSync(temporary, bytes, { mode: 0o600, flag: "wx" });
    renameSync(temporary, file);
  } catch {
    unlinkSync(temporary);
  }
}

/** Keeps the most recently written. */
function evict(directory: string, bounds: typeof BOUNDS): void {
  const entries = readdirSync(directory).flatMap((name) => {
    const file = join(directory, name);
    const stats = OWN_FILE.test(name) && lstatSync(file, { throwIfNoEntry: false });
    return stats ? [{ file, size: stats.size, written: stats.mtimeMs }] : [];
  });
  let bytes = 0;
  for (const [index, { file, size }] of entries.sort((a, b) => b.written - a.written).entries()) {
    bytes += size;
    if (index >= bounds.files || bytes > bounds.bytes) attempt(() => unlinkSync(file));
  }
}

function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
