import { expect, onTestFinished, test } from "vitest";
import { kubeconfigText } from "../../../hack/cluster/kubeconfig.ts";
import { httpServer } from "../../../test/support/http-server.ts";
import { base64, leaksIn, marker } from "../../../test/support/markers.ts";
import { connectTo } from "../connect.ts";
import { readBinding } from "./secret-kubeconfig.ts";

const { signal } = new AbortController();
const hush = marker("kubeconfig");
const execPlugins = ["aws", "kubectl", "login"];

function read(data: object, { allowedHosts = [], key } = {}) {
  const object = { data: Object.fromEntries(Object.entries(data).map(([name, text]) => [name, base64(text)])) };
  const observer = { observe: async ([address], seen) => seen(address, { state: "present", object }) };
  const restrictions = { addresses: { allowedHosts, loopback: false }, execPlugins };
  return readBinding({ namespace: "shop", name: "far", key }, observer, restrictions, signal);
}

const config = (cluster = {}, user = {}) => kubeconfigText({ server: "https://far.invalid", ...cluster }, user);
const plugin = (exec: object) => config({}, { exec });

test.each([
  ["certificate-authority of", config({ "certificate-authority": hush })],
  ["proxy-url of", config({ "proxy-url": `http://u:${hush}@proxy.invalid` })],
  ["insecure-skip-tls-verify of", config({ "insecure-skip-tls-verify": true })],
  ["tokenFile of", config({}, { token: hush, tokenFile: hush })],
  ["client-certificate of", config({}, { "client-certificate": hush })],
  ["client-key of", config({}, { "client-key": hush })],
  ["auth-provider of", config({}, { "auth-provider": { config: { "cmd-path": "aws" } } })],
  ["auth-provider of", config({}, { "auth-provider": { name: "oidc", config: { "refresh-token": hush } } })],
  ["as of", config({}, { token: hush, as: "someone" })],
  ["bare name", plugin({ command: "./aws" })],
  ["other is not allowed", plugin({ command: "other" })],
  ["never run", plugin({ command: "kubectl" })],
  ["env may set only", plugin({ command: "login", env: [{ name: "PATH", value: hush }] })],
  ["refers to a file", plugin({ command: "login", args: [`--cache=/${hush}`] })],
  ["only as: aws eks get-token", plugin({ command: "aws", args: ["s3", "ls", hush] })],
  ["only as: aws eks get-token", plugin({ command: "aws", args: ["eks", "get-token", "--profile", hush] })],
  ["not valid YAML", `users: "${hush}`],
  ["no current context", "kind: Config"],
])("a kubeconfig is refused: %s", async (cause, value) => {
  const answer = await read({ value });
  expect(answer).toMatchObject({ reason: "no-binding", message: expect.stringContaining(cause) });
  expect(leaksIn({ answer })).toEqual([]);
});

test.each(["--role", "--role-arn"])("what aws eks update-kubeconfig writes is taken, with %s", async (flag) => {
  const role = [flag, "arn:aws:iam::1:role/reader"];
  const args = ["--region", "eu-west-1", "eks", "get-token", "--cluster-name", "prod", "--output", "json", ...role];
  expect((await read({ value: plugin({ command: "aws", args, env: null }) })).state).toBe("bound");
});

test("only an equal server and credential have one identity, whatever the key", async () => {
  const { identity } = await read({ any: config({}, { token: "a" }) });
  expect(identity).toBeDefined();
  expect((await read({ config: config({}, { token: "a" }), other: "x" })).identity).toBe(identity);
  expect((await read({ a: "x", b: config({}, { token: "a" }) }, { key: "b" })).identity).toBe(identity);
  expect((await read({ value: config({}, { token: "b" }) })).identity).not.toBe(identity);
  expect((await read({ value: config({ server: "https://b.invalid" }, { token: "a" }) })).identity).not.toBe(identity);
  expect((await read({ a: "x", b: "y" })).message).toContain("kubeConfigSecretRef.key");
});

test("the address rule holds for an address and for a name", async () => {
  const server = await httpServer((_, response) => response.end("{}"));
  expect((await read({ value: config({ server: server.url }) })).message).toContain("--allow-host 127.0.0.1");
  const ask = async (allowedHosts: string[]) => {
    const value = config({ server: server.url.replace("127.0.0.1", "localhost") });
    const { transport } = connectTo((await read({ value }, { allowedHosts })).target, { execPlugins });
    onTestFinished(() => transport.close());
    return transport.request({ path: "/version" }, signal);
  };
  await expect(ask([])).rejects.toThrow("localhost resolves to a loopback address");
  expect(server.requests).toEqual([]);
  expect(await ask(["localhost"])).toEqual({});
});
