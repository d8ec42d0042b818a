import { chmodSync, lstatSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { kubeconfigText } from "../hack/cluster/kubeconfig.ts";
import { run } from "../hack/cluster/process.ts";
import { memoryTransport } from "../src/library/testing.ts";
import { certificate } from "./support/certificates.ts";
import { egressProxy } from "./support/egress-proxy.ts";
import { tempDir } from "./support/files.ts";
import { kubectl, tryKubectl } from "./support/kubectl.ts";
import { builtCommand } from "./support/kubedrift.ts";
import { oidcIssuer } from "./support/oidc-issuer.ts";
import { scratch, scriptedServer } from "./support/scripted-server.ts";

// Each case is put to kubectl and to the built command, and both must do as the case says.

const settings = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "settings", namespace: "default" } };
const manifest = join(tempDir({ "settings.json": JSON.stringify(settings) }), "settings.json");
const nodes = [...new Set([process.execPath, process.env.npm_node_execpath, process.env.KUBEDRIFT_TEST_NODE])].filter(
  Boolean,
);

const root = certificate("root");
const intermediate = certificate("intermediate", { issuer: root });
const leaf = certificate("api", {
  issuer: intermediate,
  names: "DNS:localhost,IP:127.0.0.1,IP:192.0.2.7,IP:2001:db8::7,DNS:api.invalid",
});
const chain = { key: leaf.key, cert: leaf.cert + intermediate.cert };
const stranger = certificate("stranger");
const trusts = ({ cert }) => ({ "certificate-authority-data": btoa(cert) });

function apiServer(tls = chain) {
  const cluster = memoryTransport([settings]);
  return scriptedServer(
    ({ path, query, json, status }) => cluster.get({ path, query }).then(json, () => status(404, "NotFound")),
    tls,
  );
}

function environment(directory: string, env = {}) {
  const cleared = ["SSL_CERT_FILE", "SSL_CERT_DIR", "KUBERC", "HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy"];
  const own = { HOME: directory, XDG_CACHE_HOME: directory, KUBECONFIG: join(directory, "config") };
  return { env: { ...Object.fromEntries(cleared.map((name) => [name, undefined])), ...own, ...env }, cwd: directory };
}

const askKubectl = (options) => tryKubectl(["get", "--raw", "/api/v1"], options);
const askKubedrift = (options, node = process.execPath) => run(node, [builtCommand(), "diff", "-f", manifest], options);

/** Whether they connect, which they must agree on, and what kubedrift printed to stderr. */
async function askBoth(config, { files = {}, env = {}, on = [process.execPath] } = {}) {
  const options = environment(scratch({ ...files, config }), env);
  const [oracle, ...own] = await Promise.all([askKubectl(options), ...on.map((node) => askKubedrift(options, node))]);
  for (const { code, stderr } of own) {
    expect(code, oracle.stderr + stderr).toBe(oracle.code);
    expect(stderr).not.toContain("Warning");
  }
  return { connects: oracle.code === 0, stderr: own[0].stderr };
}

const configOf = (cluster, user = { token: "t" }) => kubeconfigText(cluster, user);

describe("certificates", () => {
  test.each([
    ["a root as the CA", true, trusts(root)],
    ["an intermediate as the CA", true, trusts(intermediate)],
    ["the server's own certificate as the CA", true, trusts(leaf)],
    ["another CA", false, trusts(stranger)],
    [
      "another certificate of the same issuer",
      false,
      trusts(certificate("api", { issuer: intermediate, names: "DNS:localhost,IP:127.0.0.1" })),
    ],
    ["no CA", false, {}],
    ["an address as tls-server-name", true, { ...trusts(root), "tls-server-name": "192.0.2.7" }],
    ["an IPv6 address as tls-server-name", true, { ...trusts(root), "tls-server-name": "2001:db8::7" }],
    ["a wrong address as tls-server-name", false, { ...trusts(root), "tls-server-name": "192.0.2.8" }],
    ["a pinned certificate under a wrong name", false, { ...trusts(leaf), "tls-server-name": "other.invalid" }],
  ])("%s: %s", async (_, connects, cluster) => {
    expect(await askBoth(configOf({ server: (await apiServer()).url, ...cluster }), { on: nodes })).toMatchObject({
      connects,
    });
  });

  test.each([
    ["SSL_CERT_FILE", true, { SSL_CERT_FILE: "certs/company.pem" }, {}],
    ["SSL_CERT_DIR", true, { SSL_CERT_DIR: "absent:certs" }, {}],
    [
      "SSL_CERT_FILE beside another CA in the kubeconfig",
      false,
      { SSL_CERT_FILE: "certs/company.pem" },
      trusts(stranger),
    ],
  ])("the system's store, by %s: %s", async (_, connects, env, cluster) => {
    const files = { "certs/company.pem": root.cert };
    expect(
      await askBoth(configOf({ server: (await apiServer()).url, ...cluster }), { files, env, on: nodes }),
    ).toMatchObject({ connects });
  });
});

