import { setImmediate } from "node:timers";
import { FairLimit } from "./fair-limit.ts";

const SLICE_MS = 10;

/** One task resumes in each iteration of the event loop. Tasks that share a signal share one place in the rotation. */
const resuming = new FairLimit(1);
/** Unset until some task asks in this iteration of the event loop. */
let endsAt: number | undefined;

function startSlice(): number {
  const end = performance.now() + SLICE_MS;
  endsAt = end;
  setImmediate(() => {
    if (endsAt === end) endsAt = undefined;
  });
  return end;
}

/**
 * Lets timers and I/O run during long work. All tasks of the process share one slice: with a slice each, a hundred
 * tasks would block the event loop for a hundred slices.
 */
export class TimeSlice {
  get isOver(): boolean {
    return performance.now() >= (endsAt ?? startSlice());
  }

  async yield(signal: AbortSignal): Promise<void> {
    await resuming.run(signal, () => new Promise((resume) => setImmediate(resume)));
    signal.throwIfAborted();
    startSlice();
  }
}

export async function runInSlices<T>(steps: Generator<void, T>, signal: AbortSignal): Promise<T> {
  const slice = new TimeSlice();
  for (;;) {
    if (slice.isOver) await slice.yield(signal);
    const step = steps.next();
    if (step.done) return step.value;
  }
}
