import { setTimeout as sleep } from "node:timers/promises";
import type { KubeObject } from "../api/object.ts";
import { AbortScope } from "../async/abort.ts";
import { keyOf } from "../kube/informer/informer.ts";
import { failedWith } from "../kube/errors.ts";
import type { Selection } from "../kube/objects.ts";
import { type EventHandler, reflect } from "../kube/informer/reflector.ts";
import type { Access } from "../stored/own-kinds.ts";
import { Problem, readProblem } from "./problem.ts";

/** How long a list without a watch, or a failure, is answer enough. */
export const FRESH_MS = 1500;
/** How long a request waits for a failed feed's next attempt, before it gets the failure. */
const PATIENCE_MS = 2000;
/** Each attempt may run a credential plugin, and that may open a browser. */
const LOGIN_REST_MS = 15_000;
/** A report can have half a megabyte. */
const PAGE_SIZE = 100;

export interface CachedList<T> {
  /** By `NAMESPACE/NAME`. */
  items: ReadonlyMap<string, T>;
  /** False when the user may list but not watch. */
  watched: boolean;
}

/**
 * What `keep` leaves of the selected objects, kept current by a watch. Once that is lost or refused, the next read lists
 * again: so nothing old passes for current, a changed right shows, and nothing is retried while nobody is looking.
 */
export class ListCache<T> {
  readonly #access: Access;
  readonly #selection: Selection;
  readonly #keep: (object: KubeObject) => T;
  #outcome: CachedList<T> | Problem = new Problem("internal", "nothing has been read yet");
  #settledAt: number | undefined;
  #watch: AbortScope | undefined;
  #attempt: Promise<void> | undefined;

  constructor(access: Access, selection: Selection, keep: (object: KubeObject) => T) {
    this.#access = access;
    this.#selection = selection;
    this.#keep = keep;
  }

  /** Rejects with a `Problem`. A refusal is believed for `refusalMs`. */
  async read(refusalMs = FRESH_MS): Promise<CachedList<T>> {
    const failure = this.#settledAt !== undefined && this.#outcome instanceof Problem ? this.#outcome : undefined;
    const age = performance.now() - (this.#settledAt ?? -Infinity);
    if (!this.#watch && age >= restAfter(failure, refusalMs)) this.#attempt ??= this.#begin();
    if (this.#attempt) {
      await (failure ? Promise.race([this.#attempt, sleep(PATIENCE_MS, undefined, { ref: false })]) : this.#attempt);
    }
    if (this.#outcome instanceof Problem) throw this.#outcome;
    return this.#outcome;
  }

  /** Reads under way still get their answer. */
  async close(): Promise<void> {
    await this.#attempt;
    this.#watch?.abort(undefined);
  }

  async #begin(): Promise<void> {
    const scope = new AbortScope(this.#access.signal);
    await new Promise<void>((settled) => {
      const mirror = this.#mirror(scope, settled);
      void reflect(this.#access.transport, this.#selection, mirror, scope.signal, { pageSize: PAGE_SIZE }).then(() => {
        scope.end();
        settled();
      });
    });
    this.#attempt = undefined;
  }

  #mirror(scope: AbortScope, settled: () => void): EventHandler {
    const items = new Map<string, T>();
    const put = (object: KubeObject) => void items.set(keyOf(object.metadata), this.#keep(object));
    let listed = false;
    return {
      listing: () => ({ add: put, complete: () => (listed = true) }),
      changed: put,
      deleted: ({ metadata }) => items.delete(keyOf(metadata)),
      watching: () => {
        this.#watch = scope;
        this.#outcome = { items, watched: true };
        this.#settledAt = -Infinity;
        settled();
      },
      lost: (error) => {
        const onlyListed = listed && !this.#watch && failedWith(error, "forbidden");
        this.#outcome = onlyListed ? { items, watched: false } : readProblem(error, this.#selection.resource);
        // A watch can end for no lasting reason, so the next read tries at once.
        if (!this.#watch) this.#settledAt = performance.now();
        this.#watch = undefined;
        scope.abort(error);
        settled();
      },
    };
  }
}

function restAfter(failure: Problem | undefined, refusalMs: number): number {
  if (failure?.reason === "unauthorized") return LOGIN_REST_MS;
  return failure?.reason === "forbidden" ? refusalMs : FRESH_MS;
}
