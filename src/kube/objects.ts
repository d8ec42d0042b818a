import type { BuiltIn } from "../api/generated-types.ts";
import type { KubeObject } from "../api/object.ts";
import { stringifyJson } from "../json/text.ts";
import { dig, isObject, type Json, type JsonObject, member, textAt } from "../json/value.ts";
import { failedWith, type KubeError, malformedError } from "./errors.ts";
import { collectionPath, objectPath } from "./paths.ts";
import type { Address, Resource } from "./resource.ts";
import type { ApiRequest, Transport } from "./transport.ts";

export const PAGE_SIZE = 500;
export const FIELD_MANAGER = "kubedrift";

const PATCH_TYPES = {
  merge: "application/merge-patch+json",
  json: "application/json-patch+json",
  apply: "application/apply-patch+yaml",
};

/** Objects of one resource; without a namespace, those of every namespace. */
export interface Selection {
  resource: Resource;
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
  /** Each object comes with only its apiVersion, kind and metadata. */
  metadataOnly?: boolean;
  /**
   * Says what to keep of each object of a list as it arrives, so that a page is never held whole. `size` is the length
   * of its JSON. A page that is retried passes its objects again.
   */
  trim?: (object: KubeObject, size: number) => KubeObject;
}

/** A server that cannot send metadata alone sends whole objects, which `metadataOf` then cuts down. */
export function acceptMetadata(as: "PartialObjectMetadata" | "PartialObjectMetadataList"): string {
  return `application/json;as=${as};g=meta.k8s.io;v=v1,application/json`;
}

export function metadataOf({ metadata }: KubeObject, { apiVersion, kind }: Resource): KubeObject {
  return { apiVersion, kind, metadata };
}

export interface Page {
  items: KubeObject[];
  /** The same on every page of a list; a watch can start from it. */
  resourceVersion: string;
  last: boolean;
  /** How many objects follow this page. The server does not count under a selector. */
  remaining: number | undefined;
}

export interface Patch extends WriteOptions {
  type: keyof typeof PATCH_TYPES;
  body: Json;
  subresource?: string;
  /** For `apply`: take fields over from other managers. */
  force?: boolean;
}

export interface WriteOptions {
  /** Default: `kubedrift`. */
  fieldManager?: string;
  /** The server checks the write and stores nothing. It needs the same rights. */
  dryRun?: boolean;
}

/** Undefined only when the server says that this very object is not there. */
export async function getObject(
  transport: Transport,
  address: Address,
  signal: AbortSignal,
): Promise<KubeObject | undefined> {
  const path = objectPath(address);
  try {
    const object = toObject(await transport.request({ path }, signal), address.resource, `GET ${path}`);
    if (object.metadata.name !== address.name) throw malformedError(`GET ${path}`, "the object that was asked for");
    return object;
  } catch (error) {
    if (failedWith(error, "not-found") && isAbout(error, address)) return undefined;
    throw error;
  }
}

/** A 404 for a resource that is not served names no object, and one from a proxy is no Status. */
function isAbout({ reason, details }: KubeError, { resource, name }: Address): boolean {
  const kind = textAt(details, "kind")?.toLowerCase();
  const sameKind = kind === resource.plural || kind === resource.kind.toLowerCase();
  return reason === "NotFound" && textAt(details, "name") === name && sameKind;
}

