import { once } from "node:events";
import type { Provenance } from "../api/report.ts";
import type { Reads } from "../kube/cache/subscription.ts";
import { Watches } from "../kube/cache/watches.ts";
import type { Connection } from "../kube/connect.ts";
import { ServerCatalog } from "../kube/discovery/server-catalog.ts";
import { directReads } from "../kube/view.ts";
import type { AddressRule } from "../net/address-rule.ts";
import type { Clock } from "../runtime/clock.ts";
import type { WorkQueue } from "../runtime/queue.ts";
import type { Historian } from "./history/historian.ts";
import { Kinds } from "./kinds.ts";
import { Remotes } from "./remote/remotes.ts";
import { Sight } from "./sight/sight.ts";

/** The operator's view of the cluster, which all policies share. */
export interface WatchedCluster {
  watches: Watches;
  direct: Reads;
  addresses: AddressRule;
  kinds: Kinds;
  provenance: Provenance;
  sight: Sight;
  historian: Pick<Historian, "review">;
  remotes: Remotes;
}

interface Terms extends Pick<WatchedCluster, "historian"> {
  trustedNamespaces: readonly string[];
  allowedHosts: readonly string[];
  proxyFor?: AddressRule["proxyFor"];
  /** Whether one watch may cover all namespaces. */
  clusterWide: boolean;
  clock: Clock;
  /** A CRD of this API group has come, changed or gone. */
  groupChanged: (group: string) => void;
}

/** Nothing is watched until a check reads it. */
export function watchedCluster(connection: Connection, terms: Terms, signal: AbortSignal): WatchedCluster {
  const { transport, provenance } = connection;
  const { trustedNamespaces, allowedHosts, proxyFor, clusterWide, historian, clock, groupChanged } = terms;
  const watches = new Watches(transport, { clusterWide });
  const direct = directReads(transport);
  return {
    watches,
    direct,
    provenance,
    historian,
    addresses: { allowedHosts, loopback: false, proxyFor },
    kinds: new Kinds(new ServerCatalog(transport), clock, groupChanged),
    sight: new Sight({ transport, watches, direct, clock }, trustedNamespaces, signal),
    remotes: new Remotes(connection, clock, signal),
  };
}

/** Waits for the signal. The watches end last, since a check that is still running could start another. */
export async function stopOnAbort(
  { cluster, queue, fed }: { cluster: WatchedCluster; queue: WorkQueue; fed: Promise<void> },
  signal: AbortSignal,
): Promise<void> {
  if (!signal.aborted) await once(signal, "abort");
  await Promise.all([queue.stop(), fed]);
  cluster.watches.stop();
  cluster.kinds.stop();
}
