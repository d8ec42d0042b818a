// Thousands of requests can share one signal, and an EventTarget is slow and noisy with that many listeners.
const waiting = new WeakMap<AbortSignal, Set<() => void>>();

/** Calls `react` when the signal aborts, at once if it has. The result withdraws it. */
export function onAbort(signal: AbortSignal, react: () => void): () => void {
  if (signal.aborted) {
    react();
    return () => {};
  }
  const reactions = waiting.get(signal) ?? new Set();
  if (!waiting.has(signal)) {
    waiting.set(signal, reactions);
    signal.addEventListener("abort", () => reactions.forEach((reaction) => reaction()), { once: true });
  }
  reactions.add(react);
  return () => reactions.delete(react);
}

/** Stops waiting on abort. The work goes on, since others may share it. */
export function untilAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const withdraw = onAbort(signal, () => reject(signal.reason));
    void work.then(resolve, reject).finally(withdraw);
  });
}

/** A signal for one piece of work: it aborts with any parent or at its deadline, and leaves nothing behind once ended. */
export class AbortScope {
  readonly #controller = new AbortController();
  readonly #withdrawals: (() => void)[];
  #timer: NodeJS.Timeout | undefined;
  readonly signal = this.#controller.signal;

  constructor(...parents: AbortSignal[]) {
    this.#withdrawals = parents.map((parent) => onAbort(parent, () => this.abort(parent.reason)));
  }

  abort(reason: unknown): void {
    this.#controller.abort(reason);
  }

  /** Replaces the deadline. Zero or less is none. */
  abortAfter(ms: number, reason: () => Error): void {
    this.clearDeadline();
    if (ms > 0) this.#timer = setTimeout(() => this.abort(reason()), Math.min(ms, 2 ** 31 - 1));
  }

  clearDeadline(): void {
    clearTimeout(this.#timer);
  }

  end(): void {
    this.clearDeadline();
    for (const withdraw of this.#withdrawals) withdraw();
  }
}
