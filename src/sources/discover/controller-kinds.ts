// The kinds of object by which a controller deploys others.
import type { KubeObject } from "../../api/object.ts";
import { dig, listAt, textAt } from "../../json/value.ts";
import { deploysHere, destinationNamespace, inventoryOf } from "../argocd/application.ts";
import { USUAL_NAMESPACE } from "../argocd/find.ts";
import { argocdDeployers, argocdSource } from "../argocd/source.ts";
import { releaseOf } from "../flux/helm-release.ts";
import { fluxDeployers, fluxSource } from "../flux/source.ts";
import type { SourceScope } from "../scope.ts";
import type { Deployer, DeployerSource, Source, SourceGroup } from "../source.ts";

export interface Controller {
  type: Deployer["type"];
  sourceType: string;
  resource: string;
  /** Where its objects usually are, for tracking that names no namespace. */
  homes: string[];
  list(namespace: string | undefined, scope: SourceScope, signal: AbortSignal): Promise<DeployerSource[]>;
  named(ref: { namespace: string; name: string }, scope: SourceScope): Source | SourceGroup;
  /** The namespaces that it has deployed to, or is about to, as far as its object says. */
  targets(record: KubeObject): (string | undefined)[];
}

export const CONTROLLERS: Controller[] = [
  {
    type: "Kustomization",
    sourceType: "flux",
    resource: "kustomizations.kustomize.toolkit.fluxcd.io",
    homes: ["flux-system"],
    list: (namespace, scope, signal) => fluxDeployers({ kind: "Kustomization", namespace }, scope, signal),
    named: (ref, scope) => fluxSource({ kind: "Kustomization", ...ref }, scope),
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
    named: (ref, scope) => fluxSource({ kind: "HelmRelease", ...ref }, scope),
    targets: (record) => [
      textAt(record.spec, "targetNamespace") || record.metadata.namespace,
      releaseOf(record).namespace,
    ],
  },
  {
    type: "Application",
    sourceType: "argocd",
    resource: "applications.argoproj.io",
    homes: [USUAL_NAMESPACE, "openshift-gitops"],
    list: (namespace, scope, signal) => argocdDeployers({ namespace }, scope, signal),
    named: argocdSource,
    targets: (record) =>
      deploysHere(record) ? [destinationNamespace(record), ...inventoryOf(record).map(({ id }) => id.namespace)] : [],
  },
];
