import type { KubeObject } from "../../api/object.ts";
import { containsHashedValue } from "../../kube/informer/secret-hashes.ts";
import { equal } from "../../json/value.ts";
import { KubeError } from "../../kube/errors.ts";
import type { Transport } from "../../kube/transport.ts";
import { fenced } from "../../runtime/fence.ts";
import { keyOf, type Store } from "../../engine/store.ts";

/** Whether `latest` is the same policy with the same spec. A change of mode or of `suspend` is a new generation. */
export function isUnchanged(policy: KubeObject, latest: KubeObject | undefined): boolean {
  if (!latest) return false;
  const { uid, generation, deletionTimestamp } = latest.metadata;
  return (
    uid === policy.metadata.uid &&
    generation === policy.metadata.generation &&
    !deletionTimestamp &&
    equal(latest.spec, policy.spec)
  );
}

/** The only way from Enforce to the cluster: it creates and patches, as the account, while the policy is unchanged. */
export function writerFor(
  transport: Transport,
  policies: Pick<Store, "get">,
  policy: KubeObject,
  account: string,
): Transport {
  const as = `system:serviceaccount:${policy.metadata.namespace}:${account}`;
  const guarded = fenced(transport, ({ method, body = null }) => {
    if (method !== "POST" && method !== "PATCH") throw new KubeError("config", `Enforce sends no ${method}`);
    if (containsHashedValue(body))
      throw new KubeError("config", "the operator holds only a digest of this Secret's values");
    if (!isUnchanged(policy, policies.get(keyOf(policy)))) throw new KubeError("closed", "the policy has changed");
  });
  return {
    ...guarded,
    request: (request, signal) =>
      guarded.request((request.method ?? "GET") === "GET" ? request : { ...request, as }, signal),
  };
}
