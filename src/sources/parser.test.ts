import { describe, expect, test } from "vitest";
import { toYaml } from "../../hack/bench/apps.ts";
import { newBudget } from "../yaml/limits.ts";
import { documentSteps } from "../yaml/read.ts";
import { SourceParser } from "./parser.ts";
import { PolicyBudget } from "./policy-budget.ts";

const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const keys = (count, value = "v") => Object.fromEntries(times(count, (i) => [`k${i}`, value]));
const configMap = (name, data) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { name }, data });
const inOperator = (text) =>
  new SourceParser(new AbortController().signal, new PolicyBudget("shop")).manifests(text, "f");

describe.each([
  ["YAML", (value) => toYaml([value])],
  ["JSON", (value) => JSON.stringify(value, undefined, 4)],
])("in the operator, a List in %s", (_, format) => {
  const list = (items) => format({ apiVersion: "v1", items, kind: "List", metadata: { resourceVersion: "" } });

  test("may be larger than a document, in values and in length", async () => {
    const items = times(400, (i) => configMap(`c${i}`, keys(250, "v".repeat(50))));
    const declarations = await inOperator(list(items));
    expect(declarations.map(({ object }) => object)).toEqual(items);
    expect(new Set(declarations.map(({ place }) => place.line)).size).toBe(400);
  });

  test("pauses at each item", () => {
    const steps = [...documentSteps(list(times(50, (i) => configMap(`c${i}`, {}))), "f", newBudget())];
    expect(steps.indexOf(steps.find(Boolean))).toBeGreaterThanOrEqual(50);
  });

  test.each([
    ["too many values", keys(75_000), /limit of 75,000 values/],
    ["one long line", keys(1, "v".repeat(5e6)), /limit of 4 MiB/],
    ["many long lines", keys(5000, "v".repeat(1000)), /limit of 4 MiB/],
  ])("is refused whole for an item with %s", async (_, data, error) => {
    const [small, large] = [configMap("small", {}), configMap("large", data)];
    await expect(inOperator(list([small, large, small]))).rejects.toThrow(error);
    await expect(inOperator(list([small, large]))).rejects.toThrow(error);
    await expect(inOperator(format(large))).rejects.toThrow(error);
  });
});

test("the items after a long comment are not dropped", async () => {
  const item = "- {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n";
  await expect(inOperator(`kind: List\nitems:\n${item}${"# comment\n".repeat(500_000)}${item}`)).rejects.toThrow(
    /4 MiB/,
  );
});

test("in JSON, the last of two keys named items counts, and a fault in either is a fault", async () => {
  const item = (name) => JSON.stringify(configMap(name, {}));
  const list = (first) => `{"kind": "List", "items": [${first}], "items": [${item("b")}]}`;
  expect((await inOperator(list(item("a")))).map(({ object }) => object.metadata.name)).toEqual(["b"]);
  await expect(inOperator(list(`${item("a")},,`))).rejects.toThrow(/not valid/);
});
