import { isSecret, type KubeObject, type ObjectId } from "../api/object.ts";
import type { BaselineEntry, HeldEntry, PolicySpec } from "../api/policy.ts";
import type { Finding } from "../api/report.ts";
import { type ManagedFields, managedFieldsOf, ownersOf } from "../fieldpath/owners.ts";
import type { Path } from "../fieldpath/path.ts";
import { listAt, member } from "../json/value.ts";
import { noSuchField } from "../schema/check-path.ts";
import type { StructShape } from "../schema/shape.ts";
import { runToEnd, type Steps } from "../json/steps.ts";
import { baselineOf, type BaselineMatch } from "./baseline.ts";
import { compare, type Difference, isUnknownField } from "./compare.ts";
import type { ObjectExceptions, Outcome } from "./exceptions.ts";
import { type Trace, traceOf } from "./history/trace.ts";
import type { Autoscaler } from "./known-writers/autoscaler.ts";
import { explainerOf, withKnownWriter } from "./known-writers/match.ts";
import type { Subject } from "./kubernetes-own.ts";
import { masksOf } from "./mask/paths.ts";
import { maskPlaceSteps } from "./mask/place.ts";
import { substitutionMaskOf } from "./mask/substituted.ts";
import type { Substitution } from "./mask/substitution.ts";
import { maskKey } from "./mask/value.ts";
import { pairsFromRoot, nameOf, ownedPathOf, type Pair, pathOf, placeOf, rootPair } from "./pair.ts";
import { resolvePattern } from "./resolve-pattern.ts";
import { withStringDataMerged } from "./secret.ts";
import { rateFields } from "./severity/rate.ts";
import { isData, ownerPathAliases } from "./owner-path-aliases.ts";

export interface Inspection {
  id: ObjectId;
  declared: KubeObject;
  live: KubeObject;
  shape: StructShape;
  exceptions: ObjectExceptions;
  /** Whether a Secret's changed value is a finding. It is never shown. */
  secretValues: boolean;
  holdKnown?: PolicySpec["holdKnown"];
  /** Those that target the object. Unset where they were not read. */
  autoscalers?: readonly Autoscaler[];
  substitution?: Substitution;
  /** Why some of its values cannot be compared. */
  notCompared?: string;
}

export interface ObjectFindings {
  findings: Finding[];
  outcomes: Outcome[];
  /** Only on request, and only for an object that is live. */
  trace?: Trace;
}

/** A finding, and the place that it is about. The pair's values are not masked. */
export interface Field {
  finding: Finding;
  pair: Pair;
  /** Unset for a held field. */
  difference?: Difference;
}

/** The masked findings of one object that is both declared and live. */
export function findDrift(inspection: Inspection, traced = false): ObjectFindings {
  return runToEnd(findDriftSteps(inspection, traced));
}

export function* findDriftSteps(inspection: Inspection, traced = false): Steps<ObjectFindings> {
  const { subject, fields, outcomes } = yield* inspectSteps(inspection);
  const { id, notCompared: message } = inspection;
  const gaps: Finding[] = message ? [{ category: "unobserved", ...id, reason: "no-credentials", message }] : [];
  return {
    findings: [...fields.map(({ finding }) => finding), ...gaps],
    outcomes,
    ...(traced && { trace: yield* traceOf(inspection, fields, subject.root.masks) }),
  };
}

/** The comparison behind `findDrift`, with the unmasked pairs, for code that acts on the findings. */
export function inspect(inspection: Inspection) {
  return runToEnd(inspectSteps(inspection));
}

function* inspectSteps(inspection: Inspection): Steps<{ subject: Subject; fields: Field[]; outcomes: Outcome[] }> {
  const { id, declared, live, shape, exceptions, secretValues, substitution } = inspection;
  const secret = isSecret(live);
  const root = rootPair(shape, secret ? withStringDataMerged(declared) : declared, live);
  const subject = subjectOf({ ...root, substitution, masks: masksOf(exceptions.mask, root, id) }, live);
  const differences = compare(subject.root, subject.ownersAt).filter(
    ({ category, pair }) => !(secret && !secretValues && category === "changed" && isData(pathOf(pair))),
  );

  yield;
  const outcomes = [...exceptions.refused];
  const held = new Map<string, Field>();
  const differing = new Set(exceptions.held.length > 0 ? differences.flatMap(placesOf) : []);
  for (const { entry, pattern } of exceptions.held) {
    yield;
    const pairs = resolvePattern(subject.root, pattern);
    outcomes.push({ entry, result: pairs.length > 0 ? "used" : "no-match" });
    for (const pair of pairs) {
      const place = placeOf(pair);
      if (held.has(place)) continue;
      const finding = yield* heldFinding(id, subject, pair, entry);
      // A default is no difference, nor is a Secret's value unless the policy compares those.
      if (!differing.has(place)) delete finding.maskedDiffers;
      held.set(place, { finding, pair });
    }
  }

  const baseline = baselineOf(subject, exceptions.baseline);
  const explainer = explainerOf(subject, live, inspection.autoscalers);
  const fields: Field[] = [];
  for (const difference of differences) {
    yield;
    if (held.size > 0 && isHeld(difference, held)) continue;
    const finding = withBaseline(yield* driftFinding(id, subject, difference), baseline.rule(difference));
    const { row, difference: rest } = explainer(difference);
    const named = withKnownWriter(finding, row, inspection.holdKnown);
    fields.push({ finding: named, pair: rest.pair, ...(named.category !== "held" && { difference: rest }) });
  }
  yield* rateFields(subject.root, fields, exceptions.severities);
  return { subject, fields: [...fields, ...held.values()], outcomes: [...outcomes, ...baseline.outcomes] };
}

