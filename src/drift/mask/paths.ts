// The values that a policy's `spec.mask` hides. A pattern hides all that is under it, so an empty one hides everything.
import { LAST_APPLIED } from "../../api/names.ts";
import { idOf, type KubeObject, type ObjectId } from "../../api/object.ts";
import type { MaskEntry } from "../../api/policy.ts";
import { fieldPath, type Pattern, type PatternElement } from "../../fieldpath/path.ts";
import { entriesOf, equal, type Json, listAt, member, textAt } from "../../json/value.ts";
import { checkPath } from "../../schema/check-path.ts";
import { ANY, type Shape } from "../../schema/shape.ts";
import type { Pair } from "../pair.ts";
import { resolvePattern } from "../resolve-pattern.ts";
import { isTarget } from "../target.ts";

export type Masks = readonly Pattern[];

/** Annotations in which a deployer keeps a copy of the whole manifest. */
const MANIFEST_COPIES = [
  LAST_APPLIED,
  "kapp.k14s.io/original",
  "banzaicloud.com/last-applied",
  "objectset.rio.cattle.io/applied",
].map((key) => fieldPath("metadata", "annotations", key));

/** A path that is invalid for every possible target masks all values, so that a typo cannot expose a secret. */
export function readMask({ target, path }: MaskEntry, shape: Shape): { pattern: Pattern; problem?: string } {
  if (path === undefined) return { pattern: [] };
  const checked = checkPath(path, shape);
  if ("pattern" in checked) return checked;
  const namesKind = target.kind !== undefined && !target.kind.includes("*");
  const loose = namesKind ? checked : checkPath(path, ANY.shape);
  if ("pattern" in loose) return { ...loose, ...checked };
  return { pattern: [], problem: `${checked.problem}; until that is fixed, every value of the target is masked` };
}

/** A selector may match either side's labels. */
export function entriesFor(entries: readonly MaskEntry[] = [], id: ObjectId, ...sides: KubeObject[]): MaskEntry[] {
  return entries.filter(({ target }) => sides.some((side) => isTarget(target, id, side)));
}

/** The patterns for one object, whose two sides are in `root`. */
export function masksOf(
  entries: readonly MaskEntry[] | undefined,
  root: Pair,
  id = idOf(root.live as KubeObject),
): Masks {
  const patterns = entriesFor(entries, id, root.declared as KubeObject, root.live as KubeObject)
    .map((entry) => readMask(entry, root.slot.shape).pattern)
    .flatMap((pattern) => [pattern, ...byIdentity(root, pattern)]);
  return patterns.length > 0 ? [...patterns, ...MANIFEST_COPIES] : [];
}

/** An item that a pattern names by position stays hidden where an edit has moved it. */
function byIdentity(root: Pair, pattern: Pattern): Pattern[] {
  return pattern.flatMap((element, at) =>
    (element.type === "index" ? resolvePattern(root, pattern.slice(0, at + 1)) : []).map(({ declared = null }) => {
      const name = textAt(declared, "name");
      return pattern.with(at, name === undefined ? { type: "value", value: declared } : { type: "key", key: { name } });
    }),
  );
}

/** What is still to be matched under a field. */
export function masksUnderField(masks: Masks, name: string): Masks {
  return under(masks, (element) => element.type === "field" && element.name === name);
}

/** The same under a list item, given as each position and value that it has. */
export function masksUnderItem(masks: Masks, positions: number[], values: (Json | undefined)[]): Masks {
  return under(masks, (element) => {
    if (element.type === "index") return positions.includes(element.index);
    if (element.type === "value") return values.some((value) => equal(value, element.value));
    const key = element.type === "key" ? entriesOf(element.key) : undefined;
    return values.some((value) => key?.every(([name, wanted]) => equal(member(value, name) ?? wanted, wanted)));
  });
}

export function masksUnderStep(masks: Masks, { parent, element, declared, live }: Pair): Masks {
  if (masks.length === 0 || !element) return masks;
  if (element.type === "field") return masksUnderField(masks, element.name);
  const positions =
    element.type === "index"
      ? [element.index]
      : [listAt(parent?.declared).indexOf(declared ?? null), listAt(parent?.live).indexOf(live ?? null)];
  return masksUnderItem(masks, positions, [declared ?? live, live ?? declared]);
}

export function hidesAll(masks: Masks): boolean {
  return masks.some((pattern) => pattern.length === 0);
}

function under(masks: Masks, fits: (element: PatternElement) => boolean): Masks {
  if (masks.length === 0) return masks;
  return masks.flatMap(([first, ...rest]) => (!first || first.type === "any" || fits(first) ? [rest] : []));
}
