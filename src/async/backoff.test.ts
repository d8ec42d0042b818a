import { expect, test } from "vitest";
import { backoffMs } from "./backoff.ts";

test("the wait doubles with each failure, up to its maximum", () => {
  const waits = [1, 2, 3, 4, 5, 5000].map((failures) => backoffMs({ firstMs: 100, maxMs: 1000 }, failures));
  expect(waits).toEqual([100, 200, 400, 800, 1000, 1000]);
});
