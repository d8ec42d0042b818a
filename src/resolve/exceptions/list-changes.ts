import { parseClusterPolicySpec } from "../../api/cluster-policy.ts";
import type { KubeObject } from "../../api/object.ts";
import { type BaselineEntry, type HeldEntry, type PolicySpec, parsePolicySpec } from "../../api/policy.ts";
import { equal } from "../../json/value.ts";
import { isClusterPolicy } from "../../kube/own-kinds.ts";

export type ListName = "baseline" | "heldElsewhere";
export type Exception = BaselineEntry | HeldEntry;

/** Adds `entry`, drops `old`, or replaces `old` with `entry`. It has no index, so it still applies after other edits. */
export interface ListChange {
  old?: Exception;
  entry?: Exception;
}

export interface ListChanges {
  list: ListName;
  /** The list as it was when the changes were planned. */
  original: readonly Exception[];
  changes: readonly ListChange[];
}

/** The changes, resolved to the indexes of one version of the list. */
export interface ListEdit {
  replaced: Map<number, Exception>;
  removed: Set<number>;
  added: Exception[];
  /** Not made, because somebody else has written an entry for the same place. */
  conflicting: ListChange[];
}

/** Where a policy is kept. */
export interface PolicyStore {
  /** Throws if the changes cannot be made. It writes nothing. */
  check(changes: ListChanges): void;
  /** Returns the changes that were skipped because they conflict with a concurrent edit. */
  write(changes: ListChanges, signal: AbortSignal): Promise<ListChange[]>;
}

export function listOf(spec: Partial<PolicySpec>, list: ListName): Exception[] {
  return spec[list] ?? [];
}

/** The list in a policy of either kind. Throws a `ValidationError` if its spec is not valid. */
export function listIn(policy: KubeObject, list: ListName): Exception[] {
  return listOf(isClusterPolicy(policy) ? parseClusterPolicySpec(policy.spec) : parsePolicySpec(policy.spec), list);
}

export function editOf({ original, changes }: ListChanges, current: readonly Exception[]): ListEdit {
  const edit: ListEdit = { replaced: new Map(), removed: new Set(), added: [], conflicting: [] };
  const fresh = current.filter(
    (entry, index) => !equal(entry, original[index]) && !original.some((it) => equal(it, entry)),
  );
  const isFree = (index: number) => !edit.removed.has(index) && !edit.replaced.has(index);
  for (const change of changes) {
    const { old, entry } = change;
    const index = old ? current.findIndex((each, at) => isFree(at) && equal(each, old)) : -1;
    const concurrent = fresh.filter((each) => isSamePlace(each, entry) || (index < 0 && isSamePlace(each, old)));
    if (concurrent.some((other) => equal(other, entry))) continue;
    if (concurrent.length > 0) edit.conflicting.push(change);
    else if (entry && index >= 0) edit.replaced.set(index, entry);
    else if (entry) edit.added.push(entry);
    else if (index >= 0) edit.removed.add(index);
  }
  return edit;
}

export function isSamePlace(a: Exception, b: Exception | undefined): boolean {
  const writersOf = (entry: Exception) => ("writtenBy" in entry ? entry.writtenBy?.toSorted() : undefined);
  return b !== undefined && a.path === b.path && equal(a.target, b.target) && equal(writersOf(a), writersOf(b));
}

export function edited<T>(items: readonly T[], { replaced, removed, added }: ListEdit): (T | Exception)[] {
  return [...items.flatMap((item, index) => (removed.has(index) ? [] : [replaced.get(index) ?? item])), ...added];
}
