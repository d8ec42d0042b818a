import type { Finding } from "../api/report.ts";
import type { Field } from "../drift/findings.ts";
import { defaultsFor } from "../drift/kubernetes-own.ts";
import { maskAt } from "../drift/mask/place.ts";
import { isItem, pairsFromRoot, type Pair } from "../drift/pair.ts";
import type { Json } from "../json/value.ts";

export interface PlannedFinding extends Finding {
  /** What the server sets once the live value is gone, where the source has none. Masked. */
  defaultsTo?: Json;
}

/** The finding, with the default that a write would bring back. */
export function plannedFinding({ finding, pair, difference }: Field): PlannedFinding {
  const value = difference && !difference.reordered ? defaultAt(pair) : undefined;
  return value === undefined ? finding : { ...finding, defaultsTo: maskAt(pair, value) };
}

function defaultAt(pair: Pair): Json | undefined {
  const isUnset = (pair.declared ?? undefined) === undefined || (!pair.declared && !pair.slot.keepsEmpty);
  if (!isUnset || isItem(pair)) return undefined;
  const place = asDeclared(pair);
  const steps = pairsFromRoot(place);
  const subject = { root: steps[0]?.parent ?? place, ownersAt: () => [] };
  // An optional parent that only the live object has, such as a probe, goes with the field.
  const stays = (above: Pair) =>
    Boolean(above.declared) ||
    !above.slot.keepsEmpty ||
    above.slot.shape.type !== "struct" ||
    defaultsFor(subject, above).length > 0;
  return steps.slice(0, -1).every(stays) ? defaultsFor(subject, place)[0] : undefined;
}

/** The same place once the object is as declared: a default can depend on a field that has drifted too. */
function asDeclared(pair: Pair): Pair {
  return { ...pair, live: pair.declared, parent: pair.parent && asDeclared(pair.parent) };
}
