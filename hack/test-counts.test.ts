import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { output, run } from "./cluster/process.ts";

test("each way to skip a test is counted, and a file that does not load is a failure", async () => {
  const root = mkdtempSync(join(tmpdir(), "counts-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  writeFileSync(join(root, "broken.test.js"), "throw new Error('broken');");
  writeFileSync(
    join(root, "mixed.test.js"),
    `test("passes", () => {});
    test("fails", () => expect(1).toBe(2));
    test.skipIf(true).each([1, 2])("row %s", () => {});
    test("skips itself", ({ skip }) => skip());
    describe.skipIf(true)("group", () => test("inside", () => {}));`,
  );
  const report = join(root, "report.json");
  const vitest = join(import.meta.dirname, "../node_modules/vitest/vitest.mjs");
  await run(process.execPath, [vitest, "run", "--globals", "--reporter=json", `--outputFile=${report}`], { cwd: root });

  const line = await output(process.execPath, [join(import.meta.dirname, "test-counts.mjs"), report]);
  expect(line).toBe("1 passed, 2 failed, 4 skipped\n");
});
