import { expect, test } from "vitest";
import { FairLimit, mapLimited } from "./fair-limit.ts";

test("callers take turns, each in its own order, and a failure frees its place", async () => {
  const limit = new FairLimit(1);
  const [huge, small] = [{}, {}];
  const started = [];
  const run = (caller, name) => limit.run(caller, async () => Promise.reject(started.push(name)));
  await Promise.allSettled([...[1, 2, 3, 4].map((i) => run(huge, `huge ${i}`)), run(small, "small")]);
  await Promise.allSettled([run(small, "later")]);
  expect(started).toEqual(["huge 1", "huge 2", "small", "huge 3", "huge 4", "later"]);
});

test("mapLimited fills its places and no more, and keeps the order of the items", async () => {
  let [running, most] = [0, 0];
  const doubled = await mapLimited([5, 1, 4, 2, 3], 2, async (item) => {
    most = Math.max(most, ++running);
    for (let tick = 0; tick < item; tick++) await Promise.resolve();
    running--;
    return item * 2;
  });
  expect([doubled, most]).toEqual([[10, 2, 8, 4, 6], 2]);
});
