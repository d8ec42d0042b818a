export interface Rate {
  /** How many tokens the bucket holds. It starts full. */
  burst: number;
  /** The time in which one token comes back. */
  refillMs: number;
}

/** A rate limit. Times are in milliseconds, from the caller's clock. */
export class TokenBucket {
  readonly #rate: Rate;
  #fullAt = -Infinity;

  constructor(rate: Rate) {
    this.#rate = rate;
  }

  /** The time until a token is available; 0 if one is now. */
  waitMs(now: number): number {
    return Math.max(0, this.#fullAt - (this.#rate.burst - 1) * this.#rate.refillMs - now);
  }

  /** Always succeeds: taking more than there is makes the next wait longer. */
  take(now: number, tokens = 1): void {
    this.#fullAt = Math.max(this.#fullAt, now) + tokens * this.#rate.refillMs;
  }

  /** A full bucket is the same as a new one, so it can be dropped. */
  isFull(now: number): boolean {
    return this.#fullAt <= now;
  }
}
