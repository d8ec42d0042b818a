import { expect, test } from "vitest";
import { sameDuration } from "./duration.ts";

test.each([
  ["2160h", "2160h0m0s", true],
  ["1.5h", "1h30m0s", true],
  ["1m0s", "60s", true],
  ["1500us", "1.5ms", true],
  ["-90s", "-1m30s", true],
  ["90s", "-1m30s", false],
  ["1h", "1h0m1s", false],
  ["60m", "1h", false],
  ["1d", "24h0m0s", false],
  ["5s later", "5s", false],
  ["", "0s", false],
])("%s and %s: %s", (a, b, same) => {
  expect(sameDuration(a, b)).toBe(same);
});
