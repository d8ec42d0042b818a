import { EVERY } from "../../api/names.ts";
import { groupOf, type KubeObject, type ObjectId } from "../../api/object.ts";
import { listAt, member } from "../../json/value.ts";
import type { Discovery } from "../discovery/discovery.ts";
import type { Lister, ListQuery } from "./lister.ts";
import type { Unobserved } from "./observation.ts";
import type { Resource } from "../resource.ts";

/** A kind that could not be listed. Its `id` has the name `*`. */
export interface Unlisted {
  id: ObjectId;
  cause: Unobserved;
}

export interface KindList {
  resources: Resource[];
  unlisted: Unlisted[];
}

export interface ListedObjects {
  /** Only apiVersion, kind and metadata. */
  objects: readonly KubeObject[];
  unlisted: Unlisted[];
}

/** Past this many namespaces, one list of the whole cluster is tried first. */
const FEW_NAMESPACES = 4;

/** By `kindKey`. */
export const EVENT_KINDS = ["/Event", "events.k8s.io/Event"];
const METRICS_GROUPS = ["metrics.k8s.io", "custom.metrics.k8s.io", "external.metrics.k8s.io"];

/** Equal for one kind in any version of its group. */
export function kindKey({ apiVersion, kind }: Pick<Resource, "apiVersion" | "kind">): string {
  return `${groupOf(apiVersion)}/${kind}`;
}

/** Each kind once, in the version that comes first. */
export function distinctKinds(resources: readonly Resource[]): Resource[] {
  const kinds = new Map<string, Resource>();
  for (const resource of resources) if (!kinds.has(kindKey(resource))) kinds.set(kindKey(resource), resource);
  return [...kinds.values()];
}

export function unlistedKind(kind: Omit<ObjectId, "name">, cause: Unobserved): Unlisted {
  const { apiVersion, namespace } = kind;
  return { id: { apiVersion, kind: kind.kind, ...(namespace && { namespace }), name: EVERY }, cause };
}

/** Resolves kinds that a person named, as kubectl does. */
export async function namedKinds(
  discovery: Discovery,
  words: readonly string[],
  signal: AbortSignal,
): Promise<KindList> {
  const answers = await Promise.all(
    words.map(async (kind) => [kind, await discovery.findResource(kind, signal)] as const),
  );
  return {
    resources: distinctKinds(answers.flatMap(([, lookup]) => (lookup.state === "served" ? [lookup.resource] : []))),
    unlisted: answers.flatMap(([kind, lookup]) =>
      lookup.state === "served" ? [] : [unlistedKind({ apiVersion: "", kind }, lookup)],
    ),
  };
}

/** Every kind that is stored, but for Events. Metrics are not stored, and their servers are often down. */
export async function everyKind(discovery: Discovery, signal: AbortSignal): Promise<KindList> {
  const { resources, unread } = await discovery.listKinds(signal);
  const isStored = ({ apiVersion }: { apiVersion: string }) => !METRICS_GROUPS.includes(groupOf(apiVersion));
  return {
    resources: resources.filter((each) => isStored(each) && !EVENT_KINDS.includes(kindKey(each))),
    unlisted: unread.filter(isStored).map(({ apiVersion, cause }) => unlistedKind({ apiVersion, kind: EVERY }, cause)),
  };
}

/** The objects of one kind in these namespaces, or in all. However many lists fail, the kind is unlisted once. */
export async function listAcrossNamespaces(
  lister: Lister,
  query: Omit<ListQuery, "namespace">,
  namespaces: readonly string[] | undefined,
  signal: AbortSignal,
): Promise<ListedObjects> {
  const wanted = query.resource.namespaced && namespaces ? namespaces : [undefined];
  if (wanted.length > FEW_NAMESPACES) {
    const all = await lister.list(query, signal);
    const within = new Set<string | undefined>(wanted);
    if (all.state === "listed") {
      return { objects: all.objects.filter(({ metadata }) => within.has(metadata.namespace)), unlisted: [] };
    }
  }
  const answers = await Promise.all(
    wanted.map(async (namespace) => ({ namespace, list: await lister.list({ ...query, namespace }, signal) })),
  );
  const objects = answers.flatMap(({ list }) => (list.state === "listed" ? list.objects : []));
  const [first, ...others] = answers.flatMap(({ namespace, list }) =>
    list.state === "listed" ? [] : [{ namespace, list }],
  );
  if (!first) return { objects, unlisted: [] };
  if (others.length === 0) {
    return { objects, unlisted: [unlistedKind({ ...query.resource, namespace: first.namespace }, first.list)] };
  }
  const message = `not listed in ${others.length + 1} namespaces; in ${first.namespace}: ${first.list.message}`;
  return { objects, unlisted: [unlistedKind(query.resource, { ...first.list, message })] };
}

export function hasController({ metadata }: KubeObject): boolean {
  return listAt(metadata, "ownerReferences").some((owner) => member(owner, "controller") === true);
}
