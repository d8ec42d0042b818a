import { expect, onTestFinished, test, vi } from "vitest";
import { sleepUnlessAborted } from "./sleep.ts";

test("a sleep ends at its time or on abort, and leaves no timer", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const stop = new AbortController();
  const ended = [];
  for (const ms of [100, 5000]) void sleepUnlessAborted(ms, stop.signal).then(() => ended.push(ms));
  await vi.advanceTimersByTimeAsync(100);
  expect(ended).toEqual([100]);
  stop.abort();
  await sleepUnlessAborted(5000, stop.signal);
  expect([ended, vi.getTimerCount()]).toEqual([[100, 5000], 0]);
});
