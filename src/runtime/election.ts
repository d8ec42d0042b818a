import type { Logger } from "pino";
import { onAbort, AbortScope } from "../async/abort.ts";
import { KubeError, messageOf } from "../kube/errors.ts";
import type { Transport } from "../kube/transport.ts";
import { systemClock } from "../async/clock.ts";
import { fenced } from "./fence.ts";
import { type Claim, Lease } from "./lease.ts";
import { Term } from "./term.ts";

/** A standby waits up to this many retry periods more, so that standbys do not ask in step. */
const JITTER = 1.2;
const LONGEST_RELEASE_MS = 5000;

export interface ElectionOptions extends Claim {
  /** How long a leader goes on after sending its last successful renewal. Shorter than `durationMs`. */
  renewDeadlineMs: number;
  retryMs: number;
}

/** Runs until the signal aborts. The transport refuses writes from then on. */
export type Lead = (transport: Transport, signal: AbortSignal) => Promise<void>;

/** Leader election on a Lease, by the protocol of client-go. */
export class Election {
  readonly #transport: Transport;
  readonly #candidacy: ElectionOptions;
  readonly #lease: Lease;
  readonly #log: Pick<Logger, "info" | "warn">;
  readonly #title: string;
  #leading = false;
  #asked = false;
  #trouble: string | undefined;

  constructor(transport: Transport, candidacy: ElectionOptions, log: Pick<Logger, "info" | "warn">) {
    this.#transport = transport;
    this.#candidacy = candidacy;
    this.#lease = new Lease(transport, candidacy);
    this.#log = log;
    this.#title = `the Lease ${candidacy.namespace}/${candidacy.name}`;
  }

  /** What would keep a standby from taking over. */
  notReadyReasons(): string[] {
    if (!this.#asked) return [`waiting for ${this.#title}`];
    return this.#trouble === undefined || this.#leading ? [] : [this.#trouble];
  }

  /** Calls `lead` for each term, never for two at once, until the signal aborts or `lead` fails. */
  async run(lead: Lead, signal: AbortSignal): Promise<void> {
    let told: string | undefined;
    try {
      while (!signal.aborted) {
        const until = await this.#claim(signal);
        const { holder, isOurs } = this.#lease;
        if (until !== undefined) await this.#serve(new Term(until, signal), lead, signal);
        else if (holder && holder !== told && !isOurs) this.#log.info(`standing by: ${holder} holds ${this.#title}`);
        told = holder;
        await pause(this.#candidacy.retryMs * (1 + JITTER * Math.random()), signal);
      }
    } finally {
      await this.#release();
    }
  }

  async #serve(term: Term, lead: Lead, signal: AbortSignal): Promise<void> {
    this.#log.info(`leading: ${this.#candidacy.identity} holds ${this.#title}`);
    this.#leading = true;
    const renewing = this.#renew(term);
    try {
      await lead(
        fenced(this.#transport, () => term.throwIfOver()),
        term.signal,
      );
    } finally {
      term.end("the leader's work ended");
      this.#leading = false;
      await renewing;
    }
    if (!signal.aborted) this.#log.warn(`stopped leading: ${messageOf(term.signal.reason)}`);
  }

  async #renew(term: Term): Promise<void> {
    for (;;) {
      await pause(this.#candidacy.retryMs, term.signal);
      if (!term.holds()) return;
      const until = await this.#claim(term.signal);
      if (until !== undefined) term.extend(until);
      else if (!this.#lease.isOurs) term.end(`${this.#lease.holder ?? "nobody"} now holds ${this.#title}`);
    }
  }

  /** Until when this process may lead. That counts from the sending, which is before any standby can see the write. */
  async #claim(signal: AbortSignal): Promise<number | undefined> {
    const { renewDeadlineMs } = this.#candidacy;
    const until = performance.now() + renewDeadlineMs;
    try {
      // One request that hangs must leave time for another.
      const won = await within(renewDeadlineMs / 2, [signal], (limited) => this.#lease.claim(limited));
      this.#trouble = undefined;
      return won ? until : undefined;
    } catch (error) {
      const trouble = `cannot use ${this.#title}, and will keep trying: ${messageOf(error)}`;
      if (signal.aborted || trouble === this.#trouble) return undefined;
      this.#trouble = trouble;
      this.#log.warn(trouble);
      return undefined;
    } finally {
      this.#asked = true;
    }
  }

  async #release(): Promise<void> {
    try {
      await within(LONGEST_RELEASE_MS, [], (signal) => this.#lease.release(signal));
    } catch (error) {
      this.#log.warn(`${this.#title} was not released, so a standby waits for it to expire: ${messageOf(error)}`);
    }
  }
}

function within<T>(ms: number, parents: AbortSignal[], work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const scope = new AbortScope(...parents);
  scope.abortAfter(ms, () => new KubeError("timeout", `timed out: no answer within ${ms / 1000}s`));
  return work(scope.signal).finally(() => scope.end());
}

/** Ends early when the signal aborts. */
async function pause(ms: number, signal: AbortSignal): Promise<void> {
  const undo: (() => void)[] = [];
  await new Promise<void>((resolve) => undo.push(systemClock.after(ms, resolve), onAbort(signal, resolve)));
  for (const each of undo) each();
}
