import type { Steps } from "../../json/steps.ts";
import { createHash } from "node:crypto";
import { LAST_APPLIED } from "../../api/names.ts";
import type { KubeObject } from "../../api/object.ts";
import type { Finding } from "../../api/report.ts";
import type { ObjectRecord } from "../../api/snapshot.ts";
import { canonicalJson } from "../../json/text.ts";
import { entriesOf, isObject, type Json, listAt, member, objectAt, textAt } from "../../json/value.ts";
import type { StructShape } from "../../schema/shape.ts";
import type { Masks } from "../mask/paths.ts";
import { maskPlaceSteps } from "../mask/place.ts";
import type { Marks, Substitution } from "../mask/substitution.ts";
import { type Pair, rootPair } from "../pair.ts";

/** What history keeps of a live object. */
export type Trace = Pick<ObjectRecord, "uid" | "generation" | "digest">;

type Compared = { live: KubeObject; shape: StructShape; substitution?: Substitution };
type Fields = readonly { finding: Finding; pair: Pair }[];

const LEFT_OUT_ANNOTATIONS = new Set([
  // A copy of the manifest, secrets included.
  LAST_APPLIED,
  // The controller writes it a moment after the change that it counts.
  "deployment.kubernetes.io/revision",
]);

/** For an object whose content is not compared. */
export function identityTrace(live: KubeObject): Trace {
  const { uid, generation } = live.metadata;
  return { uid, generation: statusRaisesGeneration(live) ? undefined : generation };
}

/** The digest covers only what a finding would show, so it cannot be used to test guesses at a secret. */
export function* traceOf({ live, shape, substitution }: Compared, fields: Fields, masks?: Masks): Steps<Trace> {
  const content = unmarked(contentOf(asShown(live, fields)), substitution?.marks) ?? null;
  const root = { ...rootPair(shape, {}, {}), masks, substitution: substitution && { values: substitution.values } };
  const { live: masked = null } = yield* maskPlaceSteps({ ...root, declared: undefined, live: content });
  yield;
  return { ...identityTrace(live), digest: shortDigest(canonicalJson(masked)) };
}

export function shortDigest(text: string): string {
  return createHash("sha256").update(text).digest().toString("hex", 0, 8);
}

/** True for a kind without a status subresource. */
function statusRaisesGeneration({ metadata }: KubeObject): boolean {
  const writers = listAt(metadata, "managedFields").filter((entry) => member(member(entry, "fieldsV1"), "f:status"));
  return writers.length > 0 && writers.every((entry) => textAt(entry, "subresource") !== "status");
}

function contentOf(live: Json): Json {
  const { labels, annotations, finalizers, ownerReferences, deletionTimestamp } = objectAt(live, "metadata");
  const kept = Object.fromEntries(entriesOf(annotations).filter(([key]) => !LEFT_OUT_ANNOTATIONS.has(key)));
  const metadata = { labels, annotations: kept, finalizers, ownerReferences, deletionTimestamp };
  return { ...objectAt(live), metadata, status: undefined };
}

/** The live object with each finding's masked value, which also hides what only the declared side marks as secret. */
function asShown(live: KubeObject, fields: Fields): Json {
  const shown = new Map<Json | undefined, Map<string, Json | undefined>>();
  for (const { finding, pair } of fields) {
    const { parent, element } = pair;
    if (!finding.masked || finding.live === undefined || !parent) continue;
    const key = element?.type === "field" ? element.name : String(listAt(parent.live).indexOf(pair.live ?? null));
    shown.set(parent.live, (shown.get(parent.live) ?? new Map<string, Json>()).set(key, finding.live));
  }
  const copy = (value: Json): Json => {
    const at = (key: string, item: Json) => shown.get(value)?.get(key) ?? copy(item);
    if (Array.isArray(value)) return value.map((item, index) => at(String(index), item));
    return isObject(value) ? Object.fromEntries(entriesOf(value).map(([key, item]) => [key, at(key, item)])) : value;
  };
  return shown.size > 0 ? copy(live) : live;
}

/**
 * The value without its substituted parts. Items shift and keys change, so a list with such a part, or a map with a
 * substituted key, is dropped whole.
 */
function unmarked(value: Json, marks: Marks | undefined): Json | undefined {
  if (!marks) return value;
  const { whole, under } = marks;
  if (whole || !under || !isObject(value) || [...under.values()].some(({ key }) => key)) return undefined;
  return Object.fromEntries(entriesOf(value).map(([key, item]) => [key, unmarked(item, under.get(key))]));
}
