import type { Logger } from "pino";
import type { Registry } from "prom-client";
import type { KubeObject } from "../api/object.ts";
import { requestOf } from "../api/requested-at.ts";
import { equal } from "../json/value.ts";
import type { Connection } from "../kube/connect.ts";
import { POLICIES, REPORTS } from "../kube/own-kinds.ts";
import type { Transport } from "../kube/transport.ts";
import type { AddressRule } from "../net/address-rule.ts";
import { systemClock as clock } from "../async/clock.ts";
import { fenced } from "../runtime/fence.ts";
import { WorkQueue } from "../runtime/queue.ts";
import { DriftEvents } from "./drift-events.ts";
import { Dependencies } from "./dependencies.ts";
import { EventRecorder } from "../engine/event-recorder.ts";
import type { OwnInformers } from "../engine/own-informers.ts";
import type { Follower } from "./follower.ts";
import { Historian } from "./history/historian.ts";
import { stackFrames, safeMessage } from "../engine/log.ts";
import { PolicyMetrics } from "./metrics.ts";
import { Notifier } from "./notify/notifier.ts";
import { Reconciler } from "./reconciler.ts";
import type { Shard } from "./shard.ts";
import { ShardFilter } from "./shard-filter.ts";
import { Store } from "../engine/store.ts";
import { stopOnAbort, createEngine } from "../engine/engine.ts";

export interface ControllerOptions {
  connection: Connection;
  /** `*` is every namespace. */
  trustedNamespaces: readonly string[];
  shard: Shard;
  /** The hosts that a policy's URLs may reach although they are loopback or link-local. */
  allowedHosts: readonly string[];
  proxyFor?: AddressRule["proxyFor"];
  /** Whether a policy may correct drift, and how long a changed declaration is first left to its deployer. */
  enforce: { allowed: boolean; graceMs: number };
  log: Logger;
}

/**
 * Everything that watches or writes. Once the signal aborts, it starts no further request. Under leader election the
 * signal ends with the term, and the transport refuses writes from then on: every write must go through it.
 */
export async function runController(
  options: ControllerOptions,
  feeds: OwnInformers,
  registry: Registry,
  signal: AbortSignal,
) {
  const { connection, trustedNamespaces, allowedHosts, proxyFor, shard, log } = options;
  const { transport } = connection;
  const queue: WorkQueue = new WorkQueue({
    clock,
    async work(key, stopping) {
      if (share) await share.settle(key, stopping);
      return reconciler.reconcile(key, stopping);
    },
    failed: (key, error) => log.error({ policy: key, stack: stackFrames(error) }, safeMessage(error)),
  });
  const wake = (key: string) => queue.addDebounced(key);
  const recheck = (key: string) => reconciler.recheck(key);
  const groupChanged = (group: string) => reconciler.keysUsing(group).forEach(recheck);
  const clusterWide = shard.namespaces.length === 0;

  // What is read: kubedrift's own objects, their history, and the rest of the cluster.
  const { policies, reports, dependencies, share } = ownObjects(transport, shard, queue);
  const historian = new Historian({ transport, reports, clusterWide, clock, log, recheck }, signal);
  const terms = { trustedNamespaces, allowedHosts, proxyFor, clusterWide, clock, groupChanged };
  const cluster = createEngine(connection, terms, signal);

  // What a check leads to.
  const events = new EventRecorder(transport, clock, log, signal);
  const authority = { ...options.enforce, transport, policies, events, clock, log };
  const outlets = { transport, addresses: cluster.addresses, events, registry, log };
  const followers = [...announcers(outlets, queue, signal), historian];

  const around = { policies, reports, cluster, historian, authority, dependencies, followers, clock, log, wake };
  const reconciler: Reconciler = new Reconciler(around);
  const fed = feeds.run({ policies, reports, kinds: cluster.kinds, share }, signal);
  await stopOnAbort({ cluster, queue, fed }, signal);
}

/** The shard's policies and reports. Another's write to one puts its key on the queue. */
function ownObjects(transport: Transport, { selector }: Shard, queue: WorkQueue) {
  const wake = (key: string) => queue.addDebounced(key);
  const policies = new Store(transport, POLICIES, (key, before, after) => {
    if (!equal(askedOf(before), askedOf(after))) queue.add(key);
    else if (!equal(before?.status, after?.status)) wake(key);
  });
  const withinShare = fenced(transport, (write) => share?.throwIfForeign(write));
  const reports: Store = new Store(withinShare, REPORTS, (key) => {
    if (policies.get(key)) wake(key);
  });
  const dependencies = new Dependencies({ transport, policies, reports, wake });
  const share: ShardFilter | undefined =
    selector &&
    new ShardFilter(transport, selector, { policies, reports }, (key, report) => dependencies.notice(key, report));
  return { policies, reports, dependencies, share };
}

/** The parts of a policy whose change calls for a check at once. */
function askedOf(policy: KubeObject | undefined) {
  const { uid, generation } = policy?.metadata ?? {};
  return { uid, generation, requestedAt: requestOf(policy) };
}

interface Outlets {
  transport: Transport;
  addresses: AddressRule;
  events: EventRecorder;
  registry: Registry;
  log: Logger;
}

/** The followers that tell of a pass: Events, metrics and notifications. */
function announcers(outlets: Outlets, queue: WorkQueue, signal: AbortSignal): Follower[] {
  const { transport, addresses, events, registry, log } = outlets;
  const drift = new DriftEvents(events);
  const metrics = new PolicyMetrics(registry, { queueDepth: () => queue.depth, drifting: drift.drifting });
  const wake = (key: string, urgent: boolean) => (urgent ? queue.add(key) : queue.addDebounced(key));
  const notifier = new Notifier({ transport, addresses, clock, log, wake, failed: metrics.notificationFailed }, signal);
  // In this order: the metrics ask `drift` what a pass meant.
  return [drift, metrics, notifier];
}
