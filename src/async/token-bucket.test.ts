import { expect, test } from "vitest";
import { TokenBucket } from "./token-bucket.ts";

test("a burst passes at once, and then one token comes back at a time", () => {
  const bucket = new TokenBucket({ burst: 3, refillMs: 100 });
  const waits = [1, 2, 3].map(() => (bucket.take(0), bucket.waitMs(0)));
  expect(waits).toEqual([0, 0, 100]);
  expect([60, 100].map((now) => bucket.waitMs(now))).toEqual([40, 0]);
  expect([299, 300].map((now) => bucket.isFull(now))).toEqual([false, true]);
});

test("idle time saves up no more than the burst, and an overdraft is waited off", () => {
  const bucket = new TokenBucket({ burst: 2, refillMs: 100 });
  bucket.take(0);
  bucket.take(10_000, 3.5);
  expect(bucket.waitMs(10_000)).toBe(250);
});
