// What a server-side apply sends. The server deletes a field that its only owner stops sending.
import { STACK_LABEL } from "../../api/names.ts";
import { isSecret, type KubeObject, type ObjectId } from "../../api/object.ts";
import type { Subject } from "../../drift/kubernetes-own.ts";
import {
  fieldPair,
  isAtomic,
  itemPairs,
  pairsFromRoot,
  nameOf,
  namesIn,
  type Pair,
  pathOf,
  placeOf,
  rootPair,
} from "../../drift/pair.ts";
import { withStringDataMerged } from "../../drift/secret.ts";
import { entriesOf, equal, isObject, type Json, type JsonObject, objectAt } from "../../json/value.ts";
import type { StructShape } from "../../schema/shape.ts";
import { isApplier } from "./stack.ts";

/** A manifest that was exported from a cluster has these. The server sets them, and would refuse them in an apply. */
const SERVER_METADATA = new Set([
  "uid",
  "resourceVersion",
  "generation",
  "creationTimestamp",
  "deletionTimestamp",
  "deletionGracePeriodSeconds",
  "selfLink",
  "managedFields",
]);

export interface Places {
  /** The fields that get their declared values. */
  written: readonly Pair[];
  /** The fields that keep their live values. */
  left: readonly Pair[];
}

interface BodyContext {
  subject: Subject;
  stack: string | undefined;
  exists: boolean;
  written: Map<string, Pair>;
  left: Set<string>;
  aboveLeft: Set<string>;
}

/** The whole declaration. A held field starts at its declared value: it may be required, and has no holder yet. */
export function creationBody(id: ObjectId, object: KubeObject, shape?: StructShape, stack?: string): JsonObject {
  // Sent as `stringData`, a key would be owned there, and an apply could never remove it from `data`.
  const declared = isSecret(object) ? withStringDataMerged(object) : object;
  if (!shape) return withMetadata(declared, id, stack);
  const subject = { root: rootPair(shape, declared, {}), ownersAt: () => [] };
  return bodyOf(subject, { written: [], left: [] }, id, stack);
}

/** It repeats live values, so it is valid only for the very version that was compared. */
export function updateBody(subject: Subject, places: Places, id: ObjectId, stack?: string): JsonObject {
  const body = bodyOf(subject, places, id, stack);
  const { uid, resourceVersion } = objectAt(subject.root.live, "metadata");
  return { ...body, metadata: { ...objectAt(body, "metadata"), uid, resourceVersion } };
}

function bodyOf(subject: Subject, { written, left }: Places, id: ObjectId, stack: string | undefined): JsonObject {
  const context = {
    subject,
    stack,
    exists: entriesOf(subject.root.live).length > 0,
    written: new Map(written.map((pair) => [placeOf(pair), pair])),
    left: new Set(left.map(placeOf)),
    aboveLeft: new Set(left.flatMap((pair) => pairsFromRoot(pair).slice(0, -1)).map(placeOf)),
  };
  return withMetadata(objectAt(rebuilt(subject.root, (pair) => wanted(context, pair))), id, stack);
}

function withMetadata(body: JsonObject, id: ObjectId, stack: string | undefined): JsonObject {
  const { apiVersion, kind, namespace, name } = id;
  const metadata = Object.fromEntries(entriesOf(body.metadata).filter(([key]) => !SERVER_METADATA.has(key)));
  const marker = stack !== undefined && { labels: { ...objectAt(metadata, "labels"), [STACK_LABEL]: stack } };
  return { ...body, apiVersion, kind, metadata: { ...metadata, name, namespace, ...marker }, status: undefined };
}

function wanted(context: BodyContext, place: Pair): Json | undefined {
  const id = placeOf(place);
  // The declared side of a written atomic value includes a known writer's part of it.
  const pair = (isAtomic(place) && !place.repeated && context.written.get(id)) || place;
  const declared = pair.declared === null && !pair.slot.nullable ? undefined : pair.declared;
  const containsLeft = context.aboveLeft.has(id);
  // A reordered list is a finding of its own, and its items are still decided one by one.
  const reordered = Array.isArray(declared) && Array.isArray(pair.live) && !isAtomic(pair);
  if (context.left.has(id)) return soleOwnedPart(context, pair);
  const field = aliasedField(pair);
  // The server fills an empty field from its deprecated alias, which an apply does not remove along with it.
  if (field && context.written.has(placeOf(field)) && !field.declared) return "";
  if (field && context.written.has(placeOf(field)) && declared !== undefined) return field.declared;
  if (context.written.has(id) && !reordered && (!containsLeft || (declared === undefined && !isAtomic(pair)))) {
    return declared;
  }
  if (declared === undefined && !containsLeft) return undefined;
  if (!isAtomic(pair)) {
    const sent = rebuilt(pair, (inner) => wanted(context, inner));
    // An empty collection that the server did not store would conflict with the manager that sent it first.
    return context.exists && pair.live === undefined && (equal(sent, {}) || equal(sent, [])) ? undefined : sent;
  }
  if (context.written.has(id)) return atomicValue(context, pair);
  // The declared and live values are equivalent here. Sending the live form avoids a conflict with another owner.
  if (containsLeft) return soleOwnedPart(context, pair);
  return context.exists ? pair.live : declared;
}

/** The field of which this one is a deprecated alias. */
function aliasedField(pair: Pair): Pair | undefined {
  const { parent, slot } = pair;
  if (!slot.rule?.ignored || parent?.slot.shape.type !== "struct") return undefined;
  const [name] = [...parent.slot.shape.fields].find(([, { rule }]) => rule?.alias === nameOf(pair)) ?? [];
  return name === undefined ? undefined : fieldPair(parent, name);
}

/** An atomic value is sent whole, so a held place inside it is sent as it is now. */
function atomicValue(context: BodyContext, pair: Pair): Json | undefined {
  const id = placeOf(pair);
  if (context.left.has(id)) return pair.live;
  return context.aboveLeft.has(id) ? rebuilt(pair, (inner) => atomicValue(context, inner)) : pair.declared;
}

/** Only as much of the live value as would be deleted if it were left out. */
function soleOwnedPart(context: BodyContext, pair: Pair): Json | undefined {
  const mine = context.subject.ownersAt(pathOf(pair)).map((owner) => isApplier(owner, context.stack));
  if (pair.live === undefined || !mine.includes(true)) return undefined;
  if (isAtomic(pair)) return mine.includes(false) ? undefined : pair.live;
  return rebuilt({ ...pair, declared: pair.live }, (inner) => soleOwnedPart(context, inner));
}

/** A list or an object, from what `valueAt` gives for each place in it. */
function rebuilt(pair: Pair, valueAt: (inner: Pair) => Json | undefined): Json | undefined {
  const model = pair.declared ?? pair.live;
  if (typeof model !== "object" || model === null) return pair.declared;
  if (!isObject(model)) {
    const items = itemPairs(pair, ({ declared, live }) => equal(declared, live)).map(valueAt);
    const sent = items.filter((item) => item !== undefined);
    return sent.length > 0 || equal(pair.declared, []) ? sent : undefined;
  }
  const fields = namesIn(pair).map((name) => [name, valueAt(fieldPair(pair, name))] as const);
  const sent = Object.fromEntries(entriesOf(Object.fromEntries(fields)));
  if (pair.declared === undefined && Object.keys(sent).length === 0) return undefined;
  return pair.element?.type === "key" ? { ...pair.element.key, ...sent } : sent;
}
