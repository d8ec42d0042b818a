import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, open, readdir, rm, stat } from "node:fs/promises";
import { Socket } from "node:net";
import { hostname, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { writing } from "./write-file.ts";

const PREFIX = `kubedrift-work-${hostname()}-`;

let root: Promise<string> | undefined;

/** A new directory that only this user can read. At the latest it goes when the process ends, however that ends. */
export async function newDirectory(): Promise<string> {
  const known = root;
  const path = await known?.catch(() => undefined);
  if (root === known && !(path && existsSync(path))) root = makeRoot();
  const parent = await (root ?? makeRoot());
  return mkdtemp(join(parent, "d"));
}

export function remove(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true, maxRetries: 3 });
}

export async function withDirectory<T>(work: (directory: string) => Promise<T>): Promise<T> {
  const directory = await newDirectory();
  try {
    return await work(directory);
  } finally {
    await remove(directory);
  }
}

async function makeRoot(): Promise<string> {
  const parent = resolve(tmpdir());
  await mkdir(parent, { recursive: true });
  await removeLeftovers(parent);
  const path = await mkdtemp(join(parent, `${PREFIX}${process.pid}-`));
  // The pipe closes when this process ends, also by a signal that runs no handler.
  const cleanup = spawn("/bin/sh", ["-c", 'read -r _; rm -rf "$1" || { sleep 1; rm -rf "$1"; }', "sh", path], {
    stdio: ["pipe", "ignore", "ignore"],
    env: { PATH: "/usr/bin:/bin" },
    detached: true,
  });
  // If the cleanup process cannot start, the next kubedrift process removes the directory.
  cleanup.on("error", () => undefined).unref();
  if (cleanup.stdin instanceof Socket) cleanup.stdin.unref();
  return path;
}

/** The cleanup process dies with its container. The restarted container has the same volume and often the same process id. */
async function removeLeftovers(parent: string): Promise<void> {
  for (const name of await readdir(parent).catch(() => [])) {
    const pid = name.startsWith(PREFIX) && Number(/^(\d+)-\w{6}$/.exec(name.slice(PREFIX.length))?.[1]);
    if (!pid || (pid !== process.pid && isRunning(pid))) continue;
    const path = join(parent, name);
    if ((await stat(path).catch(() => undefined))?.uid === process.getuid?.())
      await remove(path).catch(() => undefined);
  }
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return !(error instanceof Error && "code" in error && error.code === "ESRCH");
  }
}

/** Writes the text to a temporary file, and returns a path that a child process can open. */
export type WriteTempFile = (text: string) => Promise<string>;

/** On Linux each file is unlinked before it is written, so not even a crash leaves a key behind. */
export function withTempFiles<T>(work: (writeTempFile: WriteTempFile, directory: string) => Promise<T>): Promise<T> {
  return withDirectory(async (directory) => {
    const closers: (() => Promise<void>)[] = [];
    const writeTempFile = async (text: string) => {
      const named = join(directory, crypto.randomUUID());
      const file = await open(named, "wx", 0o600);
      closers.push(() => file.close());
      const nameless = `/proc/${process.pid}/fd/${file.fd}`;
      const path = existsSync(nameless) ? nameless : named;
      if (path === nameless) await rm(named);
      await writing(named, () => file.writeFile(`${text.replaceAll("\r\n", "\n")}\n`));
      return path;
    };
    try {
      return await work(writeTempFile, directory);
    } finally {
      await Promise.all(closers.map((close) => close()));
    }
  });
}

/** Files may come and go meanwhile. */
export async function bytesIn(directory: string): Promise<number> {
  const names = await readdir(directory, { recursive: true }).catch(() => []);
  const files = await Promise.all(names.map((name) => stat(join(directory, name)).catch(() => undefined)));
  return files.reduce((sum, file) => sum + (file?.size ?? 0), 0);
}
