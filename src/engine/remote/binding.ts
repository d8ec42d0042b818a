import type { ClusterSpec } from "../../api/policy.ts";
import type { Provenance } from "../../api/report.ts";
import { CachedReader } from "../../kube/informer/cached-reader.ts";
import type { Observer, Unobserved } from "../../kube/read/observation.ts";
import { type Bound, readBinding, unbound } from "../../kube/config/secret-kubeconfig.ts";
import type { ClusterView } from "../../kube/read/view.ts";
import type { AddressRule } from "../../net/address-rule.ts";
import type { RemoteCluster, RemoteClusters } from "./remote-clusters.ts";

/** What one check sees in place of the operator's own cluster. */
export interface RemoteView {
  /** Changes with the server or the credential. */
  identity?: string;
  cluster: ClusterView;
  /** The same, with the values of Secrets. */
  unsealed: ClusterView;
  provenance: Provenance;
  /** Ends the watches that this check did not need, and gives its warnings. */
  finish(): string[];
}

interface Look {
  /** The policy's namespace, and how the Secrets there are read. */
  namespace: string;
  observer: Observer;
  addresses: AddressRule;
  watch: boolean;
  fresh: boolean;
  catalogAgeMs: number;
}

interface Joined {
  identity: string;
  remote: RemoteCluster;
  subscription: CachedReader;
  leave(): void;
}

/** Follows one policy's `spec.cluster` from check to check. */
export class ClusterBinding {
  readonly #remotes: RemoteClusters;
  readonly #wake: () => void;
  #joined: Joined | undefined;

  constructor(remotes: RemoteClusters, wake: () => void) {
    this.#remotes = remotes;
    this.#wake = wake;
  }

  /** Undefined only when the policy is for the operator's own cluster: a broken binding never falls back to that. */
  async look(spec: ClusterSpec | undefined, look: Look, signal: AbortSignal): Promise<RemoteView | undefined> {
    const bound = await this.#read(spec ?? {}, look, signal);
    if (bound?.state !== "bound") {
      this.release();
      return bound && nowhere(bound);
    }
    const { identity, remote, subscription } = this.#join(bound);
    const { kinds, direct, provenance } = remote;
    kinds.refreshIfOlderThan(look.catalogAgeMs);
    const pass = subscription.begin(look);
    const { observer, lister } = look.watch ? pass : direct;
    const cluster = { discovery: kinds.discovery, observer, lister };
    const unsealed = look.watch ? { ...cluster, observer: pass.unsealing } : cluster;
    return { identity, cluster, unsealed, provenance, finish: () => pass.finish() };
  }

  release(): void {
    this.#joined?.subscription.release();
    this.#joined?.leave();
    this.#joined = undefined;
  }

  async #read({ context, kubeConfigSecretRef }: ClusterSpec, look: Look, signal: AbortSignal) {
    const { context: own, options } = this.#remotes.home;
    if (kubeConfigSecretRef) {
      const binding = { ...kubeConfigSecretRef, namespace: look.namespace, context };
      return readBinding(
        binding,
        look.observer,
        { addresses: look.addresses, execPlugins: options.execPlugins },
        signal,
      );
    }
    // A pod has no context, and --context chooses on purpose.
    if (context === undefined || own === undefined || own === context || options.context) return undefined;
    const contexts = `the policy is for context ${JSON.stringify(context)}, but the operator uses ${JSON.stringify(own)}`;
    return unbound(`${contexts}; set cluster.kubeConfigSecretRef, or run the operator with --context`);
  }

  #join(bound: Bound): Joined {
    if (this.#joined?.identity === bound.identity) return this.#joined;
    this.release();
    const joined = this.#remotes.join(bound);
    const subscription = new CachedReader(joined.remote.informers, joined.remote.direct, this.#wake);
    return (this.#joined = { ...joined, identity: bound.identity, subscription });
  }
}

/** A cluster in which every look fails for one cause. */
function nowhere(cause: Unobserved): RemoteView {
  const refuse = async () => cause;
  const cluster: ClusterView = {
    discovery: {
      findKind: refuse,
      findResource: refuse,
      listKinds: async () => ({ resources: [], unread: [{ apiVersion: "*", cause }] }),
      findSchemas: async () => ({ state: "unavailable", message: cause.message }),
    },
    observer: { observe: async (addresses, seen) => addresses.forEach((address) => seen(address, cause)) },
    lister: { list: refuse },
  };
  return { cluster, unsealed: cluster, provenance: { server: "none", credential: "none" }, finish: () => [] };
}
