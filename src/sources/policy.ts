import type { PolicySpec } from "../api/policy.ts";
import { argocdPolicySource } from "./argocd/policy.ts";
import { configMapSource } from "./config-map.ts";
import { discoverSource } from "./discover/source.ts";
import { fluxSource } from "./flux/source.ts";
import { gitSource } from "./git/source.ts";
import { helmSource } from "./helm/source.ts";
import { inlineSource } from "./inline.ts";
import { lastAppliedSource } from "./last-applied.ts";
import { secretSource } from "./secret.ts";
import { errorAt, type Source, type SourceGroup } from "./source.ts";
import type { SourceScope } from "./scope.ts";

/** The sources of a policy, in its order, for one check. */
export function policySources(
  policy: Pick<PolicySpec, "sources" | "targetNamespace">,
  scope: SourceScope,
): (Source | SourceGroup)[] {
  const { sources, targetNamespace = scope.namespace } = policy;
  scope.parsed?.beginCheck(scope.namespace);
  return sources.map((spec, index) => {
    if (spec.inline !== undefined) return inlineSource(spec.inline, index, scope.parsed);
    if (spec.configMap) return configMapSource(spec.configMap, scope);
    if (spec.secret) return secretSource(spec.secret, scope);
    if (spec.helmRelease) return helmSource({ namespace: scope.namespace, ...spec.helmRelease }, scope);
    if (spec.git) return gitSource(spec.git, scope, targetNamespace);
    if (spec.flux) return fluxSource(spec.flux, scope);
    if (spec.argocd) return argocdPolicySource(spec.argocd, scope);
    if (spec.discover) return discoverSource({ namespace: targetNamespace }, scope);
    if (spec.lastApplied) return lastAppliedSource({ ...spec.lastApplied, namespace: targetNamespace }, scope);
    return unknownSource(`sources[${index}]`);
  });
}

/** The cluster's CRD can be newer than this program. */
function unknownSource(name: string): Source {
  const cause = "this version of kubedrift does not know this type of source";
  return { type: "unknown", name, load: () => Promise.reject(errorAt({ origin: name }, cause)) };
}
