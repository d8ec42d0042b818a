import { type Json, type JsonObject, listAt, member, textAt } from "../json/value.ts";

/** Any Kubernetes object, declared or live, as raw JSON. Only its identity is known to be well formed. */
export interface KubeObject extends JsonObject {
  apiVersion: string;
  kind: string;
  metadata: ObjectMeta;
}

export interface ObjectMeta extends JsonObject {
  name: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
}

/** Names one object. A cluster-scoped object has no namespace. */
export interface ObjectId {
  apiVersion: string;
  kind: string;
  namespace?: string;
  name: string;
}

export function idOf({ apiVersion, kind, metadata: { namespace, name } }: KubeObject): ObjectId {
  return { apiVersion, kind, ...(namespace && { namespace }), name };
}

/** The API group of an `apiVersion`; empty for the core group. */
export function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf("/")));
}

/** Equal for the same object in any version of its group. */
export function objectKey({ apiVersion, kind, namespace, name }: ObjectId): string {
  return `${groupOf(apiVersion)}/${kind}/${namespace ?? ""}/${name}`;
}

/** `Deployment shop/web`, for a message. */
export function describeObject({ kind, namespace, name }: Omit<ObjectId, "apiVersion">): string {
  return namespace ? `${kind} ${namespace}/${name}` : `${kind} ${name}`;
}

export function isSecret(object: Json | undefined): boolean {
  return member(object, "kind") === "Secret" && (member(object, "apiVersion") ?? "v1") === "v1";
}

export function conditionOf(object: Json, type: string): Json | undefined {
  return listAt(object, "status", "conditions").find((condition) => textAt(condition, "type") === type);
}
