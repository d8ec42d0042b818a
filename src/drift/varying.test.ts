import { expect, test } from "vitest";
import { inferShape } from "../schema/inferred.ts";
import { VARIES, VARIES_OR_ABSENT, withoutVarying } from "./varying.ts";

const pod = (env) => ({ apiVersion: "v1", kind: "Pod", metadata: { name: "a" }, spec: { env } });
const items = { shape: { type: "any" } };
const struct = (fields) => ({ ...inferShape(pod([])), fields: new Map(Object.entries(fields)) });
const shape = struct({ spec: { shape: struct({ env: { shape: { type: "list", identity: ["name"], items } } }) } });
const [a, b] = [
  { name: "A", value: VARIES },
  { name: "B", value: VARIES_OR_ABSENT },
];

test.each([
  [
    "live values fill their own items",
    [{ name: "B" }, { name: "A", value: "1" }],
    [{ name: "A", value: "1" }, { name: "B" }],
  ],
  ["an item that is gone keeps its placeholder", [{ name: "A", value: "1" }], [{ name: "A", value: "1" }, b]],
  ["so does a removed value that both renders have", [{ name: "A" }, { name: "B" }], [a, { name: "B" }]],
])("%s", (_, live, expected) => {
  expect(withoutVarying({ declared: pod([a, b]), live: pod(live), shape }).declared).toEqual(pod(expected));
});
