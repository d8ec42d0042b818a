import { describeObject, type KubeObject } from "../api/object.ts";
import type { PolicySpec } from "../api/policy.ts";
import { type Observer, observeOne } from "../kube/read/observation.ts";
import type { Address } from "../kube/resource.ts";
import type { ClusterView } from "../kube/read/view.ts";
import type { AddressRule } from "../net/address-rule.ts";
import type { ArgoCdServer } from "./argocd/server.ts";
import type { ParsedSources } from "./parsed.ts";
import { errorAt } from "./source.ts";

/** All that a policy's sources can reach. Reading through it lets the operator's watches see a source change. */
export interface SourceScope {
  /** The policy's own. */
  namespace: string;
  /** For the ConfigMaps and Secrets that the policy names, which are in `namespace` and nowhere else. */
  observer: Observer;
  /** The cluster that is checked, as far as the policy may see it. */
  cluster: ClusterView;
  /** Set where `cluster` is another than the one that holds the policy: that one, and the policy's `spec.cluster`. */
  home?: { cluster: ClusterView; binding: PolicySpec["cluster"] } | undefined;
  addresses: AddressRule;
  /** Kept from one check of a policy to the next. */
  parsed?: ParsedSources;
  /** Where Applications get their manifests. Default: from the cluster alone. */
  argocd?: ArgoCdServer | undefined;
}

/** An object that a source cannot do without. */
export async function requireObject(
  observer: Observer,
  address: Address,
  origin: string,
  signal: AbortSignal,
): Promise<KubeObject> {
  const answer = await observeOne(observer, address, signal);
  if (answer.state === "present") return answer.object;
  if (answer.state === "unobserved") throw errorAt({ origin }, `cannot be read: ${answer.message}`);
  throw errorAt({ origin }, `${describeObject({ ...address, kind: address.resource.kind })} does not exist`);
}
