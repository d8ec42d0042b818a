// Decides which places of one object are held, and makes their findings.
import type { KubeObject, ObjectId } from "../api/object.ts";
import type { HeldEntry } from "../api/policy.ts";
import type { Finding } from "../api/report.ts";
import { type ManagedFields, managedFieldsOf, type Owner, ownersOf } from "../fieldpath/owners.ts";
import { fitsWildcard } from "../fieldpath/wildcard.ts";
import type { Steps } from "../json/steps.ts";
import { equal, type Json } from "../json/value.ts";
import type { Difference } from "./compare.ts";
import type { DeclaredHold } from "./declared-holds.ts";
import type { Applicable, Outcome } from "./exceptions.ts";
import { isDeployer } from "./known-writers/managers.ts";
import type { Subject } from "./kubernetes-own.ts";
import { maskPlaceSteps } from "./mask/place.ts";
import { ownerPathAliases } from "./owner-path-aliases.ts";
import { ownedPathOf, type Pair, pairsFromRoot, placeOf } from "./pair.ts";
import { resolveIgnorePath } from "./resolve-ignore-path.ts";
import { resolvePattern } from "./resolve-pattern.ts";

export type AnyHold = HeldEntry | DeclaredHold;

export interface HeldFields {
  fields: { finding: Finding; pair: Pair }[];
  outcomes: Outcome[];
  covers(difference: Difference): boolean;
}

/** Where several holds fit a place, the first names it. Holds by path come first, since they cover more. */
export function* heldFields(
  id: ObjectId,
  subject: Subject,
  differences: readonly Difference[],
  holds: readonly Applicable<AnyHold>[],
  knownWriterOf: (difference: Difference) => string | undefined,
): Steps<HeldFields> {
  if (holds.length === 0) return { fields: [], outcomes: [], covers: () => false };
  const differencesAt = indexByPlace(differences);
  const writersOf = writersIn(subject.root.live ?? null);
  const held = new Map<string, HeldFields["fields"][number]>();
  const outcomes: Outcome[] = [];
  const ignored = new Set<string>();

  for (const { entry, pattern } of holds.toSorted(
    (a, b) => Number(!!a.entry.writtenBy) - Number(!!b.entry.writtenBy),
  )) {
    yield;
    const { writtenBy } = entry;
    const ignorePaths = "origin" in entry ? entry.ignorePaths : undefined;
    const atPath =
      ignorePaths?.flatMap((path) => resolveIgnorePath(subject.root, path, ignored)) ??
      resolvePattern(subject.root, pattern, { wildcards: true });
    const places = new Set(atPath.map(placeOf));
    if (ignorePaths) for (const place of places) ignored.add(place);
    const onlyDifferences = writtenBy !== undefined || ignorePaths !== undefined;
    const isWhole = atPath.includes(subject.root);
    const pairs = onlyDifferences
      ? differences
          .filter((difference) => !writtenBy || isWrittenByOnly(writtenBy, writersOf(difference)))
          .flatMap((difference) => (isWhole ? difference.pair : partsUnder(places, difference)))
      : atPath.filter((pair) => isForOneObject(entry) || hasValue(pair) || differencesAt(pair).length > 0);
    if ("target" in entry) {
      const detail = writtenBy ? undefined : "no object that it targets has a value there";
      outcomes.push(pairs.length > 0 ? { entry, result: "used" } : { entry, result: "no-match", detail });
    }
    for (const pair of pairs) {
      if (held.has(placeOf(pair)) || (onlyDifferences && isUnder(held, pair))) continue;
      yield;
      const finding = yield* heldFinding(id, subject, pair, entry, differencesAt(pair));
      const [knownWriter, ...others] = new Set(differencesAt(pair).map(knownWriterOf));
      if (knownWriter && others.length === 0) finding.knownWriter = knownWriter;
      held.set(placeOf(pair), { finding, pair });
    }
  }
  // An atomic value is held when all that differs inside it is.
  const covers = ({ pair, within }: Difference): boolean => isUnder(held, pair) || (within?.every(covers) ?? false);
  return { fields: [...held.values()], outcomes, covers };
}