/** The list is complete only if the iteration ends without an error. An expired continue token fails as `gone`. */
export async function* listPages(
  transport: Transport,
  selection: Selection & { limit?: number },
  signal: AbortSignal,
): AsyncGenerator<Page> {
  const { resource, namespace, labelSelector, fieldSelector, metadataOnly, trim, limit = PAGE_SIZE } = selection;
  const accept = metadataOnly ? acceptMetadata("PartialObjectMetadataList") : undefined;
  const path = collectionPath(resource, namespace);
  const doing = `GET ${path}`;
  const keep = (item: Json, size: number) => {
    const sent = toObject(item, resource, doing);
    const object = metadataOnly ? metadataOf(sent, resource) : sent;
    return trim ? trim(object, size) : object;
  };
  let token: string | undefined;
  do {
    let streamed = false;
    const mapItem = (item: Json, size: number) => {
      streamed = true;
      return keep(item, size);
    };
    const query = { limit, labelSelector, fieldSelector, continue: token };
    const list = await transport.request({ path, query, accept, mapItem }, signal);
    // Go writes an empty list as null.
    const items = member(list, "items") === null ? [] : member(list, "items");
    const next = textAt(list, "metadata", "continue") || undefined;
    if (!Array.isArray(items) || !textAt(list, "kind")) throw malformedError(doing, "a list");
    if (next !== undefined && next === token) throw malformedError(doing, "the next page");
    token = next;
    const remaining = dig(list, "metadata", "remainingItemCount");
    yield {
      items: streamed ? (items as KubeObject[]) : items.map((item) => keep(item, stringifyJson(item).length)),
      resourceVersion: textAt(list, "metadata", "resourceVersion") ?? "",
      last: token === undefined,
      remaining: typeof remaining === "number" ? remaining : undefined,
    };
  } while (token !== undefined);
}

/** Creates the object in the namespace that its metadata names. */
export async function createObject(
  transport: Transport,
  resource: Resource,
  object: JsonObject,
  signal: AbortSignal,
): Promise<KubeObject> {
  const path = collectionPath(resource, textAt(object, "metadata", "namespace") ?? "");
  return write(transport, resource, { method: "POST", path, body: object }, signal);
}

/** Fails as `conflict` if the object carries a resourceVersion that is no longer the latest. */
export async function replaceObject(
  transport: Transport,
  address: Address,
  { object, subresource }: { object: JsonObject; subresource?: string },
  signal: AbortSignal,
): Promise<KubeObject> {
  const path = objectPath(address, subresource);
  return write(transport, address.resource, { method: "PUT", path, body: object }, signal);
}

export async function patchObject(
  transport: Transport,
  address: Address,
  { type, body, subresource, force, fieldManager, dryRun }: Patch,
  signal: AbortSignal,
): Promise<KubeObject> {
  const path = objectPath(address, subresource);
  const query = { force: type === "apply" ? force : undefined, fieldManager, dryRun: dryRun ? "All" : undefined };
  const request: ApiRequest = { method: "PATCH", path, query, body, contentType: PATCH_TYPES[type] };
  return write(transport, address.resource, request, signal);
}

/** Deletes the object only if it is still the one that was looked at. Its dependents go in the background. */
export async function deleteObject(
  transport: Transport,
  address: Address,
  { uid, resourceVersion }: { uid: string; resourceVersion?: string },
  signal: AbortSignal,
): Promise<void> {
  const body: BuiltIn<"V1DeleteOptions"> = {
    apiVersion: "v1",
    kind: "DeleteOptions",
    preconditions: { uid, resourceVersion },
    propagationPolicy: "Background",
  };
  await transport.request({ method: "DELETE", path: objectPath(address), body }, signal);
}

async function write(transport: Transport, resource: Resource, request: ApiRequest, signal: AbortSignal) {
  const query = { ...request.query, fieldManager: request.query?.fieldManager ?? FIELD_MANAGER };
  const answer = await transport.request({ ...request, query }, signal);
  return toObject(answer, resource, `${request.method} ${request.path}`);
}

/** Checks what the server sent as an object. Items in a list of a built-in kind lack apiVersion and kind. */
export function toObject(value: Json | undefined, { apiVersion, kind }: Resource, doing: string): KubeObject {
  if (!isObject(value) || !textAt(value, "metadata", "name")) throw malformedError(doing, `a ${kind}`);
  return (value.apiVersion && value.kind ? value : { apiVersion, kind, ...value }) as KubeObject;
}

/** The field selector for the object of one name. */
export function nameSelector(name: string): string {
  return `metadata.name=${name.replace(/[\\,=]/g, "\\$&")}`;
}
