// A read in the declared version of a custom resource leaves out the fields that only another version has.
import type { KubeObject } from "../api/object.ts";
import { entriesOf, equal, isObject, type Json, listAt, member, objectAt, textAt } from "../json/value.ts";
import { type Observation, type Observer, observeOne } from "../kube/observation.ts";
import type { Address } from "../kube/resource.ts";

const NOT_CONTENT = ["apiVersion", "metadata", "status"];

/** Of the other served versions, those in which somebody wrote the object's content. All, where there is no record. */
export function versionsWritten({ metadata }: KubeObject, others: readonly string[]): string[] {
  const entries = listAt(metadata, "managedFields");
  const writesContent = (entry: Json) =>
    Object.keys(objectAt(entry, "fieldsV1")).some((key) => !NOT_CONTENT.includes(key.slice("f:".length)));
  return others.filter(
    (version) =>
      entries.length === 0 || entries.some((entry) => textAt(entry, "apiVersion") === version && writesContent(entry)),
  );
}

/**
 * Reads the object in these versions too, and gives the copy that shows the most. A copy counts only if it has all
 * that the first has: a conversion webhook may rename and move fields, and such a copy cannot be compared.
 */
export async function observeFullest(
  observer: Observer,
  { resource, namespace, name }: Address,
  first: KubeObject,
  versions: readonly string[],
  signal: AbortSignal,
): Promise<Observation> {
  let fullest = first;
  for (const apiVersion of versions) {
    const seen = await observeOne(observer, { resource: { ...resource, apiVersion }, namespace, name }, signal);
    if (seen.state !== "present") return seen;
    const [known, next] = [contentOf(fullest), contentOf(seen.object)];
    if (contains(next, known) && !equal(next, known)) fullest = seen.object;
  }
  return { state: "present", object: fullest };
}

function contentOf(object: KubeObject): Json {
  return Object.fromEntries(entriesOf(object).filter(([name]) => !NOT_CONTENT.includes(name)));
}

function contains(whole: Json | undefined, part: Json): boolean {
  if (isObject(part)) return isObject(whole) && entriesOf(part).every(([key, it]) => contains(member(whole, key), it));
  if (!Array.isArray(part)) return whole === part;
  return Array.isArray(whole) && whole.length === part.length && part.every((it, index) => contains(whole[index], it));
}
