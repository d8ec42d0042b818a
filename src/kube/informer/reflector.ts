import { setTimeout as sleep } from "node:timers/promises";
import type { KubeObject } from "../../api/object.ts";
import { backoffMs } from "../../async/backoff.ts";
import { failedWith, KubeError } from "../errors.ts";
import { listPages, type Selection } from "../objects.ts";
import type { Transport } from "../transport.ts";
import { watchObjects } from "./watch.ts";

/** One list as its pages arrive. A list that fails halfway is never completed. */
export interface Listing {
  add(object: KubeObject): void;
  complete(resourceVersion: string): void;
}

/** A copy that a reflector keeps in step with the server. It is current only from `watching` until `lost`. */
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
/** A watch that ends sooner has failed, even if it ends politely. */
const SHORTEST_WATCH_MS = 1000;
/** A resumed watch first replays what was missed, or is refused as too old. Neither has an end marker. */
const CATCH_UP_MS = 250;
/** A reconnection that takes longer is a lasting loss, though it has not failed yet. */
const RECONNECTION_MS = 5000;
const LONGEST_DELAY_MS = 30_000;
/** A missing right, or a kind that cannot be watched, is seldom mended within seconds. */
const LONGEST_DELAY_WHEN_REFUSED_MS = 600_000;
/** A server that is starting refuses for a moment. */
const PASSING_REFUSALS = 5;

/** The reflectors that are running on each transport. */
const crowds = new WeakMap<Transport, number>();

/**
 * The life of one watch request bounds how long a silent connection passes for a quiet one. It is short while that
 * costs at most a few renewals a second.
 */
export function watchSecondsAmong(watches: number): number {
  return Math.min(60, Math.max(15, watches / 5));
}

/** Lists, then watches from there, through any failure, until the signal aborts. Never rejects. */
export async function reflect(
  transport: Transport,
  selection: Selection,
  mirror: EventHandler,
  signal: AbortSignal,
  options: ReflectorOptions = {},
): Promise<void> {
  const { pageSize, longestDelayMs, random = Math.random, wait = pause } = options;
  let resourceVersion: string | undefined;
  let failures = 0;
  let refusals = 0;
  let reconnection: NodeJS.Timeout | undefined;

  function watching(): void {
    clearTimeout(reconnection);
    mirror.watching();
  }

  function lost(error: Error): void {
    const lasting = failures > 1 || failedWith(error, "timeout");
    clearTimeout(reconnection);
    if (!lasting) reconnection = setTimeout(() => mirror.lost(error, true), RECONNECTION_MS);
    mirror.lost(error, lasting);
  }

  async function watch(from: string, behind: boolean): Promise<void> {
    const timers: NodeJS.Timeout[] = [];
    let steady = false;
    const opened = () => {
      if (behind) timers.push(setTimeout(watching, CATCH_UP_MS));
      else watching();
      timers.push(setTimeout(() => (steady = true), SHORTEST_WATCH_MS));
    };
    const timeoutSeconds = watchSecondsAmong(crowds.get(transport) ?? 1) * (1 - random() / 4);
    const request = { ...selection, resourceVersion: from, timeoutSeconds, opened };
    try {
      for await (const event of watchObjects(transport, request, signal)) {
        if (event.type === "DELETED") mirror.deleted(event.object);
        else if (event.type !== "BOOKMARK") mirror.changed(event.object);
        resourceVersion = event.resourceVersion;
      }
      if (!steady) throw new KubeError("reset", "the API server, or a proxy before it, ended the watch at once");
    } finally {
      for (const timer of timers) clearTimeout(timer);
      if (steady) failures = 0;
    }
  }

  crowds.set(transport, (crowds.get(transport) ?? 0) + 1);
  while (!signal.aborted) {
    try {
      const behind = resourceVersion !== undefined && failures > 0;
      resourceVersion ??= await list(transport, { ...selection, limit: pageSize }, mirror.listing(), signal);
      await watch(resourceVersion, behind);
    } catch (error) {
      if (signal.aborted) break;
      if (!canResumeAfter(error)) resourceVersion = undefined;
      failures++;
      refusals = isRefusal(error) ? refusals + 1 : 0;
      const longest = longestDelayMs ?? longestDelayAfter(refusals);
      lost(error instanceof Error ? error : new Error(String(error)));
      await wait(delayAfter(error, failures, longest, random), signal);
    }
  }
  clearTimeout(reconnection);
  crowds.set(transport, (crowds.get(transport) ?? 1) - 1);
}

async function list(
  transport: Transport,
  selection: Selection & { limit?: number },
  listing: Listing,
  signal: AbortSignal,
): Promise<string> {
  let version = "";
  for await (const page of listPages(transport, selection, signal)) {
    for (const object of page.items) listing.add(object);
    version = page.resourceVersion;
  }
  listing.complete(version);
  return version;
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

/**
 * A 504 is also the answer to a resourceVersion from the future, as after etcd is restored. After silence only a list
 * restores trust: a proxy that holds events back would accept the next watch too.
 */
function canResumeAfter(error: unknown): boolean {
  return (
    error instanceof KubeError &&
    error.code !== 504 &&
    !["gone", "not-found", "malformed", "timeout"].includes(error.failure)
  );
}

function pause(ms: number, signal: AbortSignal): Promise<void> {
  return sleep(ms, undefined, { signal }).catch(() => undefined);
}
