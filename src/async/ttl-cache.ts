import type { Clock } from "./clock.ts";

/** How long an answer about rights is believed, counted from when it was asked for. */
const BELIEVED_MS = 10_000;

/** Recent answers, shared by all who ask the same. A failure is shared only with those who are waiting for it. */
export class TtlCache<T> {
  readonly #clock: Clock;
  /** Oldest first. */
  readonly #known = new Map<string, { at: number; answer: Promise<T> }>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** An answer that was asked for before `notBefore` does not count. */
  get(key: string, ask: () => Promise<T>, notBefore = -Infinity): Promise<T> {
    const now = this.#clock.now();
    // A clock that was set back must not prolong a grant.
    const isRecent = ({ at }: { at: number }) => at <= now && now - at < BELIEVED_MS;
    for (const [oldest, entry] of this.#known) {
      if (isRecent(entry)) break;
      this.#known.delete(oldest);
    }
    const known = this.#known.get(key);
    if (known && isRecent(known) && known.at >= notBefore) return known.answer;
    const entry = { at: now, answer: ask() };
    this.#known.delete(key);
    this.#known.set(key, entry);
    entry.answer.catch(() => this.#known.get(key) === entry && this.#known.delete(key));
    return entry.answer;
  }

  forget(): void {
    this.#known.clear();
  }
}
