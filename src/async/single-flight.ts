import { untilAborted } from "./abort.ts";

/** Concurrent callers of a key share one load, which none of them can abort. A failure is never cached. */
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
    const result = load(new AbortController().signal);
    const drop = () => this.#byKey.get(key) === result && this.#byKey.delete(key);
    this.#byKey.set(key, result);
    result.then(this.#keep ? undefined : drop, drop);
    return untilAborted(result, signal);
  }

  /** Forgets every key, or those that `stale` picks. */
  forget(stale: (key: string) => boolean = () => true): void {
    for (const key of this.#byKey.keys()) if (stale(key)) this.#byKey.delete(key);
  }
}
