import type { KubeObject } from "../api/object.ts";
import { listAt, textAt } from "../json/value.ts";

/**
 * Tells one stored state of an object from another. The resourceVersion alone does not: after etcd is restored, it is
 * given out again for another write.
 */
export function versionOf({ metadata }: KubeObject): string {
  const writeTimes = listAt(metadata, "managedFields").map((entry) => textAt(entry, "time") ?? "");
  return [metadata.resourceVersion, metadata.uid, writeTimes.sort().at(-1)].join(" ");
}

/** Compares resourceVersions that are etcd's revisions. False for any others, such as an aggregated API's. */
export function isOlderRevision(a: string | undefined, b: string | undefined): boolean {
  return isRevision(a) && isRevision(b) && BigInt(a) < BigInt(b);
}

function isRevision(version: string | undefined): version is string {
  return /^\d+$/.test(version ?? "");
}
