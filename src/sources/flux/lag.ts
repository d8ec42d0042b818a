import { lastFluxApply } from "../../api/flux-status.ts";
import type { KubeObject } from "../../api/object.ts";
import { textAt } from "../../json/value.ts";
import { isSuspended } from "./objects.ts";

/**
 * Why the cluster need not match the artifact at `revision` yet. Flux serves only the newest artifact, so what it
 * applied before that cannot be rendered.
 */
export function lagOf(kustomization: KubeObject, revision: string): string | undefined {
  const applied = lastFluxApply(kustomization);
  const attempted = textAt(kustomization, "status", "lastAttemptedRevision") || revision;
  if (applied.revision && applied.revision !== revision) {
    return `Flux last applied ${applied.revision}, and the source is ahead at ${revision}`;
  }
  if (attempted !== revision) return `Flux last tried to apply ${attempted}, and the source is now at ${revision}`;
  // Suspending is a change of the spec too, which Flux never records on a Kustomization that is not ready.
  const generation = (kustomization.metadata.generation ?? 0) - (isSuspended(kustomization) ? 1 : 0);
  const isBehind = applied.generation > 0 && applied.generation < generation;
  return isBehind ? "Flux has not yet applied the latest change to the spec" : undefined;
}
