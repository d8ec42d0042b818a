// Where a deployer leaves no manifest, `managedFields` still says which fields it applied and which others wrote.
import { LAST_APPLIED } from "../api/names.ts";
import { isSecret, type KubeObject } from "../api/object.ts";
import type { Finding } from "../api/report.ts";
import type { FieldSet } from "../fieldpath/fieldset.ts";
import type { ManagedFields, Owner } from "../fieldpath/owners.ts";
import { type Element, elementId } from "../fieldpath/path.ts";
import { entriesOf, equal, isObject, type Json, member, objectAt } from "../json/value.ts";
import { isDeployer } from "./known-writers/managers.ts";

/** Marks a declared object that is not the manifest, which is unknown. Nothing is written from it. */
export interface Inferred {
  why: string;
  /** When its deployer last changed the live object. */
  appliedAt?: string | undefined;
}

const GAP = ", so its declared values are unknown and a removed field cannot be seen";

export function gapMessage({ why }: Inferred): string {
  return why + GAP;
}

/** Whether the finding is about an object that was read, and compared only by who owns its fields. */
export function isAboutInferredValues({ category, message }: Finding): boolean {
  return category === "unobserved" && (message?.endsWith(GAP) ?? false);
}

/** Whether this writer may have overwritten a declared value. One from before the deployer's last write has not. */
export function wroteSince({ appliedAt }: Inferred, owner: Owner): boolean {
  // A write through the scale subresource has no time.
  if (!appliedAt || !owner.time || owner.time === appliedAt) return !isDeployer(owner);
  return owner.time > appliedAt;
}

/**
 * The part of the live object that its deployer owns. A field that nobody owns is left out too, so that the comparison
 * decides whether Kubernetes set it: the server records no writer for `kubectl scale --replicas=0`.
 */
export function inferDeclared(live: KubeObject, own: ManagedFields[], others: ManagedFields[]): KubeObject {
  const { apiVersion, kind, metadata, status: _, ...content } = live;
  const { name, namespace, labels, finalizers, ownerReferences } = metadata;
  const annotations = { ...objectAt(metadata, "annotations"), [LAST_APPLIED]: undefined };
  const written = { ...content, metadata: { labels, annotations, finalizers, ownerReferences } };
  // The deployer may own a field by another name: under a Secret's `stringData`, or in another version of the kind.
  const keepUnowned = isSecret(live) || own.some((writer) => (writer.apiVersion ?? apiVersion) !== apiVersion);
  const sets = (writers: ManagedFields[]) => writers.map(({ fields }) => fields);
  const kept = objectAt(ownedPart(written, sets(own), sets(others), keepUnowned));
  const identity = { name, ...(namespace && { namespace }) };
  return { ...kept, apiVersion, kind, metadata: { ...objectAt(kept, "metadata"), ...identity } };
}

function ownedPart(value: Json, own: FieldSet[], others: FieldSet[], keepUnowned: boolean): Json | undefined {
  if (own.length === 0) return keepUnowned && others.length === 0 ? value : undefined;
  // A scalar, or an atomic value.
  if ([...own, ...others].every(({ children }) => children.size === 0)) return value;
  const part = (inner: Json, under: (set: FieldSet) => FieldSet | FieldSet[]) =>
    ownedPart(inner, own.flatMap(under), others.flatMap(under), keepUnowned);
  if (Array.isArray(value)) {
    return value.map((item) => part(item, (list) => setsOfItem(list, item))).filter((kept) => kept !== undefined);
  }
  if (!isObject(value)) return value;
  const entries = entriesOf(value).flatMap(([name, inner]) => {
    const kept = part(inner, ({ children }) => children.get(elementId({ type: "field", name }))?.set ?? []);
    return kept === undefined ? [] : [[name, kept] as const];
  });
  return Object.fromEntries(entries);
}

function setsOfItem({ children }: FieldSet, item: Json): FieldSet[] {
  return [...children.values()].flatMap(({ element, set }) => (isElementOf(item, element) ? set : []));
}

function isElementOf(item: Json, element: Element): boolean {
  if (element.type === "value") return equal(item, element.value);
  return (
    element.type === "key" && entriesOf(element.key).every(([name, value]) => equal(member(item, name) ?? value, value))
  );
}
