import { expect, test } from "vitest";
import { FairLimit } from "./fair-limit.ts";

test("callers take turns, each in its own order, and a failure frees its place", async () => {
  const limit = new FairLimit(1);
  const [huge, small] = [{}, {}];
  const started = [];
  const run = (caller, name) => limit.run(caller, async () => Promise.reject(started.push(name)));
  await Promise.allSettled([...[1, 2, 3, 4].map((i) => run(huge, `huge ${i}`)), run(small, "small")]);
  await Promise.allSettled([run(small, "later")]);
  expect(started).toEqual(["huge 1", "huge 2", "small", "huge 3", "huge 4", "later"]);
});
