import { KubeError } from "./errors.ts";
import type { Address, Resource } from "./resource.ts";

const API_VERSION = /^(?:[a-z0-9][a-z0-9.-]{0,252}\/)?[a-z0-9][a-z0-9-]{0,62}$/i;
/** What the server refuses in a path segment, and half a surrogate pair, which has no UTF-8. */
const NO_SEGMENT = /^\.{0,2}$|[/%\p{Cs}]/u;

export function isApiVersion(text: string): boolean {
  return API_VERSION.test(text);
}

export function groupVersionPath(apiVersion: string): string {
  if (!isApiVersion(apiVersion)) throw new KubeError("invalid", `${quote(apiVersion)} is not an apiVersion`);
  return `${apiVersion.includes("/") ? "/apis" : "/api"}/${apiVersion}`;
}

/** Without a namespace, the objects of every namespace. */
export function collectionPath(resource: Resource, namespace: string | undefined): string {
  const within = resource.namespaced && namespace !== undefined ? `/namespaces/${segment("namespace", namespace)}` : "";
  return `${groupVersionPath(resource.apiVersion)}${within}/${segment("resource", resource.plural)}`;
}

/** Throws for a name or namespace that no object can have, since the path could otherwise lead to another resource. */
export function objectPath({ resource, namespace = "", name }: Address, subresource?: string): string {
  const path = `${collectionPath(resource, namespace)}/${segment("name", name)}`;
  return subresource === undefined ? path : `${path}/${segment("subresource", subresource)}`;
}

function segment(what: string, text: string): string {
  if (!NO_SEGMENT.test(text)) return encodeURIComponent(text);
  const rule = 'it may not be empty, "." or "..", nor hold "/", "%" or broken Unicode';
  throw new KubeError("invalid", `${quote(text)} is not a legal ${what}: ${rule}`);
}

/** Quotes and shortens untrusted text for a message. */
export function quote(text: string): string {
  return JSON.stringify(text.length > 100 ? `${text.slice(0, 100)}...` : text);
}
