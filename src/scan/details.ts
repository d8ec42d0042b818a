import type { KubeObject, ObjectId } from "../api/object.ts";
import type { Finding } from "../api/report.ts";
import type { Autoscaler } from "../drift/known-writers/autoscaler.ts";
import type { NameMask } from "../drift/mask/identity.ts";
import type { Address } from "../kube/resource.ts";
import type { StructShape } from "../schema/shape.ts";
import type { DeclaredObject } from "./declared-object.ts";

export interface ScannedObject extends DeclaredObject {
  /** Unset where neither the server nor kubedrift has a schema, or the object was not read. */
  shape?: StructShape;
  /** The apiVersion of the live copy that was compared, where it may not be the declared one. */
  readIn?: string;
  /** Those that target it, where they were read because its replicas differ. */
  autoscalers?: readonly Autoscaler[];
  findings: Finding[];
}

export interface Orphan {
  /** Only apiVersion, kind and metadata. */
  listed: KubeObject;
  finding: Finding;
}

/**
 * The data behind a report, for code that acts on it. Declared objects are not masked at all, and the findings here
 * still have their real names: pass everything that is shown through `mask`.
 */
export interface ScanDetails {
  objects: ScannedObject[];
  orphans: Orphan[];
  /** One `unobserved` finding for each kind that could not be listed. */
  unlisted: Finding[];
  mask: NameMask;
}

/** Undefined for a kind that the server does not serve. */
export function addressOf({ id: { namespace, name }, lookup }: DeclaredObject): Address | undefined {
  return lookup.state === "served" ? { resource: lookup.resource, namespace, name } : undefined;
}

/** The address at which every field of the object's findings can be read and patched. */
export function comparedAddressOf(object: ScannedObject): Address | undefined {
  const address = addressOf(object);
  if (!address || object.readIn === undefined || object.readIn === object.id.apiVersion) return address;
  return { ...address, resource: { ...address.resource, apiVersion: object.readIn } };
}

export function maskedId({ mask }: Pick<ScanDetails, "mask">, id: ObjectId): ObjectId {
  const { apiVersion, kind, namespace, name } = mask.finding({ ...id, category: "missing" });
  return { apiVersion, kind, ...(namespace && { namespace }), name };
}
