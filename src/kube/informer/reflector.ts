import type { KubeObject } from "../../api/object.ts";
import { backoffMs } from "../../async/backoff.ts";
import { AbortScope } from "../../async/abort.ts";
import { sleepUnlessAborted } from "../../async/sleep.ts";
import { failedWith, KubeError } from "../errors.ts";
import { listPages, type Selection } from "../objects.ts";
import type { Transport } from "../transport.ts";
import { Verifier } from "./verifier.ts";
import { watchObjects } from "./watch.ts";

/** One list as its pages arrive. A list that fails halfway is never completed. */
export interface Listing {
  add(object: KubeObject): void;
  complete(resourceVersion: string): void;
}

/** Receives a reflector's lists and events. Its data is current only from `watching` until `lost`. */
export interface EventHandler {
  listing(): Listing;
  changed(object: KubeObject): void;
  deleted(object: KubeObject): void;
  watching(): void;
  /** `lasting` is false while this may be no more than a reconnection. */
  lost(error: Error, lasting: boolean): void;
}

export interface ReflectorOptions {
  pageSize?: number;
  longestDelayMs?: number;
  random?: () => number;
  wait?: (ms: number, signal: AbortSignal) => Promise<void>;
}

const FIRST_DELAY_MS = 250;
/** A watch that ends sooner counts as a further failure, even if it ends without an error. */
const SHORTEST_WATCH_MS = 1000;
/** How far from its timeout a watch may end, and still have ended as planned. */
const EARLY_MS = 500;
const LATE_MS = 2000;
/** A watch that is cut sooner met a failure, not a proxy's time limit. */
const SHORTEST_PROXY_LIMIT_MS = 4000;
/** A reconnection that takes longer is a lasting loss, though it has not failed yet. */
const RECONNECTION_MS = 5000;
const LONGEST_DELAY_MS = 30_000;
/** A missing right, or a kind that cannot be watched, is seldom fixed within seconds. */
const LONGEST_DELAY_WHEN_REFUSED_MS = 600_000;
/** A server that is starting refuses for a moment. */
const PASSING_REFUSALS = 5;

/** The reflectors that are running on each transport. */
const running = new WeakMap<Transport, Set<Reflector>>();

/**
 * The life of one watch request bounds how long a silent connection passes for a quiet one. It is short while that
 * costs at most a few renewals a second.
 */
export function watchSecondsAmong(watches: number): number {
  return Math.min(60, Math.max(15, watches / 5));
}

/** The verifiers of the watches on a transport. */
export function verifiersOf(transport: Transport): Verifier[] {
  return [...(running.get(transport) ?? [])].flatMap(({ verifier }) => verifier ?? []);
}

/**
 * Lists, then watches from there, through any failure, until the signal aborts. Never rejects.
 *
 * Only a watch that ran to its planned end is resumed. After any other, etcd may have been restored, and the server
 * would accept the old resourceVersion and skip every change up to it. So the objects are listed again.
 */
export async function reflect(
  transport: Transport,
  selection: Selection,
  handler: EventHandler,
  signal: AbortSignal,
  options: ReflectorOptions = {},
): Promise<void> {
  const reflector = new Reflector(transport, selection, handler, options);
  const all = running.get(transport) ?? new Set();
  running.set(transport, all.add(reflector));
  await reflector.run(signal);
  all.delete(reflector);
}

class Reflector {
  /** Of the latest list, while its watch runs. */
  verifier: Verifier | undefined;
  readonly #transport: Transport;
  readonly #selection: Selection;
  readonly #handler: EventHandler;
  readonly #options: ReflectorOptions;
  readonly #random: () => number;
  /** After a failure, a watch is tried from here first, so that nothing is listed while watches do not work. */
  #trialVersion: string | undefined;
  #failures = 0;
  #reconnection: NodeJS.Timeout | undefined;
  #lastWatchWasCut = false;
  /** Below the limit of a proxy that cuts every watch short, each of which would cost a list. */
  #longestWatchSeconds = Infinity;

  constructor(transport: Transport, selection: Selection, handler: EventHandler, options: ReflectorOptions) {
    this.#transport = transport;
    this.#selection = selection;
    this.#handler = handler;
    this.#options = options;
    this.#random = options.random ?? Math.random;
  }

