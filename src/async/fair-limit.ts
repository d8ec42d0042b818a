/** Runs a few tasks at a time. Waiting callers take turns, so one with thousands of tasks does not hold up the rest. */
export class FairLimit {
  /** In the order of their next turn. */
  readonly #waiting = new Map<object, Set<() => void>>();
  #free: number;

  constructor(places: number) {
    this.#free = places;
  }

  async run<T>(caller: object, task: () => Promise<T>): Promise<T> {
    if (this.#free > 0) this.#free--;
    else {
      const line = this.#waiting.get(caller) ?? new Set();
      this.#waiting.set(caller, line);
      await new Promise<void>((start) => line.add(start));
    }
    try {
      return await task();
    } finally {
      this.#handOver();
    }
  }

  #handOver(): void {
    const [next] = this.#waiting;
    const [start] = next?.[1] ?? [];
    if (!next || !start) {
      this.#free++;
      return;
    }
    const [caller, line] = next;
    line.delete(start);
    this.#waiting.delete(caller);
    if (line.size > 0) this.#waiting.set(caller, line);
    start();
  }
}

/** Like `Promise.all` over `items.map(task)`, with at most `places` tasks running at once. */
export function mapLimited<T, R>(items: readonly T[], places: number, task: (item: T) => Promise<R>): Promise<R[]> {
  const limit = new FairLimit(places);
  return Promise.all(items.map((item) => limit.run(items, () => task(item))));
}
