import { expect, test } from "vitest";
import { withStringDataMerged } from "../../drift/secret.ts";
import { hasHashedValues, hashSecretValues } from "./secret-hashes.ts";

const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";
const secret = (more, applied?) => ({
  apiVersion: "v1",
  kind: "Secret",
  metadata: { name: "login", ...(applied && { annotations: { [LAST_APPLIED]: applied } }) },
  ...more,
});
const stored = (object) => withStringDataMerged(hashSecretValues(object)).data;

test("hashed values are equal when the values are, however they were written", () => {
  const live = secret({ data: { a: btoa("hunter2"), pin: btoa("1234"), empty: "" } });
  expect(stored(secret({ stringData: { a: "hunter2", pin: 1234, empty: "" } }))).toEqual(stored(live));
  expect(stored(secret({ stringData: { a: "hunter3" } })).a).not.toBe(stored(live).a);
  expect(hashSecretValues(hashSecretValues(live))).toEqual(hashSecretValues(live));
  expect([hasHashedValues(live), hasHashedValues(hashSecretValues(live))]).toEqual([false, true]);
});

test.each([
  JSON.stringify(secret({ stringData: { a: "hunter2" }, data: { b: btoa("hunter2") } })),
  JSON.stringify(secret({}, JSON.stringify(secret({ stringData: { a: "hunter2" } })))),
  JSON.stringify({ kind: "List", items: [secret({ stringData: { a: "hunter2" } })] }),
  '{"stringData": {"a": "hunter2"',
])("no value is left in the annotation %s", (applied) => {
  const text = JSON.stringify(hashSecretValues(secret({ data: { a: btoa("hunter2") } }, applied)));
  expect(text).not.toContain("hunter2");
  expect(text).not.toContain(btoa("hunter2"));
});
