import type { Logger } from "pino";
import { type ChannelType, type NotificationStatus, notificationsSchema, notifySchema } from "../../api/notify.ts";
import type { KubeObject } from "../../api/object.ts";
import type { PolicyStatus } from "../../api/policy.ts";
import { requestOf } from "../../api/requested-at.ts";
import { dig, member, textAt } from "../../json/value.ts";
import { getObject } from "../../kube/objects.ts";
import { POLICIES } from "../../kube/own-kinds.ts";
import type { Transport } from "../../kube/transport.ts";
import type { AddressRule } from "../../net/address-rule.ts";
import type { Notice } from "../../notify/channel.ts";
import type { Clock } from "../../async/clock.ts";
import type { Follower, Pass } from "../follower.ts";
import { stackFrames, safeMessage } from "../../engine/log.ts";
import { keyOf } from "../../engine/store.ts";
import { deliveryAccess } from "./delivery.ts";
import { Outbox, type Post } from "./outbox.ts";
import { routesOf } from "./routes.ts";

interface Surroundings {
  transport: Transport;
  addresses: AddressRule;
  clock: Clock;
  log: Logger;
  /** Asks for a pass that writes the policy's status: soon, or at once. */
  wake(key: string, urgent: boolean): void;
  failed(key: string, channel: ChannelType): void;
}

interface Followed {
  policy: Notice["policy"];
  /** A new generation or a requested check is the moment to try a failed delivery again. */
  asked: string;
  outboxes: Outbox[];
}

/** Tells each policy's channels when its drift starts, changes and ends. It lives for one term. */
export class Notifier implements Follower {
  readonly #around: Surroundings;
  readonly #signal: AbortSignal;
  readonly #followed = new Map<string, Followed>();
  /** Those of deleted policies, until they have had their last word. */
  readonly #closing = new Set<Outbox>();

  constructor(around: Surroundings, signal: AbortSignal) {
    this.#around = around;
    this.#signal = signal;
    signal.addEventListener("abort", () => {
      const open = [...this.#followed.values()].flatMap(({ outboxes }) => outboxes);
      for (const outbox of [...open, ...this.#closing]) outbox.hold();
    });
  }

  follow({ policy, result, before }: Pass): void {
    const key = keyOf(policy);
    if (this.#signal.aborted) return;
    if (this.#followed.get(key)?.policy.uid !== policy.metadata.uid) this.forget(key);
    const followed = this.#attach(policy);
    if (!followed) return;
    const asked = askedOf(policy.metadata.generation, requestOf(policy));
    for (const outbox of followed.outboxes) {
      if (asked !== followed.asked) outbox.retryNow();
      outbox.suspend(result.state === "suspended");
      if (before) outbox.recall(before);
      if (result.state === "checked") outbox.see(result.report);
    }
    followed.asked = asked;
  }

  status(policy: KubeObject, before: PolicyStatus): Partial<PolicyStatus> {
    const entries = this.#followed.get(keyOf(policy))?.outboxes.map(({ status }) => status) ?? before.notifications;
    return { notifications: entries?.length ? entries : undefined };
  }

  stored(policy: KubeObject): void {
    const outboxes = this.#followed.get(keyOf(policy))?.outboxes;
    if (!outboxes?.length || this.#signal.aborted) return;
    const keys = storedEntries(policy).flatMap(({ pending = [] }) => pending.map(({ key }) => key));
    for (const outbox of outboxes) outbox.release(keys);
  }

  forget(key: string): void {
    const followed = this.#followed.get(key);
    if (!followed) return;
    this.#followed.delete(key);
    for (const outbox of followed.outboxes) outbox.hold();
    if (followed.outboxes.every(({ idle }) => idle)) return;
    this.#closeIfDeleted(followed).catch((error: unknown) => {
      if (this.#signal.aborted) return;
      this.#around.log.warn({ policy: key }, `the channels were not told of the deletion: ${safeMessage(error)}`);
    });
  }

  /** A policy that has only left this shard is the next one's to speak for. */
  async #closeIfDeleted({ policy: { namespace, name, uid }, outboxes }: Followed): Promise<void> {
    const live = await getObject(this.#around.transport, { resource: POLICIES, namespace, name }, this.#signal);
    if (this.#signal.aborted || (live?.metadata.uid === uid && !live.metadata.deletionTimestamp)) return;
    for (const outbox of this.#closing) if (outbox.idle) this.#closing.delete(outbox);
    for (const outbox of outboxes) {
      this.#closing.add(outbox);
      outbox.close();
    }
  }

  /** Gives each entry of the spec its outbox. While `notify` itself is invalid, what there is stays as it is. */
  #attach(object: KubeObject): Followed | undefined {
    const key = keyOf(object);
    const known = this.#followed.get(key);
    const entries = notifySchema.safeParse(member(object.spec, "notify") ?? []).data;
    if (!entries) return known;
    const { namespace = "", name, uid = "" } = object.metadata;
    const policy = { namespace, name, uid };
    const outboxes = routesOf(entries, uid).map((route) => {
      const outbox = known?.outboxes.find((each) => each.route.id === route.id);
      if (outbox) return Object.assign(outbox, { route });
      const ledger = known ? undefined : storedEntries(object).find(({ id }) => id === route.id);
      return new Outbox(route, ledger ?? {}, this.#postFor(key, policy));
    });
    for (const outbox of known?.outboxes ?? []) if (!outboxes.includes(outbox)) outbox.hold();
    const handled = askedOf(dig(object.status, "observedGeneration"), textAt(object.status, "lastHandledReconcileAt"));
    const followed = { policy, asked: known?.asked ?? handled, outboxes };
    this.#followed.set(key, followed);
    return followed;
  }

  #postFor(key: string, policy: Notice["policy"]): Post {
    const { transport, addresses, clock, log } = this.#around;
    return {
      policy,
      clock,
      reach: (signal) => deliveryAccess(transport, addresses, policy.namespace, signal),
      changed: (urgent) => {
        if (this.#followed.has(key)) this.#around.wake(key, urgent);
      },
      attempted: ({ type, index }, { event }, error, thrown) => {
        const facts = { policy: key, channel: type, index, event };
        if (!error) return log[event === "refresh" ? "debug" : "info"](facts, "notice delivered");
        log.warn({ ...facts, stack: stackFrames(thrown) }, `notice not delivered: ${error.message}`);
        // A series must not outlive its policy.
        if (this.#followed.has(key)) this.#around.failed(key, type);
      },
    };
  }
}

function storedEntries(policy: KubeObject): NotificationStatus[] {
  return notificationsSchema.safeParse(member(policy.status, "notifications")).data ?? [];
}

function askedOf(generation: unknown, request: string | undefined): string {
  return `${Number(generation)} ${request}`;
}