  async run(signal: AbortSignal): Promise<void> {
    const { longestDelayMs, wait = sleepUnlessAborted } = this.#options;
    let refusals = 0;
    while (!signal.aborted) {
      const error = await this.#listAndWatch(signal).catch((thrown: unknown) => thrown);
      if (signal.aborted) break;
      if (needsListAtOnce(error)) this.#trialVersion = undefined;
      this.#failures++;
      refusals = isRefusal(error) ? refusals + 1 : 0;
      this.#lost(error instanceof Error ? error : new Error(String(error)));
      const longest = longestDelayMs ?? longestDelayAfter(refusals);
      await wait(delayAfter(error, this.#failures, longest, this.#random), signal);
    }
    clearTimeout(this.#reconnection);
  }

  async #listAndWatch(signal: AbortSignal): Promise<never> {
    if (this.#trialVersion !== undefined) await this.#tryWatch(this.#trialVersion, signal);
    this.#trialVersion = undefined;
    const scope = new AbortScope(signal);
    const paged = { ...this.#selection, limit: this.#options.pageSize };
    const verifier = (this.verifier = new Verifier(this.#transport, paged, scope, this.#random));
    try {
      verifier.resourceVersion = await this.#list(paged, verifier, signal);
      verifier.schedule();
      for (;;) await this.#watch(verifier, scope.signal);
    } finally {
      this.#trialVersion = verifier.resourceVersion || undefined;
      this.verifier = undefined;
      verifier.stop();
      scope.abort(undefined);
      scope.end();
    }
  }

  /** A function of its own, because the caller's variables stay in memory for as long as the watch runs. */
  async #list(selection: Selection, verifier: Verifier, signal: AbortSignal): Promise<string> {
    const listing = this.#handler.listing();
    let version = "";
    for await (const page of listPages(this.#transport, selection, signal)) {
      for (const object of page.items) {
        verifier.record(object);
        listing.add(object);
      }
      version = page.resourceVersion;
    }
    listing.complete(version);
    return version;
  }

  /** Resolves once a watch has stayed open for a moment. Its events are dropped, since a list follows. */
  async #tryWatch(resourceVersion: string, signal: AbortSignal): Promise<void> {
    const scope = new AbortScope(signal);
    const stayedOpen = new Error("the watch works");
    const opened = () => scope.abortAfter(SHORTEST_WATCH_MS, () => stayedOpen);
    const request = { ...this.#selection, resourceVersion, timeoutSeconds: watchSecondsAmong(1), opened };
    try {
      for await (const _ of watchObjects(this.#transport, request, scope.signal));
      throw endedEarly();
    } catch (error) {
      if (error !== stayedOpen) throw error;
    } finally {
      scope.end();
    }
  }

  /** One watch request. It fails unless it runs to its planned end. */
  async #watch(verifier: Verifier, signal: AbortSignal): Promise<void> {
    const usual = watchSecondsAmong(running.get(this.#transport)?.size ?? 1) * (1 - this.#random() / 4);
    const timeoutSeconds = Math.ceil(Math.min(usual, this.#longestWatchSeconds));
    const sentAt = performance.now();
    let openedAt = Infinity;
    const opened = () => {
      openedAt = performance.now();
      clearTimeout(this.#reconnection);
      this.#handler.watching();
    };
    const request = { ...this.#selection, resourceVersion: verifier.resourceVersion, timeoutSeconds, opened };
    const overrunMs = () => performance.now() - sentAt - timeoutSeconds * 1000;
    try {
      for await (const event of watchObjects(this.#transport, request, signal)) {
        if (event.type !== "BOOKMARK") verifier.record(event.object, event.type === "DELETED");
        if (event.type === "DELETED") this.#handler.deleted(event.object);
        else if (event.type !== "BOOKMARK") this.#handler.changed(event.object);
        verifier.resourceVersion = event.resourceVersion;
      }
      if (overrunMs() < -EARLY_MS) throw endedEarly();
      this.#lastWatchWasCut = false;
      this.#longestWatchSeconds *= 1.001;
      // A proxy may have waited for a server that was restarting.
      if (overrunMs() > LATE_MS) void verifier.verify();
    } catch (error) {
      if (failedWith(error, "reset")) this.#noteCut(performance.now() - openedAt);
      throw error;
    } finally {
      if (performance.now() - openedAt >= SHORTEST_WATCH_MS) this.#failures = 0;
    }
  }

  #noteCut(lastedMs: number): void {
    if (lastedMs < SHORTEST_PROXY_LIMIT_MS) return;
    if (this.#lastWatchWasCut) this.#longestWatchSeconds = (lastedMs / 1000) * 0.7;
    this.#lastWatchWasCut = true;
  }

  #lost(error: Error): void {
    const lasting = this.#failures > 1 || failedWith(error, "timeout");
    clearTimeout(this.#reconnection);
    if (!lasting) this.#reconnection = setTimeout(() => this.#handler.lost(error, true), RECONNECTION_MS);
    this.#handler.lost(error, lasting);
  }
}

function endedEarly(): KubeError {
  return new KubeError("reset", "the API server, or a proxy before it, ended the watch early");
}

function delayAfter(error: unknown, failures: number, longestMs: number, random: () => number): number {
  const backoff = backoffMs({ firstMs: FIRST_DELAY_MS, maxMs: longestMs }, failures) * (1 - random() / 2);
  const asked = error instanceof KubeError ? (error.retryAfterMs ?? 0) : 0;
  return Math.max(backoff, Math.min(asked, 60_000));
}

function longestDelayAfter(refusals: number): number {
  return refusals > PASSING_REFUSALS ? LONGEST_DELAY_WHEN_REFUSED_MS : LONGEST_DELAY_MS;
}

function isRefusal(error: unknown): boolean {
  return error instanceof KubeError && (error.failure === "forbidden" || error.code === 405);
}

/** A trial watch would fail in the same way, or prove nothing. A 504 answers a resourceVersion from the future. */
function needsListAtOnce(error: unknown): boolean {
  return (
    !(error instanceof KubeError) ||
    error.code === 504 ||
    failedWith(error, "gone", "not-found", "malformed", "timeout")
  );
}
