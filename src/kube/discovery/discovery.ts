import type { JsonObject } from "../../json/value.ts";
import type { Unobserved } from "../read/observation.ts";
import type { Resource } from "../resource.ts";

export type KindLookup = { state: "served"; resource: Resource } | Unobserved;

/** `schemas` is `components.schemas` of an OpenAPI v3 document: the same object until the document changes. */
export type SchemaLookup =
  | {
      state: "found";
      schemas: JsonObject;
      /** The other apiVersions of the group that have a document. */
      otherVersions?: string[];
    }
  | { state: "unavailable"; message: string };

export interface KindInventory {
  /** Each kind once, in its preferred version. */
  resources: Resource[];
  /** The group versions whose kinds are not known; `*` when not even the groups are. */
  unread: { apiVersion: string; cause: Unobserved }[];
}

/** What Helm tells a chart about the cluster. */
export interface Capabilities {
  state: "found";
  kubeVersion: string;
  /** Such as `apps/v1` and `apps/v1/Deployment`, sorted. */
  apiVersions: string[];
  /** The group versions whose kinds are not known. */
  unread: string[];
}

/** The kinds and schemas that the API server serves. Its calls reject only on abort. */
export interface Discovery {
  findKind(apiVersion: string, kind: string, signal: AbortSignal): Promise<KindLookup>;
  /** Resolves `deploy`, `Deployment`, `deployments.apps` or `deployments.v1.apps` as kubectl does. */
  findResource(word: string, signal: AbortSignal): Promise<KindLookup>;
  /** Every kind whose objects can be both listed and patched. */
  listKinds(signal: AbortSignal): Promise<KindInventory>;
  findSchemas(apiVersion: string, signal: AbortSignal): Promise<SchemaLookup>;
  capabilities?(signal: AbortSignal): Promise<Capabilities | Unobserved>;
}
