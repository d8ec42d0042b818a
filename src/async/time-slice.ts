import { setImmediate as breathe } from "node:timers/promises";

const TURN_MS = 10;

/** Cuts long work on the event loop into turns, between which events, answers and other checks get theirs. */
export class TimeSlice {
  #ends = performance.now() + TURN_MS;

  get isOver(): boolean {
    return performance.now() >= this.#ends;
  }

  async yield(signal: AbortSignal): Promise<void> {
    await breathe(undefined, { signal });
    this.#ends = performance.now() + TURN_MS;
  }
}
