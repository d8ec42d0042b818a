import type { Field } from "../../drift/findings.ts";
import { pairsFromRoot, nameOf, type Pair, placeOf } from "../../drift/pair.ts";
import { equal, textAt } from "../../json/value.ts";
import { rulesAt } from "./rules.ts";

/**
 * For each field, the others that must get their declared values in the same write, directly or through one another.
 * A held field can be such a partner; the caller must then decline the write.
 */
export function partnersOf(root: Pair, fields: readonly Field[]): Map<Field, Field[]> {
  const differing = fields.filter(({ pair, difference }) =>
    difference ? !difference.reordered : !equal(pair.declared, pair.live),
  );
  const direct = differing.length > 1 ? directPartners(root, differing) : new Map<Field, Field[]>();
  return new Map(
    [...direct.keys()].map((field) => {
      const reached = new Set([field]);
      for (const each of reached) for (const partner of direct.get(each) ?? []) reached.add(partner);
      return [field, [...reached].slice(1)];
    }),
  );
}

function directPartners(root: Pair, fields: Field[]): Map<Field, Field[]> {
  const located = fields.map((field) => ({
    field,
    own: placeOf(field.pair),
    ancestry: pairsFromRoot(field.pair).map(placeOf),
  }));
  const overlapping = (pairs: Pair[]) =>
    pairs.flatMap((pair) => {
      const [place, above] = [placeOf(pair), pairsFromRoot(pair).map(placeOf)];
      return located
        .filter(({ own, ancestry }) => ancestry.includes(place) || above.includes(own))
        .map(({ field }) => field);
    });
  const parents = new Map(
    fields
      .flatMap(({ pair }) => [root, ...pairsFromRoot(pair).slice(0, -1)])
      .map((parent) => [placeOf(parent), parent]),
  );
  const partners = new Map<Field, Field[]>();
  for (const parent of parents.values()) {
    for (const { from, to } of rulesAt(locationOf(root, parent), parent).flatMap((rule) => rule(parent))) {
      const needed = overlapping(to);
      for (const field of overlapping(from)) partners.set(field, [...(partners.get(field) ?? []), ...needed]);
    }
  }
  return partners;
}

function locationOf(root: Pair, pair: Pair): string {
  const steps = pairsFromRoot(pair).map((step) => (nameOf(step) === undefined ? "[]" : `.${nameOf(step)}`));
  return [textAt(root.live, "kind"), ...steps].join("");
}
