// Declarations from Argo CD's API: the manifests of the revision that is deployed.
import { type KubeObject, objectKey } from "../../api/object.ts";
import { canonicalJson } from "../../json/text.ts";
import { dig, equal, listAt, textAt } from "../../json/value.ts";
import { kindKey } from "../../kube/read/list-kinds.ts";
import type { Unobserved } from "../../kube/read/observation.ts";
import { ParsedSources } from "../parsed.ts";
import type { SourceScope } from "../scope.ts";
import { type Declaration, errorAt } from "../source.ts";
import {
  attemptedRevisions,
  deployedRevisions,
  destinationNamespace,
  inventoryOf,
  isAhead,
  isSame,
  isSyncing,
  lastSynced,
  sourcesOf,
  syncedLocalManifests,
} from "./application.ts";
import { declaredInCluster } from "./from-cluster.ts";
import { isUncompared } from "./hooks.ts";
import type { ArgoCdServer } from "./server.ts";

const EXCLUDED: Unobserved = {
  state: "unobserved",
  reason: "filtered",
  message: "Argo CD's settings exclude its kind, so it is not synced",
};

/** Why the server cannot render what the cluster was given, if it cannot. Only the revision can be asked for. */
export function whyNotRenderable(application: KubeObject): string | undefined {
  const [deployed, attempted] = [deployedRevisions(application), attemptedRevisions(application)];
  if (isSyncing(application)) return "its objects may be at two revisions";
  if (!deployed) return "no revision is deployed";
  if (dig(application, "spec", "sourceHydrator"))
    return "the server renders a hydrator's dry source, not the synced one";
  if (syncedLocalManifests(application)) return "the last sync was of local manifests";
  if (attempted && !isSame(attempted, deployed)) return "the last sync failed or was partial, at another revision";
  const sources = sourcesOf(application.spec);
  const changed = deployed.sources.length > 0 && !equal(sources, deployed.sources);
  if (changed || sources.length !== deployed.revisions.length) return "its source was edited after the last sync";
  return isMoved(application) ? "its destination was edited after the last sync" : undefined;
}

/** History does not record the destination. After a change of namespace, the old objects await pruning. */
function isMoved(application: KubeObject): boolean {
  const destination = destinationNamespace(application);
  const compared = dig(application, "status", "sync", "comparedTo", "destination", "namespace");
  if (compared && compared !== destination) return true;
  const inventory = inventoryOf(application);
  const wanted = new Set(inventory.filter(({ status }) => status === "OutOfSync").map(({ id }) => objectKey(id)));
  return inventory.some(
    ({ id, requiresPruning }) =>
      requiresPruning && id.namespace !== destination && wanted.has(objectKey({ ...id, namespace: destination })),
  );
}

/** For an Application that `whyNotRenderable` passes. */
export async function declaredByServer(
  application: KubeObject,
  server: ArgoCdServer,
  { origin, scope }: { origin: string; scope: SourceScope },
  signal: AbortSignal,
): Promise<Declaration[]> {
  const { parsed = new ParsedSources(), addresses: rule } = scope;
  const { metadata, spec, status } = application;
  const revisions = deployedRevisions(application)?.revisions ?? [];
  const namespace = destinationNamespace(application);
  // A chart's version or a tag can be pushed again, so each sync in the history counts as a revision.
  const sync = dig(listAt(status, "history").at(-1), "id") ?? null;
  const revision = canonicalJson([metadata.uid ?? null, revisions, sync, sourcesOf(spec), namespace ?? null]);
  const request = { key: `${origin} from ${server.url}`, revision, retryErrors: true };
  const rendered = await parsed.reuse(request, signal, async (parser) => {
    const texts = await server.manifests(application, revisions, { at: { origin }, rule }, signal);
    const all: Declaration[] = [];
    for (const [index, text] of texts.entries()) {
      await parser.manifests(text, `${origin}, manifest ${index + 1}`, undefined, all);
    }
    return all.filter(({ object }) => !isUncompared(object)).map((each) => ({ ...each, namespace }));
  });

  const byKey = await lastOfEach(rendered, scope, signal);
  const inventory = inventoryOf(application).filter((entry) => entry.status !== undefined);
  if (byKey.size === 0 && !isAhead(application) && inventory.some((entry) => !entry.requiresPruning)) {
    throw errorAt({ origin }, "the server gave no manifests, though the Application lists objects");
  }
  // What an earlier revision left behind is still compared with what was applied to it.
  const leftovers = declaredInCluster(application, origin).filter(
    ({ object, optional }) => optional && !byKey.has(objectKey({ ...object, ...object.metadata })),
  );
  return [...withoutExcludedKinds([...byKey.values()], application), ...leftovers];
}

/** The server also renders the kinds in `resource.exclusions`, which Argo CD warns of, and neither lists nor syncs. */
function withoutExcludedKinds(declarations: Declaration[], application: KubeObject): Declaration[] {
  const conditions = listAt(application, "status", "conditions");
  if (!conditions.some((condition) => textAt(condition, "type") === "ExcludedResourceWarning")) return declarations;
  const listed = new Set([...inventoryOf(application).map(({ id }) => id), ...lastSynced(application)].map(kindKey));
  return declarations.map((each) => (listed.has(kindKey(each.object)) ? each : { ...each, unobserved: EXCLUDED }));
}

/** Of several manifests for one object, Argo CD applies the last. That is how one source overrides another. */
async function lastOfEach(declarations: Declaration[], { cluster }: SourceScope, signal: AbortSignal) {
  const byKey = new Map<string, Declaration>();
  const clusterScoped = new Map<string, boolean>();
  for (const declaration of declarations) {
    const { apiVersion, kind, metadata } = declaration.object;
    const type = `${apiVersion} ${kind}`;
    if (!clusterScoped.has(type)) {
      const lookup = await cluster.discovery.findKind(apiVersion, kind, signal);
      clusterScoped.set(type, lookup.state === "served" && !lookup.resource.namespaced);
    }
    const namespace = clusterScoped.get(type) ? undefined : metadata.namespace || declaration.namespace;
    byKey.set(objectKey({ apiVersion, kind, namespace, name: metadata.name }), declaration);
  }
  return byKey;
}