function isForOneObject(hold: AnyHold): boolean {
  if (!("target" in hold)) return hold.named === true;
  const { name, kind, namespace } = hold.target;
  return name !== undefined && ![name, kind, namespace].some((part) => part?.includes("*"));
}

/** The server stores `resources: {}` for a container that has none. */
function hasValue({ declared, live }: Pair): boolean {
  return [declared, live].some((side) => (side ?? null) !== null && !equal(side, {}) && !equal(side, []));
}

function isUnder(places: { has(place: string): boolean }, pair: Pair): boolean {
  return pairsFromRoot(pair).some((above) => places.has(placeOf(above)));
}

/** The difference if it is under one of the places; else those parts of an atomic value that are. */
function partsUnder(places: ReadonlySet<string>, { pair, within = [] }: Difference): Pair[] {
  return isUnder(places, pair) ? [pair] : within.flatMap((inner) => partsUnder(places, inner));
}

/** Nobody is on record for a removal or a change of order. Some controllers write annotations through `status`. */
function writersIn(live: Json): (difference: Difference) => Owner[] {
  let managed: ManagedFields[] | undefined;
  return ({ category, pair, reordered }) => {
    if (category === "absent" || reordered) return [];
    managed ??= managedFieldsOf(live, { status: true });
    const path = ownedPathOf(pair);
    return ownersOf(managed, path, ...ownerPathAliases(live as KubeObject, path));
  };
}

function isWrittenByOnly(names: readonly string[], writers: readonly Owner[]): boolean {
  return writers.length > 0 && writers.every(({ manager }) => names.some((name) => fitsWildcard(name, manager)));
}

/** Returns a function that gives the differences at and under a place, or the one that the place is a part of. */
function indexByPlace(differences: readonly Difference[]): (pair: Pair) => Difference[] {
  const atOrUnder = new Map<string, Difference[]>();
  const undivided = new Map<string, Difference>();
  const add = (difference: Difference) => {
    const { pair, within, reordered } = difference;
    if (within) return within.forEach(add);
    if (!reordered) undivided.set(placeOf(pair), difference);
    for (const place of pairsFromRoot(pair).map(placeOf)) {
      if (!atOrUnder.get(place)?.push(difference)) atOrUnder.set(place, [difference]);
    }
  };
  differences.forEach(add);
  return (pair) =>
    atOrUnder.get(placeOf(pair)) ??
    (equal(pair.declared, pair.live)
      ? []
      : pairsFromRoot(pair).flatMap((above) => undivided.get(placeOf(above)) ?? []));
}

function* heldFinding(
  id: ObjectId,
  { ownersAt }: Subject,
  pair: Pair,
  hold: AnyHold,
  differences: readonly Difference[],
): Steps<Finding> {
  const { by, reason, managers, writtenBy } = hold;
  const vacant = pair.live === undefined || pair.live === null;
  const owners = vacant ? [] : ownersAt(ownedPathOf(pair));
  const wroteDifference = ({ manager }: Owner) =>
    differences.some((each) => ownersAt(ownedPathOf(each.pair)).some((owner) => owner.manager === manager));
  const unlisted = managers?.length
    ? owners.filter((owner) => !managers.includes(owner.manager) && (!isDeployer(owner) || wroteDifference(owner)))
    : [];
  const suspicion =
    vacant && !writtenBy
      ? "the live object has no value here"
      : unlisted.length > 0 &&
        `written by ${unlisted.map(({ manager }) => manager).join(", ")}, which managers does not list`;
  const place = yield* maskPlaceSteps(pair);
  // A default is no difference, nor is a Secret's value unless the policy compares those.
  if (differences.length === 0) delete place.maskedDiffers;
  return {
    category: "held",
    ...id,
    ...place,
    owners,
    by,
    reason,
    ...("origin" in hold && { origin: hold.origin }),
    suspicious: !!suspicion,
    ...(suspicion && { message: suspicion }),
  };
}
