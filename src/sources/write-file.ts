// Node names no file when a write fails after the file was opened, as on a full disk. These functions do.
import { type FileHandle, open, rename, rm, writeFile } from "node:fs/promises";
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

/**
 * Replaces `target` atomically, through the new private file `temporary` in the same directory. `beforeRename` runs
 * once the content is on disk; if it throws, `target` stays as it is. It fails if `temporary` exists, and leaves that.
 */
export async function replaceFile(
  target: string,
  temporary: string,
  content: string | Uint8Array,
  beforeRename: (file: FileHandle) => Promise<void>,
): Promise<void> {
  const file = await open(temporary, "wx", 0o600);
  try {
    await file.writeFile(content);
    await file.sync();
    await beforeRename(file);
    await rename(temporary, target);
  } catch (error) {
    await rm(temporary, { force: true });
    throw error;
  } finally {
    await file.close();
  }
}
