import { expect, test } from "vitest";
import { VARIES } from "../drift/varying.ts";
import { hashSecretValues } from "../kube/informer/secret-hashes.ts";
import { refusingPlaceholders } from "./placeholders.ts";

const ENC = "ENC[AES256_GCM,data:YQ==,iv:YQ==,tag:YQ==,type:str]";
const secret = (data) => ({ apiVersion: "v1", kind: "Secret", metadata: { name: "a" }, data });
const base64 = (text) => Buffer.from(text).toString("base64");
const hashed = hashSecretValues(secret({ a: "YQ==" }));

function send(body, live) {
  const target = { declaration: { object: secret({}), guessedImages: ["web:3"] } };
  return refusingPlaceholders({ request: async () => "sent" }, target, live).request({ method: "PATCH", body });
}

test.each([
  ["ciphertext", { spec: { args: [`--key=${ENC}`] } }, "SOPS"],
  ["an encrypted file in base64 lines", secret({ a: base64(`a: ${ENC}`).replace(/.{8}/g, "$&\n") }), "SOPS"],
  ["a mask", [{ op: "replace", path: "/data/a", value: base64("[REDACTED]") }], "mask"],
  ["a masked key", [{ op: "add", path: "/data/[REDACTED]", value: "a" }], "mask"],
  ["a chart's placeholder within an annotation", { applied: JSON.stringify({ args: [VARIES] }) }, "at each render"],
  ["a guessed image", { image: "web:3" }, "version of Flux"],
  ["a digest, even if the cached object has it", hashed, "digests"],
])("%s is not sent", async (_, body, reason) => {
  await expect(send(body, hashed)).rejects.toThrow(reason);
});

test("a write may test or repeat a placeholder that is live", async () => {
  expect(await send([{ op: "test", path: "/data/a", value: ENC }])).toBe("sent");
  expect(await send({ data: { a: ENC, b: "new" } }, secret({ a: ENC }))).toBe("sent");
});
