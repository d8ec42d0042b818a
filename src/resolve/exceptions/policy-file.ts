import { randomUUID } from "node:crypto";
import { access, constants, readFile, realpath, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { equal, listAt, objectAt } from "../../json/value.ts";
import { messageOf } from "../../kube/errors.ts";
import { isPolicy } from "../../kube/own-kinds.ts";
import { readManifests } from "../../sources/manifest/read.ts";
import { createFile, replaceFile, writing } from "../../sources/write-file.ts";
import { type ListChanges, edited, editOf, listIn, type PolicyStore } from "./list-changes.ts";
import { splice } from "./splice.ts";

/** The policy in a file. `content` is what the file held before the comparison, or what a new file starts from. */
export function policyFile(path: string, content: Buffer, { isNew = false } = {}): PolicyStore {
  const rewrite = (changes: ListChanges) => {
    try {
      return editedFile(content, path, changes);
    } catch (error) {
      const cause = messageOf(error);
      throw new Error(`${path} cannot be edited in place: ${cause}. --dry-run prints the entries`, { cause: error });
    }
  };
  return {
    check: (changes) => void rewrite(changes),
    async write(changes) {
      const after = rewrite(changes);
      await (isNew ? createFile(path, after) : writing(path, () => saveEdit(path, content, after)));
      return [];
    },
  };
}

/** The result is read as kubectl would read it, and must hold the same objects but for the edit. */
export function editedFile(content: Buffer, origin: string, changes: ListChanges): Buffer {
  const { list } = changes;
  const objectsIn = (bytes: Buffer) => readManifests(bytes, origin).map(({ object }) => object);
  const objects = objectsIn(content);
  const policy = objects.find(isPolicy);
  if (!policy) throw new Error("it holds no policy");
  const edit = editOf(changes, listIn(policy, list));
  const spec = { ...objectAt(policy, "spec"), [list]: edited(listAt(policy, "spec", list), edit) };
  listIn({ ...policy, spec }, list);

  const { text, encode } = decode(content);
  const result = encode(splice(text, list, edit));
  const expected = objects.map((object) => (object === policy ? { ...object, spec } : object));
  if (equal(objectsIn(result), expected)) return result;
  throw new Error(`the edit of its ${list} would change something else too, as an anchor or a merge key can`);
}

const ENCODINGS = [
  { mark: "fffe", name: "utf-16le", encode: (text: string) => Buffer.from(text, "utf16le") },
  { mark: "feff", name: "utf-16be", encode: (text: string) => Buffer.from(text, "utf16le").swap16() },
  { mark: "efbbbf", name: "utf-8", encode: (text: string) => Buffer.from(text) },
];

function decode(content: Buffer): { text: string; encode: (text: string) => Buffer } {
  const marked = ENCODINGS.find(({ mark }) => content.toString("hex", 0, 3).startsWith(mark));
  const encode = (text: string) => (marked ? marked.encode(`\ufeff${text}`) : Buffer.from(text));
  const text = new TextDecoder(marked?.name).decode(content);
  if (!encode(text).equals(content)) throw new Error(`it is not valid ${(marked?.name ?? "utf-8").toUpperCase()}`);
  return { text, encode };
}

/** A reader sees the old file or the new one. A symbolic link stays one, and the mode and the owner are kept. */
async function saveEdit(path: string, before: Buffer, after: Buffer): Promise<void> {
  const real = await realpath(path);
  await access(real, constants.W_OK);
  const { mode, uid, gid } = await stat(real);
  const temporary = join(dirname(real), `.${basename(real).slice(0, 50)}.${randomUUID()}`);
  await replaceFile(real, temporary, after, async (file) => {
    // Only root may change a file's owner. Any other user becomes the owner, as with an editor.
    await file.chown(uid, gid).catch(() => {});
    await file.chmod(mode);
    if (!before.equals(await readFile(path))) {
      throw new Error(`${path} was changed meanwhile, and is left as it is; run the command again`);
    }
  });
}
