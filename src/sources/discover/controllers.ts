// Finds the Flux and Argo CD objects that deploy to the scope.
import type { KubeObject } from "../../api/object.ts";
import { dig, listAt, textAt } from "../../json/value.ts";
import type { Unobserved } from "../../kube/read/observation.ts";
import type { Resource } from "../../kube/resource.ts";
import { deploysHere, destinationNamespace, inventoryOf } from "../argocd/application.ts";
import { USUAL_NAMESPACE } from "../argocd/find.ts";
import { argocdDeployers } from "../argocd/source.ts";
import { releaseOf } from "../flux/helm-release.ts";
import { fluxDeployers } from "../flux/source.ts";
import type { SourceScope } from "../scope.ts";
import type { Deployer, DeployerSource } from "../source.ts";
import { isForbidden } from "./reach.ts";
import { type Search, unreadSource } from "./search.ts";
import { names } from "./tracking.ts";

interface Controller {
  type: Deployer["type"];
  sourceType: string;
  resource: string;
  /** Where its objects usually are, for tracking that names no namespace. */
  homes: string[];
  list(namespace: string | undefined, scope: SourceScope, signal: AbortSignal): Promise<DeployerSource[]>;
  /** The namespaces that it has deployed to, or is about to, as far as its object says. */
  targets(record: KubeObject): (string | undefined)[];
}

const CONTROLLERS: Controller[] = [
  {
    type: "Kustomization",
    sourceType: "flux",
    resource: "kustomizations.kustomize.toolkit.fluxcd.io",
    homes: ["flux-system"],
    list: (namespace, scope, signal) => fluxDeployers({ kind: "Kustomization", namespace }, scope, signal),
    targets: ({ metadata, spec, status }) =>
      dig(status, "inventory")
        ? listAt(status, "inventory", "entries").map((entry) => textAt(entry, "id")?.split("_")[0])
        : [textAt(spec, "targetNamespace") || metadata.namespace],
  },
  {
    type: "HelmRelease",
    sourceType: "flux",
    resource: "helmreleases.helm.toolkit.fluxcd.io",
    homes: ["flux-system"],
    list: (namespace, scope, signal) => fluxDeployers({ kind: "HelmRelease", namespace }, scope, signal),
    targets: ({ metadata, spec }) => [textAt(spec, "targetNamespace") || metadata.namespace],
  },
  {
    type: "Application",
    sourceType: "argocd",
    resource: "applications.argoproj.io",
    homes: [USUAL_NAMESPACE, "openshift-gitops"],
    list: (namespace, scope, signal) => argocdDeployers({ namespace }, scope, signal),
    targets: (record) =>
      deploysHere(record) ? [destinationNamespace(record), ...inventoryOf(record).map(({ id }) => id.namespace)] : [],
  },
];

export interface Controlled {
  sources: DeployerSource[];
  /** The Helm releases that a HelmRelease stands for. */
  releases: Deployer[];
}

export async function findControlled(search: Search): Promise<Controlled> {
  const found = await Promise.all(CONTROLLERS.map((controller) => findOf(controller, search)));
  return { sources: found.flatMap(({ sources }) => sources), releases: found.flatMap(({ releases }) => releases) };
}

async function findOf(controller: Controller, search: Search): Promise<Controlled> {
  const { scope, signal } = search;
  const tracked = search.tracked.filter(({ type }) => type === controller.type);
  const lookup = await scope.cluster.discovery.findResource(controller.resource, signal);
  const failures = new Map<string, Unobserved>();
  const listed = lookup.state === "served" ? await listAll(controller, lookup.resource, search, failures) : [];
  const records = new Map<DeployerSource, KubeObject>();
  if (lookup.state === "served" && (search.targets || controller.type === "HelmRelease")) {
    await scope.cluster.observer.observe(
      listed.map((source) => ({ ...source.deployer, resource: lookup.resource, source })),
      ({ source }, seen) => seen.state === "present" && records.set(source, seen.object),
      signal,
    );
  }
  const isWanted = (source: DeployerSource) => {
    const { targets } = search;
    if (!targets || tracked.some((each) => each.name && names(each, source.deployer))) return true;
    const record = records.get(source);
    return (record ? controller.targets(record) : [source.deployer.namespace]).some((each) => targets.has(each ?? ""));
  };
  const sources = listed.filter(isWanted);

  const causeFor = ({ namespace }: Deployer) => {
    if (lookup.state === "served") return failures.get(namespace)?.message;
    if (lookup.reason !== "unsupported-kind") return lookup.message;
    return "this cluster does not have that kind, so it runs in another cluster or was removed. Compare them with their manifests in Git";
  };
  const unread = tracked.flatMap((tracking) => {
    const cause = sources.some(({ deployer }) => names(tracking, deployer)) ? undefined : causeFor(tracking);
    return cause === undefined ? [] : [{ tracking, source: unreadSource(controller.sourceType, tracking, cause) }];
  });
  // A list that failed for another reason than rights may hide a deployer whose objects are all gone.
  const broken = [...failures.values()].find((failure) => !isForbidden(failure));
  const everyOne = { type: controller.type, namespace: "", name: "" };
  const owned = [...records].flatMap(([{ deployer }, record]) =>
    deployer.type === "HelmRelease" && !dig(record, "spec", "kubeConfig") ? releaseOf(record) : [],
  );
  return {
    sources: [
      ...sources,
      ...unread.map(({ source }) => source),
      ...(broken && unread.length === 0 ? [unreadSource(controller.sourceType, everyOne, broken.message)] : []),
    ],
    releases: [
      ...owned.map((release) => ({ type: "Helm" as const, ...release })),
      ...unread.flatMap(({ tracking }) => tracking.release ?? []),
    ],
  };
}

/** Across the cluster, or else where the reader is likely to find them. `failures` are by namespace; empty for all. */
async function listAll(
  controller: Controller,
  resource: Resource,
  { scope, signal, recordsIn, targets, tracked }: Search,
  failures: Map<string, Unobserved>,
): Promise<DeployerSource[]> {
  const list = async (namespace: string | undefined) => {
    // The lister makes each list once, so the controller's own gets the same answer.
    const listed = await scope.cluster.lister.list({ resource, namespace }, signal);
    if (listed.state === "listed") return controller.list(namespace, scope, signal);
    failures.set(namespace ?? "", listed);
    return [];
  };
  const listed = await list(recordsIn);
  if (failures.size === 0 || recordsIn !== undefined) return listed;
  const named = tracked.flatMap(({ type, namespace }) => (type === controller.type && namespace) || []);
  return (await Promise.all([...new Set([...(targets ?? []), ...named, ...controller.homes])].map(list))).flat();
}