/** The ids of the differing field, of its ancestors, and of whatever differs inside it. */
function placesOf({ pair, within = [] }: Difference): string[] {
  return [...pairsFromRoot(pair).map(placeOf), ...within.flatMap(placesOf)];
}

function withBaseline(finding: Finding, match: BaselineMatch): Finding {
  if (!match) return finding;
  return "entry" in match ? acceptedFinding(finding, match.entry) : { ...finding, accepted: match.noLongerMatches };
}

function subjectOf(root: Pair, live: KubeObject): Subject {
  let managed: ManagedFields[] | undefined;
  const ownersAt = (path: Path) => {
    managed ??= managedFieldsOf(live);
    return ownersOf(managed, path, ...ownerPathAliases(live, path));
  };
  return { root, ownersAt };
}

/** An atomic value is held when all that differs inside it is. */
function isHeld({ pair, within }: Difference, held: ReadonlyMap<string, Field>): boolean {
  if (pairsFromRoot(pair).some((above) => held.has(placeOf(above)))) return true;
  return within?.every((inner) => isHeld(inner, held)) ?? false;
}

function* driftFinding(id: ObjectId, { ownersAt }: Subject, difference: Difference): Steps<Finding> {
  const { category, pair, reordered } = difference;
  if (reordered) {
    const order = (side: Pair["live"]) => listAt(side).map((item) => member(item, "name") ?? null);
    const place = yield* maskPlaceSteps({ ...pair, declared: order(pair.declared), live: order(pair.live) });
    return { category, ...id, ...place, owners: [], message: "the order differs, and Kubernetes acts on it" };
  }
  const place = yield* maskPlaceSteps(
    category === "changed" ? pair : { ...pair, [category === "absent" ? "live" : "declared"]: undefined },
  );
  const message = explain(difference);
  return {
    category,
    ...id,
    ...place,
    owners: category === "absent" ? [] : ownersAt(ownedPathOf(pair)),
    ...(message && { message }),
  };
}

function explain({ pair, within, defaulted }: Difference): string | undefined {
  if (defaulted) return "the source leaves this to the schema's default, and this part of the default was removed";
  if (pair.slot.otherVersionOnly) return "only another version of its CRD has this field";
  const shape = pair.parent?.slot.shape;
  if (shape?.type === "struct" && isUnknownField(pair) && !substitutionMaskOf(pair)?.touched) {
    return `likely a typo: the schema has ${noSuchField(shape, maskKey(nameOf(pair) ?? ""))}`;
  }
  if (nameOf(pair) === "deletionTimestamp") return "the object was deleted, and is kept until its finalizers are done";
  return within?.map(explain).find(Boolean);
}

function* heldFinding(
  id: ObjectId,
  { ownersAt }: Subject,
  pair: Pair,
  { by, reason, managers }: HeldEntry,
): Steps<Finding> {
  const vacant = pair.live === undefined || pair.live === null;
  const owners = vacant ? [] : ownersAt(ownedPathOf(pair));
  const unlisted = managers?.length ? owners.filter(({ manager }) => !managers.includes(manager)) : [];
  const suspicion = vacant
    ? "the live object has no value here"
    : unlisted.length > 0 &&
      `written by ${unlisted.map(({ manager }) => manager).join(", ")}, which managers does not list`;
  return {
    category: "held",
    ...id,
    ...(yield* maskPlaceSteps(pair)),
    owners,
    by,
    reason,
    suspicious: !!suspicion,
    ...(suspicion && { message: suspicion }),
  };
}

function acceptedFinding(finding: Finding, { reason, acceptedBy, expiresAt }: BaselineEntry): Finding {
  return {
    ...finding,
    category: "accepted",
    ...(reason && { reason }),
    ...(acceptedBy && { acceptedBy }),
    ...(expiresAt && { expiresAt }),
  };
}
