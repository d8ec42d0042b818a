import type { Pattern, PatternElement } from "../fieldpath/path.ts";
import { entriesOf, equal, type Json, member } from "../json/value.ts";
import { fieldPair, itemPairs, namesIn, type Pair, vacantPair } from "./pair.ts";

/** The fields that a policy's path refers to. A path without `[*]` always gives one, even if neither side has it. */
export function resolvePattern(root: Pair, pattern: Pattern): Pair[] {
  return pattern.reduce((pairs, element) => pairs.flatMap((pair) => step(pair, element)), [root]);
}

function step(parent: Pair, element: PatternElement): Pair[] {
  if (element.type === "field") return [fieldPair(parent, element.name)];
  const items = itemPairs(parent, ({ declared, live }) => equal(declared, live));
  if (element.type === "any") return [...items, ...namesIn(parent).map((name) => fieldPair(parent, name))];
  const chosen = items.filter((item, index) => {
    if (element.type === "index") return index === element.index;
    const identity = item.element?.type === "key" ? item.element.key : undefined;
    const fits = (side: Json | undefined) =>
      element.type === "value"
        ? equal(side, element.value)
        : entriesOf(element.key).every(([name, value]) => equal(member(side, name), value));
    return fits(identity) || fits(item.live) || fits(item.declared);
  });
  return chosen.length > 0 ? chosen : [vacantPair(parent, element)];
}
