// Finds the row that explains a difference, or a part of one.
import type { KubeObject } from "../../api/object.ts";
import type { PolicySpec } from "../../api/policy.ts";
import type { Finding } from "../../api/report.ts";
import { type ManagedFields, managedFieldsOf, ownersOf } from "../../fieldpath/owners.ts";
import type { Element } from "../../fieldpath/path.ts";
import { equal, isObject, type Json, listAt, objectAt, textAt } from "../../json/value.ts";
import { type Difference, differencesAt } from "../compare.ts";
import type { Subject } from "../kubernetes-own.ts";
import { ownerPathAliases } from "../owner-path-aliases.ts";
import { fieldPair, itemPairs, namesIn, ownedPathOf, type Pair, pathOf } from "../pair.ts";
import type { Autoscaler } from "./autoscaler.ts";
import { isWrittenBy } from "./managers.ts";
import { isNamed, type Row, type RowPath, type Write } from "./row.ts";
import { ROWS } from "./table.ts";

export interface Explained {
  /** Set when the row explains all of the difference. */
  row?: Row;
  /** Where a known writer explains only a part of an atomic value, its declared side includes that part. */
  difference: Difference;
}

type Context = Omit<Write, "pair">;

/** Returns a function that explains the differences of one object. */
export function explainerOf(subject: Subject, object: KubeObject, autoscalers: readonly Autoscaler[] = []) {
  let managed: ManagedFields[] | undefined;
  return (difference: Difference): Explained => {
    const { pair, within, reordered } = difference;
    const rows = ROWS.filter(({ kinds }) => kinds?.includes(object.kind) ?? true);
    const steps = stepsTo(pair);
    const near = rows.filter(({ paths }) => paths.some((path) => agrees(path, steps)));
    if (near.length === 0 || reordered || pair.live === undefined) return { difference };

    // GKE and MetalLB write annotations through the status subresource.
    managed ??= managedFieldsOf(object, { status: true });
    // Without any record, a field that has no manager proves nothing.
    if (listAt(object.metadata, "managedFields").length === 0) return { difference };
    const path = ownedPathOf(pair);
    const managers = ownersOf(managed, path, ...ownerPathAliases(object, path)).map(({ manager }) => manager);
    const context = { object, managers, autoscalers };
    const row = near.find(
      (each) =>
        each.paths.some((own) => own.length <= steps.length && agrees(own, steps)) &&
        isWrittenBy(each, managers) &&
        isExpected(each, { ...context, pair }),
    );
    return row || !within ? { row, difference } : explainParts(subject, difference, near, context);
  };
}

/** Names the writer on a finding, and holds the finding if the policy says so. An accepted one stays accepted. */
export function withKnownWriter(finding: Finding, row: Row | undefined, hold: PolicySpec["holdKnown"]): Finding {
  if (!row) return finding;
  const { name, reason } = row;
  if (!hold || hold.except?.includes(name) || finding.category === "accepted") return { ...finding, knownWriter: name };
  const { accepted: _accepted, severity: _severity, risk: _risk, ...rest } = finding;
  return { ...rest, category: "held", knownWriter: name, by: name, reason, suspicious: false };
}

/** Counts the writers' parts of an atomic value as declared, and compares again. A revert then keeps those parts. */
function explainParts(subject: Subject, difference: Difference, rows: Row[], context: Context): Explained {
  const candidates = rows.filter((row) => row.recognizable === true || isWrittenBy(row, context.managers));
  const used = new Set<Row>();
  const isPart = (pair: Pair) => {
    const steps = stepsTo(pair);
    const row = candidates.find(
      (each) =>
        each.paths.some((path) => path.length === steps.length && agrees(path, steps)) &&
        isExpected(each, { ...context, pair }),
    );
    if (row) used.add(row);
    return row !== undefined;
  };
  const declared = withParts(difference.pair, isPart);
  const [row] = used;
  if (!row) return { difference };
  const [rest] = differencesAt(subject, { ...difference.pair, declared });
  if (rest) return { difference: rest };
  return [...used].every((each) => isWrittenBy(each, context.managers)) ? { row, difference } : { difference };
}

/** The declared value with the live parts that `isPart` picks. */
function withParts(pair: Pair, isPart: (pair: Pair) => boolean): Json | undefined {
  const { declared, live } = pair;
  if (equal(declared, live)) return declared;
  if (Array.isArray(live)) return itemsWithParts(pair, isPart);
  if (!isObject(live)) return isPart(pair) ? live : declared;
  const changed = namesIn(pair).flatMap((name) => {
    const field = fieldPair(pair, name);
    const value = withParts(field, isPart);
    return value === field.declared ? [] : [[name, value] as const];
  });
  if (changed.length === 0) return declared;
  const entries = Object.entries({ ...objectAt(declared), ...Object.fromEntries(changed) });
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

/** A writer's items may stand anywhere in the list, so the others are paired without them. */
function itemsWithParts(list: Pair, isPart: (pair: Pair) => boolean): Json | undefined {
  const declared = listAt(list.declared);
  const live = itemPairs({ ...list, declared: undefined }, () => true);
  const added = new Set(live.filter((item) => !declared.some((each) => equal(each, item.live)) && isPart(item)));
  const others = live.filter((item) => !added.has(item)).map((item) => item.live ?? null);
  const items = itemPairs({ ...list, live: others }, () => true).flatMap((item) =>
    item.declared === undefined ? [] : [withParts(item, isPart) ?? null],
  );
  for (const [index, item] of live.entries()) if (added.has(item)) items.splice(index, 0, item.live ?? null);
  return equal(items, declared) ? list.declared : items;
}

function isExpected({ replaces, evidence }: Row, write: Write): boolean {
  const { declared, live } = write.pair;
  const adds = (declared ?? "") === "" && live !== undefined;
  return (adds || replaces === true) && (evidence?.(write) ?? true);
}

/** Whether the two are equal as far as both go. */
function agrees(path: RowPath, steps: readonly string[]): boolean {
  return path.every((name, index) => steps[index] === undefined || isNamed(name, steps[index]));
}

function stepsTo(pair: Pair): string[] {
  return pathOf(pair).map(stepName);
}

function stepName(element: Element): string {
  if (element.type === "field") return element.name;
  if (element.type === "key") return textAt(element.key, "name") ?? "";
  return element.type === "value" ? (textAt(element.value) ?? "") : "";
}
