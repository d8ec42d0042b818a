import type { Logger } from "pino";
import { type NotificationStatus, notificationsSchema, notifySchema } from "../../api/notify.ts";
import type { KubeObject } from "../../api/object.ts";
import { requestOf } from "../../api/requested-at.ts";
import { onAbort } from "../../async/abort.ts";
import type { Clock } from "../../async/clock.ts";
import type { Engine } from "../../engine/engine.ts";
import { safeMessage, stackFrames } from "../../engine/log.ts";
import { keyOf } from "../../engine/store.ts";
import { dig, member, textAt } from "../../json/value.ts";
import { getObject } from "../../kube/objects.ts";
import { CLUSTER_POLICIES, POLICIES } from "../../kube/own-kinds.ts";
import type { Transport } from "../../kube/transport.ts";
import type { Notice, NoticeReport } from "../../notify/channel.ts";
import type { PolicyMetrics } from "../metrics.ts";
import { deliveryAccess } from "./delivery.ts";
import { Outbox, type OutboxDeps } from "./outbox.ts";
import { routesOf } from "./routes.ts";

interface NotifierDeps {
  transport: Transport;
  engine: Pick<Engine, "addresses">;
  clock: Clock;
  log: Logger;
  signal: AbortSignal;
  /** Where a ClusterDriftPolicy's Secrets are. */
  homeNamespace?: string;
  enqueue(key: string): void;
  enqueueDebounced(key: string): void;
}

type Result = { state: "checked"; report: NoticeReport } | { state: "invalid" | "suspended" | "failed" };

/** Tells one policy's channels when its drift starts, changes and ends. No method waits for a delivery. */
export class Notifier {
  readonly #deps: NotifierDeps;
  readonly #key: string;
  readonly #policy: Notice["policy"];
  readonly #metrics: PolicyMetrics;
  /** Undefined until `spec.notify` is first valid. */
  #outboxes: Outbox[] | undefined;
  /** The generation and requested-at last seen. When either changes, a failed delivery is retried at once. */
  #retryToken: string;
  #disposed = false;

  constructor(deps: NotifierDeps, policy: KubeObject, metrics: PolicyMetrics) {
    const { metadata, status } = policy;
    this.#deps = deps;
    this.#key = keyOf(policy);
    this.#policy = { namespace: metadata.namespace, name: metadata.name, uid: metadata.uid ?? "" };
    this.#metrics = metrics;
    this.#retryToken = retryToken(dig(status, "observedGeneration"), textAt(status, "lastHandledReconcileAt"));
  }

  /** Queues the notices that this result calls for. */
  update(policy: KubeObject, result: Result, previousReport: NoticeReport | undefined): void {
    if (this.#disposed) return;
    this.#syncOutboxes(policy);
    const token = retryToken(policy.metadata.generation, requestOf(policy));
    for (const outbox of this.#outboxes ?? []) {
      if (token !== this.#retryToken) outbox.retryNow();
      outbox.suspend(result.state === "suspended");
      if (previousReport) outbox.remember(previousReport);
      if (result.state === "checked") outbox.update(result.report);
    }
    this.#retryToken = token;
  }

  /** The policy's `status.notifications`. */
  status(before: NotificationStatus[] | undefined): NotificationStatus[] | undefined {
    const entries = this.#outboxes?.map(({ status }) => status) ?? before;
    return entries?.length ? entries : undefined;
  }

  /** Sends the pending notices that are in this stored policy's status. */
  sendStored(policy: KubeObject): void {
    if (this.#disposed) return;
    const keys = storedStatuses(policy).flatMap(({ pending = [] }) => pending.map(({ key }) => key));
    for (const outbox of this.#outboxes ?? []) outbox.sendStored(keys);
  }

  /** Stops all deliveries. If the policy turns out to be deleted, its channels are then told that the drift is over. */
  dispose(): void {
    const { signal, log } = this.#deps;
    const outboxes = this.#outboxes ?? [];
    this.#disposed = true;
    for (const outbox of outboxes) outbox.stop();
    if (signal.aborted || outboxes.every(({ idle }) => idle)) return;
    this.#closeIfDeleted(outboxes).catch((error: unknown) => {
      if (signal.aborted) return;
      log.warn({ policy: this.#key }, `the channels were not told of the deletion: ${safeMessage(error)}`);
    });
  }

  /** For a policy that has only moved to another shard, that shard sends the notices. */
  async #closeIfDeleted(outboxes: Outbox[]): Promise<void> {
    const { transport, signal } = this.#deps;
    const { namespace, name, uid } = this.#policy;
    const resource = namespace === undefined ? CLUSTER_POLICIES : POLICIES;
    const live = await getObject(transport, { resource, namespace, name }, signal);
    if (signal.aborted || (live?.metadata.uid === uid && !live.metadata.deletionTimestamp)) return;
    for (const outbox of outboxes) {
      const stopListening = onAbort(signal, () => outbox.stop());
      outbox.close(stopListening);
    }
  }

  /** Gives each entry of `spec.notify` an outbox. While that list is invalid, the outboxes stay as they are. */
  #syncOutboxes(policy: KubeObject): void {
    const entries = notifySchema.safeParse(member(policy.spec, "notify") ?? []).data;
    if (!entries) return;
    const before = this.#outboxes;
    const outboxes = routesOf(entries, this.#policy.uid).map((route) => {
      const outbox = before?.find((each) => each.route.id === route.id);
      if (outbox) return Object.assign(outbox, { route });
      const stored = before ? undefined : storedStatuses(policy).find(({ id }) => id === route.id);
      return new Outbox(route, stored ?? {}, this.#outboxDeps());
    });
    for (const outbox of before ?? []) if (!outboxes.includes(outbox)) outbox.stop();
    this.#outboxes = outboxes;
  }

  #outboxDeps(): OutboxDeps {
    const { transport, engine, clock, log, homeNamespace = "" } = this.#deps;
    return {
      policy: this.#policy,
      clock,
      access: (signal) => deliveryAccess(transport, engine.addresses, this.#policy.namespace ?? homeNamespace, signal),
      statusChanged: (urgent) => {
        if (!this.#disposed) this.#deps[urgent ? "enqueue" : "enqueueDebounced"](this.#key);
      },
      attempted: ({ type, index }, { event }, error, thrown) => {
        const fields = { policy: this.#key, channel: type, index, event };
        if (!error) return log[event === "refresh" ? "debug" : "info"](fields, "notice delivered");
        log.warn({ ...fields, stack: stackFrames(thrown) }, `notice not delivered: ${error.message}`);
        this.#metrics.countNotificationFailure(type);
      },
    };
  }
}

function storedStatuses(policy: KubeObject): NotificationStatus[] {
  return notificationsSchema.safeParse(member(policy.status, "notifications")).data ?? [];
}

function retryToken(generation: unknown, request: string | undefined): string {
  return `${Number(generation)} ${request}`;
}
