import { once } from "node:events";
import type { Provenance } from "../api/report.ts";
import type { Reads } from "../kube/informer/cached-reader.ts";
import { SharedInformers } from "../kube/informer/shared-informers.ts";
import type { Connection } from "../kube/connect.ts";
import { ServerDiscovery } from "../kube/discovery/server-discovery.ts";
import { directReads } from "../kube/read/view.ts";
import type { AddressRule } from "../net/address-rule.ts";
import type { Clock } from "../async/clock.ts";
import type { WorkQueue } from "../runtime/queue.ts";
import { DiscoveryRefresher } from "./discovery-refresher.ts";
import { RemoteClusters } from "./remote/remote-clusters.ts";
import { Authorizer } from "./authorizer/authorizer.ts";

/** The clients and caches that the checks of all policies share. */
export interface Engine {
  informers: SharedInformers;
  direct: Reads;
  addresses: AddressRule;
  kinds: DiscoveryRefresher;
  provenance: Provenance;
  authorizer: Authorizer;
  remotes: RemoteClusters;
}

interface EngineOptions {
  trustedNamespaces: readonly string[];
  allowedHosts: readonly string[];
  proxyFor?: AddressRule["proxyFor"];
  /** Whether one watch may cover all namespaces. */
  clusterWide: boolean;
  policyCount?: () => number;
  /** Whether something reads in every namespace. */
  readsEverywhere?: () => boolean;
  clock: Clock;
  /** A CRD of this API group was added, changed or deleted. */
  groupChanged: (group: string) => void;
}

/** Nothing is watched until a check reads it. */
export function createEngine(connection: Connection, options: EngineOptions, signal: AbortSignal): Engine {
  const { transport, provenance } = connection;
  const { trustedNamespaces, allowedHosts, proxyFor, clusterWide, clock, groupChanged } = options;
  const informers = new SharedInformers(transport, {
    clusterWide,
    readerCount: options.policyCount,
    startWide: options.readsEverywhere,
  });
  const direct = directReads(transport);
  return {
    informers,
    direct,
    provenance,
    addresses: { allowedHosts, loopback: false, proxyFor },
    kinds: new DiscoveryRefresher(new ServerDiscovery(transport), clock, groupChanged),
    authorizer: new Authorizer({ transport, informers, direct, clock }, trustedNamespaces, signal),
    remotes: new RemoteClusters(connection, clock, signal),
  };
}

/** Waits for the signal. The watches end last, since a check that is still running could start another. */
export async function stopOnAbort(
  { engine, queue, informersStopped }: { engine: Engine; queue: WorkQueue; informersStopped: Promise<unknown> },
  signal: AbortSignal,
): Promise<void> {
  if (!signal.aborted) await once(signal, "abort");
  await Promise.all([queue.stop(), informersStopped]);
  engine.informers.stop();
  engine.kinds.stop();
}
