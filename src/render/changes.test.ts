import { expect, test } from "vitest";
import { changeRemarks } from "./changes.ts";
import { markdownFormatter } from "./formatter.ts";

test("a field that was only held or accepted is not shown as changing to its own value", () => {
  const attributes = [
    { name: ".spec.replicas", finding: "changed", before: 5, after: 5 },
    { name: ".spec.minReadySeconds", finding: "changed", before: 5, after: 6 },
  ];
  const drifted = [{ apiVersion: "apps/v1", kind: "Deployment", name: "web", attributes }];
  const [changed] = changeRemarks({ newlyObserved: [], disappeared: [], drifted, unchanged: 0 }, markdownFormatter);
  expect(changed.details).toEqual([
    "`.spec.replicas`: `5`, its category changed",
    "`.spec.minReadySeconds`: `5` → `6`",
  ]);
});

test.each([
  ["changed", "held", "was drift, now held"],
  ["accepted", "undeclared", "was accepted, now drift"],
  ["changed", "undeclared", "was changed, now undeclared"],
  [undefined, "held", "now held"],
  [undefined, "changed", "now drift (changed)"],
])("a finding that went from %s to %s reads: %s", (was, now, text) => {
  const id = { apiVersion: "apps/v1", kind: "Deployment", namespace: "shop", name: "web" };
  const path = ".spec.replicas";
  const drifted = [{ ...id, attributes: [{ name: path, finding: "changed", before: 5, after: 5 }] }];
  const findings = {
    earlier: was && [{ ...id, path, category: was }],
    later: [
      { ...id, name: "other", path, category: "absent" },
      { ...id, path, category: now },
    ],
  };
  const changes = { newlyObserved: [], disappeared: [], drifted, unchanged: 0 };
  expect(changeRemarks(changes, markdownFormatter, findings)[0]).toEqual({
    text: "changed: `Deployment shop/web`",
    details: [`\`.spec.replicas\`: \`5\`, ${text}`],
  });
});

test.each([
  [{ value: "debug", name: "LOG_LEVEL" }, "{name: LOG_LEVEL, value: debug}"],
  [{ name: "DB_PASSWORD", value: "[REDACTED]" }, "{name: DB_PASSWORD, value: [REDACTED]}"],
  [["a, b", "1", 1, "x\u001b\n"], '["a, b", "1", 1, "x\\u001b\\n"]'],
  [{ name: "NOTE", value: "x".repeat(64) }, `{name: NOTE, value: ${"x".repeat(64)}}`],
  [{ name: "NOTE", value: "x".repeat(500) }, `{name: NOTE, value: ${"x".repeat(139)}…`],
])("the added value %j reads %s", (after, text) => {
  const drifted = [
    { apiVersion: "v1", kind: "Pod", name: "web", attributes: [{ name: ".a", finding: "appeared", after }] },
  ];
  const [changed] = changeRemarks({ newlyObserved: [], disappeared: [], drifted, unchanged: 0 }, markdownFormatter);
  expect(changed.details).toEqual([`\`.a\`: no finding → \`${text}\``]);
});
