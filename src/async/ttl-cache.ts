import type { Clock } from "./clock.ts";

/** Counted from the start of the load. */
const TTL_MS = 10_000;

/** Caches results by key for a short time. A failure reaches the callers that wait for it, and is not cached. */
export class TtlCache<T> {
  readonly #clock: Clock;
  /** Oldest first. */
  readonly #entries = new Map<string, { at: number; result: Promise<T> }>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** A result whose load began before `notBefore` is loaded again. */
  get(key: string, load: () => Promise<T>, notBefore = -Infinity): Promise<T> {
    const now = this.#clock.now();
    // A clock that was set back must not keep an entry for longer.
    const isRecent = ({ at }: { at: number }) => at <= now && now - at < TTL_MS;
    for (const [oldest, entry] of this.#entries) {
      if (isRecent(entry)) break;
      this.#entries.delete(oldest);
    }
    const known = this.#entries.get(key);
    if (known && isRecent(known) && known.at >= notBefore) return known.result;
    const entry = { at: now, result: load() };
    this.#entries.delete(key);
    this.#entries.set(key, entry);
    entry.result.catch(() => this.#entries.get(key) === entry && this.#entries.delete(key));
    return entry.result;
  }

  forget(): void {
    this.#entries.clear();
  }
}
