import type { KubeObject } from "../../api/object.ts";
import { type Observation, observeOne } from "../../kube/read/observation.ts";
import type { Resource } from "../../kube/resource.ts";
import type { SourceScope } from "../scope.ts";
import { AbsentSource, errorAt } from "../source.ts";
import { destinationNamespace } from "./application.ts";

/** Where Argo CD's manifests install it. */
export const USUAL_NAMESPACE = "argocd";

export interface ApplicationQuery {
  /** Unset: every name. */
  name?: string | undefined;
  /** Unset: every namespace. */
  namespace?: string | undefined;
}

export interface FoundApplication {
  namespace: string;
  name: string;
  observation: Observation;
}

export function originOf({ namespace, name = "*" }: ApplicationQuery): string {
  return `argocd ${namespace === undefined ? name : `${namespace}/${name}`}`;
}

/** Undefined if the server does not serve Applications. */
export async function applicationResource(
  query: ApplicationQuery,
  { cluster }: SourceScope,
  signal: AbortSignal,
): Promise<Resource | undefined> {
  const lookup = await cluster.discovery.findKind("argoproj.io/v1alpha1", "Application", signal);
  if (lookup.state === "served") return lookup.resource;
  if (lookup.reason === "unsupported-kind") return undefined;
  throw errorAt({ origin: originOf(query) }, `cannot find Argo CD's kind Application: ${lookup.message}`);
}

/** Those that fit, in order. One that was listed and could not be read is among them. */
export async function findApplications(
  resource: Resource,
  query: ApplicationQuery,
  { cluster }: SourceScope,
  signal: AbortSignal,
): Promise<FoundApplication[]> {
  const { name, namespace } = query;
  if (name !== undefined && namespace !== undefined) {
    const observation = await observeOne(cluster.observer, { resource, namespace, name }, signal);
    return observation.state === "gone" ? [] : [{ namespace, name, observation }];
  }
  const list = await cluster.lister.list({ resource, namespace }, signal);
  if (list.state !== "listed") throw errorAt({ origin: originOf(query) }, `cannot list Applications: ${list.message}`);
  const addresses = list.objects
    .filter(({ metadata }) => name === undefined || metadata.name === name)
    .map(({ metadata }) => ({ resource, namespace: metadata.namespace ?? "", name: metadata.name }));
  const found: FoundApplication[] = [];
  await cluster.observer.observe(
    addresses,
    (address, observation) => {
      if (observation.state !== "gone") found.push({ namespace: address.namespace, name: address.name, observation });
    },
    signal,
  );
  return found.sort((a, b) => (originOf(a) < originOf(b) ? -1 : 1));
}

/**
 * For a command that was not told where the Application is. A name is looked for in the present namespace, then in
 * Argo CD's, then everywhere. With `deployingTo`, one from elsewhere counts only if that is its destination.
 */
export async function searchApplications(
  resource: Resource,
  { name, deployingTo }: { name: string | undefined; deployingTo: string | undefined },
  scope: SourceScope,
  signal: AbortSignal,
): Promise<FoundApplication[]> {
  const everywhereFirst = name === undefined && deployingTo === undefined;
  const places = everywhereFirst
    ? [undefined, USUAL_NAMESPACE, scope.namespace]
    : [scope.namespace, USUAL_NAMESPACE, undefined];
  const failures: unknown[] = [];
  for (const namespace of new Set(places)) {
    const fits = ({ observation }: FoundApplication) =>
      deployingTo === undefined ||
      namespace === deployingTo ||
      observation.state !== "present" ||
      destinationNamespace(observation.object) === deployingTo;
    try {
      const found = (await findApplications(resource, { name, namespace }, scope, signal)).filter(fits);
      if (name !== undefined) found.forEach(applicationIn);
      if (found.length > 0) return found;
    } catch (error) {
      signal.throwIfAborted();
      failures.push(error);
    }
  }
  if (failures.length > 0) throw failures[0];
  return [];
}

export function applicationIn(found: FoundApplication): KubeObject {
  const { observation } = found;
  if (observation.state === "present") return observation.object;
  if (observation.state === "gone") throw new AbsentSource(`${originOf(found)}: the Application does not exist`);
  throw errorAt({ origin: originOf(found) }, `cannot be read: ${observation.message}`);
}