describe("proxies", () => {
  const strangers = certificate("proxy", { issuer: stranger, names: "DNS:localhost,IP:127.0.0.1" });
  const wantsClient = { ...chain, requestCert: true, ca: stranger.cert };
  const client = { "client-certificate-data": btoa(strangers.cert), "client-key-data": btoa(strangers.key) };

  test.each([
    ["http, with an intermediate as the CA", true, undefined, "api.invalid", trusts(intermediate)],
    ["http, to an IPv6 address", true, undefined, "[2001:db8::7]", trusts(root)],
    ["http, to a name that the certificate lacks", false, undefined, "other.invalid", trusts(root)],
    ["https, signed by the kubeconfig's CA", true, chain, "api.invalid", trusts(root)],
    ["https, that wants the client certificate", true, wantsClient, "api.invalid", trusts(root), client],
    [
      "https, with tls-server-name",
      true,
      chain,
      "other.invalid",
      { ...trusts(leaf), "tls-server-name": "api.invalid" },
    ],
    ["https, signed by another CA", false, strangers, "api.invalid", trusts(root)],
    ["https, not verified", true, strangers, "api.invalid", { "insecure-skip-tls-verify": true }],
  ])("%s: %s", async (_, connects, tls, host, cluster, user?) => {
    const proxy = await egressProxy({ tls });
    const server = (await apiServer()).url.replace("127.0.0.1", host);
    expect(await askBoth(configOf({ server, "proxy-url": proxy.url, ...cluster }, user), { on: nodes })).toMatchObject({
      connects,
    });
    expect(proxy.targets.filter((target) => target !== new URL(server).host)).toEqual([]);
  });

  test("HTTPS_PROXY, with the system's store for both proxy and server", async () => {
    const env = { HTTPS_PROXY: (await egressProxy({ tls: strangers })).url, SSL_CERT_FILE: "bundle" };
    const server = (await apiServer()).url.replace("127.0.0.1", "api.invalid");
    expect(
      await askBoth(configOf({ server }), { env, files: { bundle: root.cert + stranger.cert }, on: nodes }),
    ).toMatchObject({ connects: true });
  });
});

describe("a kubeconfig's YAML", () => {
  const yaml = (server: string) => `apiVersion: v1
kind: Config
current-context: here
clusters:
- name: one
  cluster:
    server: ${server}
    insecure-skip-tls-verify: true
contexts:
- name: here
  context: {cluster: one, user: me}
users:
- name: me
  user: {token: t}
`;

  test.each([
    ["yes for true", (text) => text.replace("true", "yes")],
    [
      "a date as a name",
      (text) => text.replace("current-context: here", 'current-context: "2026-01-02"').replace("here", "2026-01-02"),
    ],
    ["a second document", (text) => `${text}---\nkind: Other\n`],
    ["a directive and comments first", (text) => `# mine\n%YAML 1.1\n--- # start\n${text}...\n`],
    [
      "a merge key after the key that it overrides",
      (text) => text.replace("true", "false\n    <<: {insecure-skip-tls-verify: true}"),
    ],
    ["UTF-16 and CRLF", (text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, "utf16le")],
  ])("%s is read", async (_, change) => {
    expect(await askBoth(change(yaml((await apiServer()).url)))).toMatchObject({ connects: true });
  });

  test.each([
    [
      "user: me}",
      "user: me, namespace: 2026}",
      /contexts\[0\].context.namespace in .* is not a string; put it in quotes/,
    ],
    ["token: t", "token: no", /users\[0\].user.token in .* is not a string/],
    ["true", '"true"', /insecure-skip-tls-verify in .* is not true or false/],
  ])("%s as %s is refused", async (from, to, message) => {
    expect(await askBoth(yaml((await apiServer()).url).replace(from, to))).toEqual({
      connects: false,
      stderr: expect.stringMatching(message),
    });
  });
});

