import type { Pattern, PatternElement } from "../fieldpath/path.ts";
import { fitsWildcard, hasStar } from "../fieldpath/wildcard.ts";
import { entriesOf, equal, type Json, member } from "../json/value.ts";
import { fieldPair, itemPairs, namesIn, type Pair, vacantPair } from "./pair.ts";

/**
 * The fields that a policy's path refers to. With `wildcards`, as in a hold, a `*` in a key stands for any text. A path
 * with neither that nor `[*]` always gives one field, even if neither side has it.
 */
export function resolvePattern(root: Pair, pattern: Pattern, { wildcards = false } = {}): Pair[] {
  return pattern.reduce((pairs, element) => pairs.flatMap((pair) => step(pair, element, wildcards)), [root]);
}

function step(parent: Pair, element: PatternElement, wildcards: boolean): Pair[] {
  const isWildcard = (wanted: Json): wanted is string => wildcards && hasStar(wanted);
  const matches = (wanted: Json, value: Json | undefined) =>
    isWildcard(wanted) && (typeof value === "string" || typeof value === "number")
      ? fitsWildcard(wanted, String(value))
      : equal(value, wanted);
  if (element.type === "field") {
    const { name } = element;
    const names = isWildcard(name) ? namesIn(parent).filter((each) => matches(name, each)) : [name];
    return names.map((each) => fieldPair(parent, each));
  }
  const items = itemPairs(parent, ({ declared, live }) => equal(declared, live));
  if (element.type === "any") return [...items, ...namesIn(parent).map((name) => fieldPair(parent, name))];
  const chosen = items.filter((item, index) => {
    if (element.type === "index") return index === element.index;
    const identity = item.element?.type === "key" ? item.element.key : undefined;
    const fits = (side: Json | undefined) =>
      element.type === "value"
        ? matches(element.value, side)
        : entriesOf(element.key).every(([name, value]) => matches(value, member(side, name)));
    return fits(identity) || fits(item.live) || fits(item.declared);
  });
  const isOpen =
    element.type === "key"
      ? entriesOf(element.key).some(([, value]) => isWildcard(value))
      : element.type === "value" && isWildcard(element.value);
  return chosen.length > 0 || isOpen ? chosen : [vacantPair(parent, element)];
}
