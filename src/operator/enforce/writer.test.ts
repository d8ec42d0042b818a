import { expect, test } from "vitest";
import { hashSecretValues } from "../../kube/informer/secret-hashes.ts";
import { writerFor } from "./writer.ts";

const policy = (more?: object) => ({ metadata: { namespace: "shop", name: "app", uid: "1", generation: 1, ...more } });
const sealed = hashSecretValues({ apiVersion: "v1", kind: "Secret", metadata: { name: "a" }, data: { a: "YQ==" } });

function send(latest, request) {
  const transport = { request: async ({ sending, as }) => (sending(), as) };
  return writerFor(transport, { get: () => latest }, policy(), "fixer").request({ path: "/", ...request });
}

test("a write goes out as the service account", async () => {
  expect(await send(policy(), { method: "PATCH" })).toBe("system:serviceaccount:shop:fixer");
});

test.each([
  ["a delete", policy(), { method: "DELETE" }, "no DELETE"],
  ["a digest", policy(), { method: "PATCH", body: [{ value: sealed.data.a }] }, "digest"],
  ["a changed policy", policy({ generation: 2 }), { method: "POST" }, "changed"],
  ["a replaced policy", policy({ uid: "2" }), { method: "POST" }, "changed"],
  ["a policy being deleted", policy({ deletionTimestamp: "now" }), { method: "POST" }, "changed"],
  ["a deleted policy", undefined, { method: "POST" }, "changed"],
])("it refuses %s", async (_, latest, request, message) => {
  await expect(send(latest, request)).rejects.toThrow(message);
});
