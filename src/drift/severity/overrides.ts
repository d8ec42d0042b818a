import type { SeverityEntry } from "../../api/policy.ts";
import { compareSeverity, type Severity } from "../../api/severity.ts";
import type { Pattern } from "../../fieldpath/path.ts";
import { equal } from "../../json/value.ts";
import type { Difference } from "../compare.ts";
import { type Pair, pairsFromRoot, placeOf } from "../pair.ts";
import { resolvePattern } from "../resolve-pattern.ts";
import type { Rating } from "./rule.ts";

/** An entry of `spec.severities` whose target is the object. An entry without a path has an empty pattern. */
export interface Override {
  entry: SeverityEntry;
  pattern: Pattern;
}

/** The risk stays only with the severity that it explains, or a worse one. */
export function withSeverity(rating: Rating, severity: Severity | undefined): Rating {
  if (!severity) return rating;
  return compareSeverity(severity, rating.severity) <= 0 ? { ...rating, severity } : { severity };
}

/** An entry for a part of a finding's value can raise the finding, and lowers it only if nothing else differs. */
export function overriderOf(root: Pair, overrides: readonly Override[]) {
  const at = new Map<string, number>();
  const inside = new Map<string, Map<string, number>>();
  for (const [index, { pattern }] of overrides.entries()) {
    for (const pair of resolvePattern(root, pattern)) {
      const place = placeOf(pair);
      at.set(place, index);
      if (equal(pair.declared, pair.live)) continue;
      for (const above of pairsFromRoot(pair).slice(0, -1).map(placeOf)) {
        inside.set(above, (inside.get(above) ?? new Map<string, number>()).set(place, index));
      }
    }
  }
  const lastAt = (pair: Pair) => Math.max(...[root, ...pairsFromRoot(pair)].map((each) => at.get(placeOf(each)) ?? -1));
  const severitiesOf = ({ pair, within }: Difference, builtIn: Severity): Severity[] => {
    if (within?.length) return within.flatMap((inner) => severitiesOf(inner, builtIn));
    const last = lastAt(pair);
    const later = [...(inside.get(placeOf(pair))?.values() ?? [])].filter((index) => index > last);
    return [last, ...later].map((index) => overrides[index]?.entry.severity ?? builtIn);
  };
  return (difference: Difference, rating: Rating): Rating =>
    at.size === 0 ? rating : withSeverity(rating, severitiesOf(difference, rating.severity).sort(compareSeverity)[0]);
}
