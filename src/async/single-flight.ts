import { untilAborted } from "./abort.ts";

/** Answers by key. Concurrent callers share one load, which none of them can abort, and a failure is not kept. */
export class SingleFlight<T> {
  readonly #byKey = new Map<string, Promise<T>>();
  readonly #keep: boolean;

  constructor(kept: "until-forgotten" | "while-loading") {
    this.#keep = kept === "until-forgotten";
  }

  async get(key: string, load: (signal: AbortSignal) => Promise<T>, signal: AbortSignal): Promise<T> {
    signal.throwIfAborted();
    const known = this.#byKey.get(key);
    if (known) return untilAborted(known, signal);
    const answer = load(new AbortController().signal);
    const drop = () => this.#byKey.get(key) === answer && this.#byKey.delete(key);
    this.#byKey.set(key, answer);
    answer.then(this.#keep ? undefined : drop, drop);
    return untilAborted(answer, signal);
  }

  /** Forgets every key, or those that `stale` picks. */
  forget(stale: (key: string) => boolean = () => true): void {
    for (const key of this.#byKey.keys()) if (stale(key)) this.#byKey.delete(key);
  }
}
