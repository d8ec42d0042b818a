import type { IgnorePath, IgnoreStep } from "../fieldpath/ignore-path.ts";
import { equal } from "../json/value.ts";
import { fieldPair, itemPairs, namesIn, type Pair, placeOf } from "./pair.ts";

/**
 * The places that a deployer's ignore rule names, where either side has a value. Both tools remove one path after the
 * other, so an index does not count the items in `removed`.
 */
export function resolveIgnorePath(root: Pair, path: IgnorePath, removed: ReadonlySet<string>): Pair[] {
  return path.reduce((pairs, next) => pairs.flatMap((pair) => step(pair, next, removed)), [root]);
}

function step(parent: Pair, next: IgnoreStep, removed: ReadonlySet<string>): Pair[] {
  const sides = [parent.declared, parent.live].filter((side) => side !== undefined);
  // Were the live side enough, an edit could select itself.
  if (next.type === "select") return sides.every(next.test) ? [parent] : [];
  const items = itemPairs(parent, ({ declared, live }) => equal(declared, live));
  if (next.type === "each") return [...items, ...namesIn(parent).map((name) => fieldPair(parent, name))];
  if (items.length > 0) return next.index === undefined ? [] : itemAt(parent, items, next.index, removed);
  return next.name !== undefined && namesIn(parent).includes(next.name) ? [fieldPair(parent, next.name)] : [];
}

/** The declared item with that index, wherever it is in the live list. Past those, a live item that is not declared. */
function itemAt(parent: Pair, items: Pair[], index: number, removed: ReadonlySet<string>): Pair[] {
  const on = (side: "declared" | "live") => {
    const list = parent[side];
    const order = new Map(Array.isArray(list) ? list.map((value, at) => [value, at]) : []);
    const position = ({ element, [side]: value = null }: Pair) =>
      element?.type === "index" ? element.index : (order.get(value) ?? 0);
    return items
      .filter((item) => item[side] !== undefined && !removed.has(placeOf(item)))
      .sort((a, b) => position(a) - position(b))
      .at(index);
  };
  const declared = on("declared");
  const item = declared ?? on("live");
  return item && (declared || item.declared === undefined) ? [item] : [];
}