test("ten answers of 429 or 503 with Retry-After are waited out, and eleven are not", async () => {
  for (const [failures, code] of [
    [10, 0],
    [11, 1],
  ]) {
    for (const ask of [askKubectl, askKubedrift]) {
      const cluster = memoryTransport([settings]);
      const seen = new Map();
      const { url } = await scriptedServer(({ path, query, json, status }) => {
        seen.set(path, (seen.get(path) ?? 0) + 1);
        if (seen.get(path) <= failures)
          return status(seen.get(path) % 2 ? 429 : 503, "Busy", {}, { "retry-after": "0" });
        return cluster.get({ path, query }).then(json, () => status(404, "NotFound"));
      });
      const answer = await ask(environment(scratch({ config: configOf({ server: url }) })));
      expect(Math.min(answer.code, 1), answer.stderr).toBe(code);
    }
  }
});

describe("OIDC", () => {
  test.each([
    ["rotates refresh tokens", {}],
    ["keeps the refresh token, and wants the client in the form", { rotate: false, clientIn: "form" }],
  ])("kubedrift and kubectl refresh in turn, with an issuer that %s", async (_, behaviour) => {
    // Each id-token is within the ten seconds before its end in which it counts as expired.
    const { config, issued } = await oidcIssuer({ tls: chain, lifetime: 5, ...behaviour });
    const { url, calls } = await apiServer();
    const provider = { name: "oidc", config: { ...config, "idp-certificate-authority-data": btoa(intermediate.cert) } };
    const directory = scratch({ real: configOf({ server: url, ...trusts(root) }, { "auth-provider": provider }) });
    const file = join(directory, "real");
    chmodSync(file, 0o640);
    symlinkSync(file, join(directory, "config"));
    const options = environment(directory);
    const view = async () =>
      (await kubectl(["config", "view", "--raw"], options)).replace(/(id|refresh)-token: .*/g, "");
    const before = await view();

    for (const ask of [...nodes.map((node) => (given) => askKubedrift(given, node)), askKubectl, askKubedrift]) {
      const count = issued.length;
      const { code, stderr } = await ask(options);
      expect(code, stderr).toBe(0);
      expect(issued.slice(count).map((token) => `Bearer ${token}`)).toContain(
        calls.at(-1).request.headers.authorization,
      );
      expect(readFileSync(file, "utf8")).toContain(issued.at(-1));
    }
    expect(await view()).toBe(before);
    expect([lstatSync(join(directory, "config")).isSymbolicLink(), statSync(file).mode & 0o777]).toEqual([true, 0o640]);
  });
});

// kubectl has this policy from 1.35, so the test cluster's is not asked.
describe("kuberc", () => {
  const preference = "apiVersion: kubectl.config.k8s.io/v1beta1\nkind: Preference\n";
  const only = (entry) => `${preference}credentialPluginPolicy: Allowlist\ncredentialPluginAllowlist: [${entry}]`;

  test.each([
    [`${preference}aliases: []`, {}, undefined],
    [only("{command: aws}"), {}, undefined],
    [only("{name: kubelogin}"), {}, /kuberc .* not permitted by the credential plugin allowlist/],
    [`${preference}credentialPluginPolicy: DenyAll`, {}, /kuberc .*DenyAll/],
    [`${preference}credentialPluginPolicy: DenyAll`, { KUBERC: "off" }, undefined],
    [`${preference}credentialPluginPolicy: Deny`, {}, /unknown plugin policy/],
    [preference, { KUBERC: "absent" }, /cannot read the kuberc absent/],
  ])("case %#", async (kuberc, env, refusal) => {
    const { url, calls } = await apiServer();
    const exec = { apiVersion: "client.authentication.k8s.io/v1", command: "aws", interactiveMode: "Never" };
    const directory = scratch({
      config: configOf({ server: url, ...trusts(root) }, { exec }),
      ".kube/kuberc": kuberc,
      "bin/aws": `#!/bin/sh\necho plugin ran >&2\necho '{"status":{"token":"t"}}'`,
    });
    const { code, stderr } = await askKubedrift(
      environment(directory, { ...env, PATH: join(directory, "bin") }),
      nodes.at(-1),
    );
    expect([code, stderr.includes("plugin ran"), calls.length > 0]).toEqual(
      refusal ? [1, false, false] : [0, true, true],
    );
    expect(stderr).toMatch(refusal ?? "plugin ran");
  });
});
