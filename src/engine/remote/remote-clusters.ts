import type { Provenance } from "../../api/report.ts";
import { onAbort } from "../../async/abort.ts";
import type { Reads } from "../../kube/informer/cached-reader.ts";
import { SharedInformers } from "../../kube/informer/shared-informers.ts";
import { type Connection, connectTo } from "../../kube/connect.ts";
import { ServerDiscovery } from "../../kube/discovery/server-discovery.ts";
import type { Bound } from "../../kube/config/secret-kubeconfig.ts";
import { type ServiceProxy, serviceProxy } from "../../kube/read/service-proxy.ts";
import { directReads } from "../../kube/read/view.ts";
import type { Clock } from "../../async/clock.ts";
import { DiscoveryRefresher } from "../discovery-refresher.ts";

/** Another cluster, as one credential sees it. */
export interface RemoteCluster {
  informers: SharedInformers;
  direct: Reads;
  services: ServiceProxy;
  kinds: DiscoveryRefresher;
  provenance: Provenance;
}

interface SharedRemote extends RemoteCluster {
  users: number;
  close(): void;
}

/** The connections to other clusters. Each serves the policies of one credential, and ends with the last of them. */
export class RemoteClusters {
  /** The operator's own connection, whose options apply to these too. */
  readonly home: Pick<Connection, "context" | "options">;
  readonly #clock: Clock;
  readonly #signal: AbortSignal;
  readonly #open = new Map<string, SharedRemote>();

  constructor(home: RemoteClusters["home"], clock: Clock, signal: AbortSignal) {
    this.home = home;
    this.#clock = clock;
    this.#signal = signal;
    onAbort(signal, () => this.#open.forEach((shared) => shared.close()));
  }

  join(bound: Bound): { remote: RemoteCluster; leave(): void } {
    this.#signal.throwIfAborted();
    const shared = this.#open.get(bound.identity) ?? this.#connect(bound);
    this.#open.set(bound.identity, shared);
    shared.users++;
    const leave = () => {
      if (--shared.users > 0) return;
      this.#open.delete(bound.identity);
      shared.close();
    };
    return { remote: shared, leave };
  }

  #connect({ target }: Bound): SharedRemote {
    const { execPlugins, requestTimeoutMs } = this.home.options;
    const { transport, provenance } = connectTo(target, { execPlugins, requestTimeoutMs });
    const informers = new SharedInformers(transport, { clusterWide: false });
    return {
      informers,
      direct: directReads(transport),
      services: serviceProxy(transport, { exclusive: true }),
      // Its CRDs are not watched, so discovery is refreshed only by age.
      kinds: new DiscoveryRefresher(new ServerDiscovery(transport), this.#clock, () => {}),
      provenance,
      users: 0,
      close() {
        informers.stop();
        transport.close();
      },
    };
  }
}
