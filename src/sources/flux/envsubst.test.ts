import { expect, test } from "vitest";
import { evaluate, parseTemplate } from "./envsubst.ts";

test("endless nesting is refused", () => {
  expect(() => parseTemplate("${A:=".repeat(100_000))).toThrow("nest deeper");
});

test.each([
  ["replacements that multiply", `${"${A//a/".repeat(4)}\${A}}}}}`],
  ["a default that repeats a long value", `\${UNSET:=${"${A}".repeat(10_000)}}`],
  ["a long pattern on a long value", `\${A#${"*".repeat(1000)}}`],
])("too much work is refused: %s", (_, text) => {
  const variables = new Map([["A", "a".repeat(100_000)]]);
  expect(() => evaluate(parseTemplate(text)[0], variables, { steps: 0 })).toThrow("limit of 16 million characters");
});
