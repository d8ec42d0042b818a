// What an Application's spec and status say, in the terms of a check.
import { type KubeObject, type ObjectId, objectKey } from "../../api/object.ts";
import { dig, equal, type Json, listAt, member, objectAt, textAt } from "../../json/value.ts";

/** An entry of `status.resources`. */
export interface InventoryEntry {
  id: ObjectId;
  /** Synced, OutOfSync or Unknown. Unset for a hook, a skipped object and a copy. */
  status: string | undefined;
  hook: boolean;
  requiresPruning: boolean;
}

const LOCAL_SERVER = /^https:\/\/kubernetes\.default\.svc(?:\.cluster\.local)?(?::443)?\/?$/;

export function deploysHere({ spec }: KubeObject): boolean {
  const server = textAt(spec, "destination", "server");
  return server ? LOCAL_SERVER.test(server) : textAt(spec, "destination", "name") === "in-cluster";
}

export function destinationNamespace({ spec }: KubeObject): string | undefined {
  return textAt(spec, "destination", "namespace") || undefined;
}

function idOfEntry(entry: Json): ObjectId[] {
  const [group, version, kind, namespace, name] = ["group", "version", "kind", "namespace", "name"].map((key) =>
    textAt(entry, key),
  );
  if (!version || !kind || !name) return [];
  return [{ apiVersion: group ? `${group}/${version}` : version, kind, ...(namespace && { namespace }), name }];
}

/** What Argo CD found at its last comparison: in the newest revision, or tracked in the cluster. */
export function inventoryOf(application: KubeObject): InventoryEntry[] {
  const entries = listAt(application, "status", "resources").flatMap((entry) =>
    idOfEntry(entry).map((id) => {
      const status = textAt(entry, "status") || undefined;
      // When rendering fails, every live object is marked for pruning.
      const requiresPruning = member(entry, "requiresPruning") === true && status !== "Unknown";
      return { id, status, hook: member(entry, "hook") === true, requiresPruning };
    }),
  );
  // It then lists only live objects, so a deleted one is in the last sync's result alone.
  const unlisted = cannotCompare(application) ? lastSynced(application) : [];
  const all = [...unlisted.map((id) => ({ id, status: "Unknown", hook: false, requiresPruning: false })), ...entries];
  return [...new Map(all.map((entry) => [objectKey(entry.id), entry])).values()];
}

export function cannotCompare({ status }: KubeObject): boolean {
  return textAt(status, "sync", "status") === "Unknown";
}

/** The latest operation, unless it was a dry run. */
function lastOperation({ status }: KubeObject): Json | undefined {
  const state = member(status, "operationState");
  return dig(state, "operation", "sync", "dryRun") === true ? undefined : state;
}

/** The objects that the latest sync applied. It may have been asked for only some. */
export function lastSynced(application: KubeObject): ObjectId[] {
  return listAt(lastOperation(application), "syncResult", "resources")
    .filter((entry) => textAt(entry, "status") === "Synced" && !textAt(entry, "hookType"))
    .flatMap(idOfEntry);
}

/** Whether `lastSynced` is all that the deployed revision declares. */
export function lastSyncWasWhole(application: KubeObject): boolean {
  const state = lastOperation(application);
  const sync = dig(state, "operation", "sync");
  const options = [...listAt(sync, "syncOptions"), ...listAt(application, "spec", "syncPolicy", "syncOptions")];
  return (
    textAt(state, "phase") === "Succeeded" &&
    listAt(sync, "resources").length === 0 &&
    !options.includes("ApplyOutOfSyncOnly=true") &&
    lastSynced(application).length > 0
  );
}

/** A sync is asked for, running or being stopped. */
export function isSyncing(application: KubeObject): boolean {
  const asked = application.operation !== undefined && dig(application, "operation", "sync", "dryRun") !== true;
  return asked || ["Running", "Terminating"].includes(textAt(lastOperation(application), "phase") ?? "");
}

/** What a sync or a comparison was made from: a revision for each source. */
export interface Revisions {
  revisions: string[];
  sources: Json[];
}

/** Of a history entry, a sync result, or `status.sync` with its `comparedTo`. */
function revisionsOf(record: Json | undefined, from = record): Revisions | undefined {
  const several = listAt(record, "revisions").filter((each) => typeof each === "string");
  const revisions = several.length > 0 ? several : [textAt(record, "revision") ?? ""];
  return revisions.some(Boolean) ? { revisions, sources: sourcesOf(from) } : undefined;
}

/** Without `targetRevision`, which only says how the revision is chosen. */
export function sourcesOf(holder: Json | undefined): Json[] {
  const several = listAt(holder, "sources");
  return (several.length > 0 ? several : [objectAt(holder, "source")])
    .filter((source) => textAt(source, "repoURL"))
    .map((source) => ({ ...objectAt(source), targetRevision: null }));
}

export function isSame(a: Revisions, b: Revisions): boolean {
  const recorded = a.sources.length > 0 && b.sources.length > 0;
  return equal(a.revisions, b.revisions) && (!recorded || equal(a.sources, b.sources));
}

/** Those of the last whole sync that succeeded. `status.sync` has the ones last compared, which may be newer. */
export function deployedRevisions(application: KubeObject): Revisions | undefined {
  const recorded = revisionsOf(listAt(application, "status", "history").at(-1));
  // With `revisionHistoryLimit: 0` there is no history.
  return recorded ?? (lastSyncWasWhole(application) ? attemptedRevisions(application) : undefined);
}

/** Those of the latest sync, which may have failed or been partial. */
export function attemptedRevisions(application: KubeObject): Revisions | undefined {
  return revisionsOf(dig(lastOperation(application), "syncResult"));
}

export function comparedRevisions({ status }: KubeObject): Revisions | undefined {
  return revisionsOf(member(status, "sync"), dig(status, "sync", "comparedTo"));
}

/** Whether the inventory is that of something newer than what is deployed. */
export function isAhead(application: KubeObject): boolean {
  const [deployed, compared] = [deployedRevisions(application), comparedRevisions(application)];
  return deployed !== undefined && compared !== undefined && !isSame(deployed, compared);
}

/** `argocd app sync --local` deploys manifests that are in no revision. */
export function syncedLocalManifests(application: KubeObject): boolean {
  return listAt(lastOperation(application), "operation", "sync", "manifests").length > 0;
}
