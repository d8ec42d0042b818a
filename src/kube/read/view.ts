import type { Discovery } from "../discovery/discovery.ts";
import { directLister, type Lister } from "./lister.ts";
import type { Observer } from "./observation.ts";
import { directObserver } from "./reader.ts";
import type { ServiceProxy } from "./service-proxy.ts";
import type { Transport } from "../transport.ts";

/** Read-only access to one cluster, for a check. */
export interface ClusterView {
  discovery: Discovery;
  observer: Observer;
  lister: Lister;
  /** Only for a cluster that this process runs outside of, and reads with its user's own credential. */
  services?: ServiceProxy;
}

/** Reads that go to the server each time. */
export function directReads(transport: Transport): Omit<ClusterView, "discovery"> {
  return { observer: directObserver(transport), lister: directLister(transport) };
}
