import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { AbortScope } from "../../async/abort.ts";
import type { ResolvedRef } from "./refs.ts";
import { GitError } from "./remote.ts";
import { git, TooLarge } from "./run.ts";
import { gitRemote } from "./transport.ts";
import { bytesIn, remove } from "../workspace.ts";
import { writeNamedFile } from "../write-file.ts";

export interface CommitLimits {
  /** Of a commit as it is downloaded, and again as it is checked out. */
  bytes: number;
  files: number;
}

export const LIMITS: CommitLimits = { bytes: 256 * 2 ** 20, files: 100_000 };

const MEASURE_EVERY_MS = 100;
/** These outrank a repository's own attributes, which could make a file differ from its blob, and outgrow it. */
const VERBATIM = "* -text -ident -filter -working-tree-encoding\n";

/** Makes the empty `directory` a bare repository with this one commit and no history. It gives the size on disk. */
export async function fetchCommit(
  resolved: ResolvedRef,
  directory: string,
  limits: CommitLimits,
  signal: AbortSignal,
): Promise<number> {
  const format = `--object-format=${resolved.id.length === 64 ? "sha256" : "sha1"}`;
  await git({ args: ["init", "--quiet", "--bare", "--template=", format, "."], cwd: directory }, signal);
  await mkdir(join(directory, "info"), { recursive: true });
  await writeNamedFile(join(directory, "info", "attributes"), VERBATIM);

  const tooLarge = new TooLarge(`the download is larger than the limit of ${limits.bytes / 2 ** 20} MiB`);
  const overflow = new AbortScope(signal);
  const measure = async () => {
    const bytes = await bytesIn(directory);
    if (bytes > limits.bytes) overflow.abort(tooLarge);
    return bytes;
  };
  const timer = setInterval(() => void measure(), MEASURE_EVERY_MS);
  try {
    const args = ["fetch", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", "--no-auto-gc"];
    // One pack, kept as it came: unpacked objects could be far larger than the download.
    const call = {
      args: [...args, "--", "origin", resolved.id],
      gitDir: directory,
      config: { "fetch.unpackLimit": "1" },
    };
    await gitRemote(resolved.access, call, overflow.signal);
  } finally {
    clearInterval(timer);
    overflow.end();
  }
  const bytes = await measure();
  overflow.signal.throwIfAborted();
  return bytes;
}

/** Writes the commit's files into `directory`/tree, once their sizes are known to fit. */
export async function checkOut(
  gitDir: string,
  commit: string,
  directory: string,
  limits: CommitLimits,
  signal: AbortSignal,
) {
  const root = join(directory, "tree");
  // An attempt on a damaged copy may have left files.
  await remove(root);
  await mkdir(root);
  const env = { GIT_WORK_TREE: root, GIT_INDEX_FILE: join(directory, "index") };
  const run = (...args: string[]) => git({ args, gitDir, cwd: root, env }, signal);

  const listing = await run("ls-tree", "-r", "-t", "-l", "-z", `${commit}^{commit}`);
  const entries = listing.split("\0").filter(Boolean).map(parseEntry);
  if (entries.length > limits.files) {
    throw new TooLarge(`the commit has more than the limit of ${limits.files} files and directories`);
  }
  if (entries.reduce((sum, { size }) => sum + size, 0) > limits.bytes) {
    throw new TooLarge(`the commit's files are larger than the limit of ${limits.bytes / 2 ** 20} MiB`);
  }
  await run("read-tree", commit);
  await run("checkout-index", "--all");
  return { root, submodules: entries.filter(({ type }) => type === "commit").map(({ path }) => path) };
}

function parseEntry(line: string) {
  const [, type, size, path] = /^\d+ (\w+) \w+ +(\d+|-)\t(.+)$/s.exec(line) ?? [];
  if (!path) throw new GitError("the repository is corrupt");
  return { type, size: Number(size) || 0, path };
}
