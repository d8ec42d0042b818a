import { AbortScope } from "../async/abort.ts";
import { KubeError } from "../kube/errors.ts";

/** One continuous period as the leader. Once over, it never resumes: another may have led in between. */
export class Term {
  readonly #scope: AbortScope;
  /** By the monotonic clock. */
  #until = 0;
  readonly signal: AbortSignal;

  constructor(until: number, parent: AbortSignal) {
    this.#scope = new AbortScope(parent);
    this.signal = this.#scope.signal;
    this.#endAt(until);
  }

  /** It reads the clock, because a process that was paused or busy can get here before its overdue timer fires. */
  holds(): boolean {
    if (performance.now() >= this.#until) this.#scope.abort(lapsed());
    return !this.signal.aborted;
  }

  throwIfOver(): void {
    if (!this.holds()) throw this.signal.reason;
  }

  extend(until: number): void {
    if (this.holds()) this.#endAt(until);
  }

  end(why: string): void {
    this.#scope.abort(new KubeError("closed", why));
    this.#scope.end();
  }

  #endAt(until: number): void {
    this.#until = until;
    this.#scope.abortAfter(Math.max(1, until - performance.now()), lapsed);
  }
}

function lapsed(): KubeError {
  return new KubeError("closed", "the Lease was not renewed in time");
}
