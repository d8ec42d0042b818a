import { createHash } from "node:crypto";
import { lstat, mkdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { groupOf, type ObjectId, objectKey } from "../../api/object.ts";
import { messageOf } from "../../kube/errors.ts";
import { createFile } from "../../sources/write-file.ts";
import { completed, type PlanEntry, type Proposal, type Step } from "../proposal.ts";

/** A manifest's text, or a step without one. */
export interface ManifestFile extends Step {
  text?: string;
}

const MAX_STEM_LENGTH = 200;

/**
 * One name for each object, with no separator in it. The names of RBAC objects can hold nearly anything, and differ
 * only in case, so a name that had to be altered ends in a digest of the real one.
 */
function fileNameOf(id: ObjectId): string {
  const kind = [id.kind.toLowerCase(), groupOf(id.apiVersion)].filter(Boolean).join(".");
  const stem = [id.namespace, kind, id.name].filter(Boolean).join("_");
  if (/^[a-z0-9.-]+$/.test(kind + id.name + (id.namespace ?? "")) && stem.length <= MAX_STEM_LENGTH)
    return `${stem}.yaml`;
  const digest = createHash("sha256").update(objectKey(id)).digest("hex").slice(0, 10);
  return `${stem.replace(/[^\w.-]/g, "-").slice(0, MAX_STEM_LENGTH)}_${digest}.yaml`;
}

/** Writes each manifest to a new file in the directory. A file that is there already is never changed. */
export async function proposeFiles(directory: string, files: readonly ManifestFile[]): Promise<Proposal> {
  const planned: { step: Step; write?: () => Promise<void> }[] = [];
  for (const { object, entries, text } of files) {
    const path = join(directory, fileNameOf(object));
    const entry = text === undefined ? undefined : await entryFor(path, text);
    const write = async () => {
      await mkdir(directory, { recursive: true });
      await createFile(path, text ?? "");
    };
    const step = { object, entries: entry ? [entry, ...entries] : entries };
    planned.push({ step, ...(entry?.action === "create" && { write }) });
  }
  const carryOut = async () => {
    const steps: Step[] = [];
    for (const { step, write } of planned)
      steps.push(completed(step, await write?.().then(() => undefined, messageOf)));
    return steps;
  };
  return { steps: planned.map(({ step }) => step), carryOut };
}

async function entryFor(path: string, text: string): Promise<PlanEntry> {
  const found = await lstat(path).catch(() => undefined);
  if (!found) return { action: "create", message: path };
  const same = found.isFile() && (await readFile(path, "utf8").catch(() => undefined)) === text;
  if (same) return { action: "unchanged", message: path };
  return { action: "declined", message: `${path} exists with other content; remove it to have it written again` };
}
