import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { blockedOn } from "../async/blocked.ts";
import { systemClock } from "../async/clock.ts";
import { WorkQueue } from "./queue.ts";

beforeEach(() => void vi.useFakeTimers({ now: 0 }));
afterEach(() => void vi.useRealTimers());

const pass = (ms) => vi.advanceTimersByTimeAsync(ms);
const taking = (ms) => new Promise((resolve) => setTimeout(() => resolve({}), ms));

function start(work = async (_key, _signal) => ({})) {
  const runs = [];
  const failed = vi.fn();
  const queue = new WorkQueue({
    clock: systemClock,
    failed,
    work(key, signal) {
      runs.push({ key, at: Date.now() });
      return work(key, signal);
    },
  });
  return { queue, failed, times: (key) => runs.filter((run) => run.key === key).map((run) => run.at) };
}

test("a key added many times while it runs runs once more, afterwards", async () => {
  const { queue, times } = start(() => taking(2000));
  for (let i = 0; i < 5; i++) queue.add("a");
  await pass(10_000);
  expect(times("a")).toEqual([0, 2000]);
});

test("failures back off from 750 ms to 15 minutes, and an add starts afresh", async () => {
  const { queue, times, failed } = start(() => Promise.reject(new Error("no")));
  queue.add("a");
  await pass(3_600_000);
  const gaps = times("a").flatMap((at, i, all) => (i ? [at - all[i - 1]] : []));
  expect(gaps.slice(0, 3)).toEqual([750, 1500, 3000]);
  expect(gaps.at(-1)).toBe(900_000);
  expect(failed).toHaveBeenCalledTimes(gaps.length + 1);
  queue.add("a");
  await pass(750);
  expect(times("a").slice(-2)).toEqual([3_600_000, 3_600_750]);
});

test("a retry comes no later than the delay that was asked for", async () => {
  const { queue, times } = start(async () => ({ retry: true, againInMs: 2000 }));
  queue.add("a");
  await pass(6500);
  expect(times("a")).toEqual([0, 750, 2250, 4250, 6250]);
});

test("a run replaces the pending delay, which may be longer than a Node timer", async () => {
  const month = 30 * 86_400_000;
  const { queue, times } = start(async () => ({ againInMs: month }));
  queue.add("a");
  await pass(1000);
  queue.add("a");
  await pass(month);
  expect(times("a")).toEqual([0, 1000, month + 1000]);
});

test("a burst of debounced adds makes one run", async () => {
  const { queue, times } = start();
  for (let i = 0; i < 20; i++) {
    queue.addDebounced("a");
    await pass(20);
  }
  await pass(10_000);
  expect(times("a")).toEqual([580]);
});

test("endless debounced adds are paced, the last is not lost, and other keys do not wait", async () => {
  const { queue, times } = start(async () => ({ againInMs: 600_000 }));
  for (let i = 0; i < 1200; i++) {
    queue.addDebounced("hot");
    await pass(100);
  }
  queue.addDebounced("calm");
  await pass(3000);
  expect(times("hot")[0]).toBe(800);
  expect(times("hot").filter((at) => at >= 60_000 && at < 120_000)).toHaveLength(20);
  expect(times("hot").at(-1)).toBeGreaterThan(119_900);
  expect(times("calm")).toEqual([120_200]);
});

test("one edit a second never waits for the pace", async () => {
  const { queue, times } = start(async () => ({ againInMs: 600_000 }));
  for (let i = 0; i < 200; i++) {
    queue.addDebounced("a");
    await pass(1000);
  }
  expect(times("a")).toEqual(Array.from({ length: 200 }, (_, i) => i * 1000 + 200));
});

test("a debounced key does not wait behind a backlog", async () => {
  const { queue, times } = start(() => taking(150));
  for (let i = 0; i < 1000; i++) queue.add(`key-${i}`);
  queue.addDebounced("key-999");
  await pass(30_000);
  expect(times("key-999")).toEqual([300]);
});

test("a debounced add during a run is answered by another", async () => {
  const { queue, times } = start(() => taking(100));
  queue.add("a");
  await pass(50);
  queue.addDebounced("a");
  await pass(1000);
  expect(times("a")).toEqual([0, 250]);
});

test("keys that hang give up their workers", async () => {
  const { queue, times } = start((key) => (key === "quick" ? taking(1) : new Promise(() => {})));
  for (let i = 0; i < 8; i++) queue.add(`hung-${i}`);
  queue.add("quick");
  await pass(1000);
  expect(times("quick")).toEqual([500]);
});

test("runs that hang are capped, and one namespace gets half of them", async () => {
  const running = [];
  const { queue } = start((key) => new Promise((resolve) => running.push({ key, resolve })));
  const count = (prefix) => running.filter(({ key }) => key.startsWith(prefix)).length;
  for (const namespace of "abc") for (let i = 0; i < 100; i++) queue.add(`${namespace}/${i}`);
  await pass(60_000);
  expect([count("a/"), count("b/"), count("c/")]).toEqual([32, 32, 0]);
  running[0].resolve({});
  await pass(60_000);
  expect(running).toHaveLength(65);
});

test("runs that wait for a subprocess slot hold up nothing", async () => {
  const { queue, times } = start((key, signal) =>
    taking(1).then(() => (key === "a/quick" ? {} : blockedOn(new Promise(() => {}), signal))),
  );
  for (let i = 0; i < 200; i++) queue.add(`a/${i}`);
  queue.add("a/quick");
  await pass(100);
  expect(times("a/quick")).toHaveLength(1);
});

test("stop aborts the runs, starts no other and leaves no timer", async () => {
  const { queue, times, failed } = start(
    (_, signal) => new Promise((_resolve, reject) => signal.addEventListener("abort", () => reject(signal.reason))),
  );
  queue.add("a");
  queue.addDebounced("b");
  await queue.stop();
  queue.add("c");
  expect(vi.getTimerCount()).toBe(0);
  expect([times("a"), times("b"), times("c")]).toEqual([[0], [], []]);
  expect(failed).not.toHaveBeenCalled();
});
