import { expect, test } from "vitest";
import { Progress } from "./progress.ts";

test("it names each stage of a comparison, and counts a source that fails as read", async () => {
  const progress = new Progress();
  const members = [
    { load: async () => ({}) },
    { load: () => Promise.reject(new Error("bad")) },
    { load: async () => ({}) },
  ];
  const [group] = progress.ofSources([{ members: async () => members }]);
  const finding = group.members();
  expect(progress.describe()).toBe("Finding what is deployed");
  await Promise.allSettled((await finding).slice(0, 2).map((member) => member.load()));
  expect(progress.describe()).toBe("Reading sources: 2 of 3");
  await progress.ofObserver({ observe: async ([first], seen) => seen(first) }).observe([{}, {}], () => {});
  expect(progress.describe()).toBe("Comparing: 1 of 2 objects");
});
