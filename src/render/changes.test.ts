import { expect, test } from "vitest";
import { changeRemarks } from "./changes.ts";
import { markdownFormatter } from "./formatter.ts";

test("a field that was only held or accepted is not shown as moving to its own value", () => {
  const attributes = [
    { name: ".spec.replicas", finding: "changed", before: 5, after: 5 },
    { name: ".spec.minReadySeconds", finding: "changed", before: 5, after: 6 },
  ];
  const drifted = [{ apiVersion: "apps/v1", kind: "Deployment", name: "web", attributes }];
  const [moved] = changeRemarks({ newlyObserved: [], disappeared: [], drifted, unchanged: 0 }, markdownFormatter);
  expect(moved.details).toEqual([
    "`.spec.replicas`: `5`, now in another category",
    "`.spec.minReadySeconds`: `5` → `6`",
  ]);
});

test.each([
  [{ value: "debug", name: "LOG_LEVEL" }, "{name: LOG_LEVEL, value: debug}"],
  [{ name: "DB_PASSWORD", value: "[REDACTED]" }, "{name: DB_PASSWORD, value: [REDACTED]}"],
  [["a, b", "1", 1, "x\u001b\n"], '["a, b", "1", 1, "x\\u001b\\n"]'],
  [{ name: "NOTE", value: "x".repeat(64) }, "(long; see -o yaml)"],
])("the added value %j reads %s", (after, text) => {
  const drifted = [
    { apiVersion: "v1", kind: "Pod", name: "web", attributes: [{ name: ".a", finding: "appeared", after }] },
  ];
  const [moved] = changeRemarks({ newlyObserved: [], disappeared: [], drifted, unchanged: 0 }, markdownFormatter);
  expect(moved.details).toEqual([`\`.a\`: no finding → \`${text}\``]);
});
