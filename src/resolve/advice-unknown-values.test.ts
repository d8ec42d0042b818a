import { expect, test } from "vitest";
import { MANIFEST_UNKNOWN, VALUE_UNKNOWN } from "../drift/unknown-value.ts";
import { adviceFor, adviceOn } from "./advice.ts";

test("no write is advised where the declared value is unknown", () => {
  const id = { apiVersion: "v1", kind: "ConfigMap", name: "colours" };
  const taken = { ...id, category: "undeclared", path: ".data.colour", live: "red", message: VALUE_UNKNOWN };
  const invocation = { words: [], hasPolicy: true };
  const names = (advice) => advice.map(({ words }) => words[0]);
  expect(names(adviceOn({ sources: [], findings: [taken] }, invocation))).toEqual(["accept", "hold"]);
  expect(names(adviceFor(taken, undefined, invocation))).toEqual(["accept", "hold"]);
  const gone = { ...id, category: "missing", message: MANIFEST_UNKNOWN };
  expect(adviceOn({ sources: [], findings: [gone] }, invocation)).toEqual([]);
  expect(adviceFor(gone, undefined, invocation)).toEqual([]);
});
