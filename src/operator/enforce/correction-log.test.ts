import { expect, test } from "vitest";
import { CorrectionLog } from "./correction-log.ts";

const finding = (name = "a") => ({
  category: "changed",
  apiVersion: "v1",
  kind: "ConfigMap",
  name,
  path: ".data.x",
  live: "x".repeat(9000),
});
const MINUTE = 60_000;

test("only corrections within the hour count toward a conflict, also once stored", () => {
  const log = new CorrectionLog();
  for (const minute of [0, 20, 40]) log.corrected(finding(), "reverted", minute * MINUTE);
  const restored = new CorrectionLog(log.stored(40 * MINUTE));
  expect([59, 61].map((minute) => restored.isConflict(finding(), minute * MINUTE))).toEqual([true, false]);
  expect(restored.stored(25 * 60 * MINUTE).corrections).toEqual([]);
});

test("the stored part is bounded, and a conflict is the last to be left out", () => {
  const log = new CorrectionLog();
  for (let index = 0; index < 1000; index++) {
    log.corrected(finding(`a${index}`), "reverted", 0);
    log.backOff(finding(`b${index}`), "failed", "forbidden", 0);
  }
  log.setUncorrected(finding("fought"), { reason: "conflict", message: "" });
  const stored = log.stored(0);
  expect(JSON.stringify(stored).length).toBeLessThan(100 * 1024);
  expect(stored.corrections.length + stored.uncorrected.length + stored.omitted).toBe(2001);
  expect(stored.uncorrected[0]).toMatchObject({ name: "fought", truncated: true });
});
