import { randomUUID } from "node:crypto";
import type { Logger } from "pino";
import type { BuiltIn } from "../api/generated-types.ts";
import { GROUP } from "../api/names.ts";
import type { KubeObject } from "../api/object.ts";
import { toRfc3339 } from "../api/time.ts";
import { FairLimit } from "../async/fair-limit.ts";
import { createObject } from "../kube/objects.ts";
import type { Resource } from "../kube/resource.ts";
import type { Transport } from "../kube/transport.ts";
import { cutText } from "../render/lines.ts";
import type { Clock } from "../async/clock.ts";
import { type Rate, TokenBucket } from "../async/token-bucket.ts";
import { safeMessage } from "./log.ts";
import { keyOf } from "./store.ts";

const EVENTS: Resource = { apiVersion: "v1", kind: "Event", plural: "events", namespaced: true };
const RATE_PER_OBJECT: Rate = { burst: 100, refillMs: 5000 };
const MAX_WAITING = 1000;
const QUIET_LOG_MS = 60_000;

type Event = BuiltIn<"CoreV1Event">;

export interface EventInput {
  type: "Normal" | "Warning";
  /** One CamelCase word. */
  reason: string;
  /** Already masked. More people can read Events than reports, so it has no declared or live value at all. */
  message: string;
}

/** Sends Events one at a time, in the background. One that is over a limit, or is refused, is dropped. */
export class EventRecorder {
  readonly #transport: Transport;
  readonly #clock: Clock;
  readonly #log: Logger;
  readonly #signal: AbortSignal;
  readonly #reporter: string;
  readonly #buckets = new Map<string, TokenBucket>();
  readonly #sending = new FairLimit(1);
  #waiting = 0;
  #warnedAt = -Infinity;

  constructor(transport: Transport, clock: Clock, log: Logger, signal: AbortSignal, reporter = "operator") {
    this.#reporter = `${GROUP}/${reporter}`;
    this.#transport = transport;
    this.#clock = clock;
    this.#log = log;
    this.#signal = signal;
  }

  /** Returns at once, and never throws. */
  record(about: KubeObject, input: EventInput): void {
    const now = this.#clock.now();
    for (const [key, bucket] of this.#buckets) if (bucket.isFull(now)) this.#buckets.delete(key);
    const bucket = this.#buckets.get(keyOf(about)) ?? new TokenBucket(RATE_PER_OBJECT);
    if (bucket.waitMs(now) > 0 || this.#waiting >= MAX_WAITING) return this.#dropped("there are too many");
    bucket.take(now);
    this.#buckets.set(keyOf(about), bucket);
    this.#waiting++;
    const event: Event = { ...eventOf(about, input, toRfc3339(now)), reportingComponent: this.#reporter };
    void this.#sending.run(this, () => this.#send(event));
  }

  async #send(event: Event): Promise<void> {
    try {
      if (!this.#signal.aborted) await createObject(this.#transport, EVENTS, event, this.#signal);
    } catch (error) {
      if (!this.#signal.aborted) this.#dropped(safeMessage(error));
    } finally {
      this.#waiting--;
    }
  }

  #dropped(cause: string): void {
    if (this.#clock.now() - this.#warnedAt < QUIET_LOG_MS) return;
    this.#warnedAt = this.#clock.now();
    this.#log.warn(`Events are being dropped: ${cause}`);
  }
}

function eventOf({ apiVersion, kind, metadata }: KubeObject, { type, reason, message }: EventInput, at: string): Event {
  const { name, namespace, uid } = metadata;
  return {
    apiVersion: "v1",
    kind: "Event",
    // Kubernetes keeps the Events of a cluster-scoped object in default.
    metadata: {
      name: `${name.slice(0, 200).replace(/[.-]+$/, "")}.${randomUUID()}`,
      namespace: namespace ?? "default",
    },
    involvedObject: { apiVersion, kind, namespace, name, uid },
    type,
    reason,
    message: cutText(message),
    source: { component: "kubedrift" },
    firstTimestamp: at,
    lastTimestamp: at,
    count: 1,
  };
}
