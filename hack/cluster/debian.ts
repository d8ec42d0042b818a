import { mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { output } from "./process.ts";

/** Unpacks a package under `prefix`. Nothing is installed, none of its scripts runs, and root is not needed. */
export function unpackDebian(name: string, prefix: string): Promise<void> {
  return unpack(["download", name], prefix);
}

/** The same for those of these packages, and of all that they depend on, that the system lacks. */
export function unpackMissing(names: string[], prefix: string): Promise<void> {
  const here = ["-o", `Dir::Cache::archives=${join(prefix, "apt")}`, "-o", "Debug::NoLocking=1"];
  return unpack([...here, "install", "--download-only", "--no-install-recommends", ...names], prefix);
}

async function unpack(download: string[], prefix: string): Promise<void> {
  const cwd = join(prefix, "apt");
  await mkdir(join(cwd, "lists", "partial"), { recursive: true });
  const apt = (...args: string[]) => output("apt-get", ["-qq", "-o", `Dir::Cache=${cwd}`, ...args], { cwd });
  try {
    await apt(...download);
  } catch {
    // The system's lists are absent, or name a version that is gone.
    const ownLists = ["-o", `Dir::State::Lists=${join(cwd, "lists")}`];
    await apt(...ownLists, "update");
    await apt(...ownLists, ...download);
  }
  const archives = (await readdir(cwd)).filter((file) => file.endsWith(".deb"));
  for (const archive of archives) await output("dpkg-deb", ["-x", archive, prefix], { cwd });
  await rm(cwd, { recursive: true });
}

/**
 * Lets an unpacked program find the data directory whose absolute path is compiled into it. The path is replaced by one
 * of the same length, a descriptor that a launcher opens on the unpacked directory. Arguments and pid stay as they are.
 */
export async function relocate(prefix: string, program: string, directory: string): Promise<void> {
  const path = join(prefix, "usr", "bin", program);
  const binary = await readFile(path);
  for (let at = binary.indexOf(directory); at >= 0; at = binary.indexOf(directory, at + 1)) {
    binary.write("/dev/fd/9".padEnd(directory.length, "/"), at);
  }
  await writeFile(`${path}.real`, binary, { mode: 0o755 });
  await writeFile(path, `#!/bin/sh\nexec "$0.real" "$@" 9<"\${0%/*}/../..${directory}"\n`);
}
