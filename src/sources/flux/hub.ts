// A Flux object with spec.kubeConfig is in one cluster, and deploys to another.
import type { KubeObject } from "../../api/object.ts";
import { textAt } from "../../json/value.ts";
import { errorAt } from "../source.ts";
import { type FluxContext, type FluxId, observeFluxObject } from "./objects.ts";

/**
 * The Flux object of that name beside a policy that observes another cluster, if it deploys to that very cluster: both
 * must take the current context of one kubeconfig.
 */
export async function findInHub(
  id: FluxId,
  context: FluxContext,
): Promise<{ object: KubeObject; context: FluxContext } | undefined> {
  const { scope } = context;
  const { kubeConfigSecretRef: secret, context: chosen } = scope.home?.binding ?? {};
  if (!scope.home || !secret || chosen !== undefined || id.namespace !== scope.namespace) return undefined;
  const inHub = { ...context, scope: { ...scope, cluster: scope.home.cluster }, target: scope };
  const answer = await observeFluxObject(id, inHub);
  if (answer.state === "unobserved" && answer.reason === "read-failed") {
    throw errorAt(context, `cannot be looked for in the policy's own cluster: ${answer.message}`);
  }
  if (answer.state !== "present") return undefined;
  const field = (name: string) => textAt(answer.object, "spec", "kubeConfig", "secretRef", name);
  const keys = field("key") ? [field("key")] : ["value", "value.yaml"];
  const isSame = field("name") === secret.name && (secret.key === undefined || keys.includes(secret.key));
  return isSame ? { object: answer.object, context: inHub } : undefined;
}
