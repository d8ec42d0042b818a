import { isDrift } from "../api/category.ts";
import { groupOf, type KubeObject } from "../api/object.ts";
import type { Finding } from "../api/report.ts";
import type { Field } from "../drift/findings.ts";
import { pairsFromRoot, type Pair, placeOf } from "../drift/pair.ts";
import { canonicalJson, stringifyJson } from "../json/text.ts";
import { dig, equal, type Json, objectAt } from "../json/value.ts";
import { inspectLive } from "../scan/compare-object.ts";
import type { IndexedDeclaration } from "./declaration-index.ts";
import type { AdmissionRequest } from "./request.ts";
import { inVersion } from "./versions.ts";

/** The groups whose `scale` is known to stand for `.spec.replicas`. A CRD may point it anywhere. */
const SCALED_GROUPS = ["", "apps"];

export interface DriftedField {
  /** Masked. */
  finding: Finding;
  /** The object had the declared value until this write, so showing it reveals nothing to the writer. */
  hadDeclaredValue: boolean;
}

export type Effect = { type: "deletes" } | { type: "drifts"; fields: DriftedField[] };

/** The drift from one policy that a write would create or change, if any. */
export function effectOf(request: AdmissionRequest, indexed: IndexedDeclaration, now: Date): Effect | undefined {
  const { operation, subResource, object, oldObject } = request;
  const { id, declaration } = indexed.object;
  if (oldObject?.metadata.deletionTimestamp) return undefined;
  if (operation === "DELETE") return subResource || declaration.optional ? undefined : { type: "deletes" };
  if (!object) return undefined;
  if (!subResource) {
    const [old, written] = [oldObject, object].map((each) => (each ? inVersion(id.apiVersion, each) : undefined));
    // Without the old object, drift that was there already would pass for this write's.
    return written && (old || !oldObject) ? drifts(indexed, old, written, now) : undefined;
  }
  if (subResource !== "scale" || !oldObject || !SCALED_GROUPS.includes(groupOf(id.apiVersion))) return undefined;
  // The declared object stands in for the rest, which is the same on both sides. It has no annotation or tracking to be read.
  const asDeclared = { ...declaration, redeclare: undefined, discovered: false };
  const fixed = { ...indexed, object: { ...indexed.object, declaration: asDeclared } };
  return drifts(fixed, scaled(declaration.object, oldObject), scaled(declaration.object, object), now);
}

/** A Scale leaves out a zero. Its `managedFields` name the writer of the replicas, for a hold by writer. */
function scaled(declared: KubeObject, scale: KubeObject): KubeObject {
  const metadata = { ...declared.metadata, managedFields: scale.metadata.managedFields };
  return { ...declared, metadata, spec: { ...objectAt(declared.spec), replicas: dig(scale, "spec", "replicas") ?? 0 } };
}

function drifts(
  indexed: IndexedDeclaration,
  old: KubeObject | undefined,
  written: KubeObject,
  now: Date,
): Effect | undefined {
  const request = { sources: [], namespace: "", policy: indexed.spec, now };
  const fieldsOf = (live: KubeObject) => inspectLive(request, indexed.object, live)?.fields;
  const drifting = fieldsOf(written)?.filter((field) => isDrift(field.finding) && !isRounding(field.pair)) ?? [];
  if (drifting.length === 0) return undefined;
  const before = old && fieldsOf(old);
  const existingDrift = new Set(before?.filter(({ finding }) => isDrift(finding)).map(signatureOf));
  const hadDeclaredValue = before ? matchedBefore(before) : () => false;
  const fields = drifting
    .filter((field) => !existingDrift.has(signatureOf(field)))
    .map(({ finding, pair }) => ({ finding: indexed.mask.finding(finding), hadDeclaredValue: hadDeclaredValue(pair) }));
  return fields.length > 0 ? { type: "drifts", fields } : undefined;
}

/** From the values before masking: one password that replaces another is a change. */
function signatureOf({ finding, pair, difference }: Field): string {
  return `${placeOf(pair)} ${canonicalJson(difference?.reordered ? ["order", finding.live ?? null] : [pair.live ?? null])}`;
}

/** Tells whether a field had no finding: not at its path, above it or under it. */
function matchedBefore(fields: readonly Field[]): (pair: Pair) => boolean {
  const at = new Set(fields.map(({ pair }) => placeOf(pair)));
  const atOrAbove = new Set(fields.flatMap(({ pair }) => pairsFromRoot(pair).map(placeOf)));
  return (pair) => !atOrAbove.has(placeOf(pair)) && !pairsFromRoot(pair).some((above) => at.has(placeOf(above)));
}

/** The webhook's server has parsed the request with `JSON.parse`, which rounds an integer past 2^53. */
function isRounding({ declared, live }: Pair): boolean {
  if (declared === undefined || equal(declared, live)) return false;
  return equal(JSON.parse(stringifyJson(declared)) as Json, live);
}
