import { onAbort } from "./abort.ts";
import { systemClock } from "./clock.ts";

/** Resolves after `ms`, or as soon as the signal aborts. To reject on abort, use `node:timers/promises`. */
export async function sleepUnlessAborted(ms: number, signal: AbortSignal): Promise<void> {
  const cleanUps: (() => void)[] = [];
  await new Promise<void>((resolve) => cleanUps.push(systemClock.after(ms, resolve), onAbort(signal, resolve)));
  for (const cleanUp of cleanUps) cleanUp();
}
