// Node names no file when a write fails after the file was opened, as on a full disk. These functions do.
import { open, rm, writeFile } from "node:fs/promises";
import { getSystemErrorMap } from "node:util";
import { codeOf } from "../kube/errors.ts";

/** Adds `path` to the error of any system call that fails in `work`. */
export async function writing<T>(path: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof Error && "errno" in error)) throw error;
    const cause = getSystemErrorMap().get(Number(error.errno))?.[1] ?? error.message;
    throw new Error(`${path} was not written: ${cause} (${codeOf(error)})`, { cause: error });
  }
}

export const writeNamedFile = (path: string, content: string | Uint8Array, options?: { mode: number }) =>
  writing(path, () => writeFile(path, content, options));

/** Never replaces a file, and leaves no partial one. */
export function createFile(path: string, content: string | Uint8Array): Promise<void> {
  return writing(path, async () => {
    const file = await open(path, "wx");
    try {
      await file.writeFile(content).finally(() => file.close());
    } catch (error) {
      await rm(path, { force: true });
      throw error;
    }
  });
}
