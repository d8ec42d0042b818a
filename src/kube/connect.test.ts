import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { kubeconfigText } from "../../hack/cluster/kubeconfig.ts";
import { failureOf, never, scratch, scripted } from "../../test/support/scripted-server.ts";
import { connect } from "./connect.ts";
import { proxyFor } from "./config/proxy.ts";

/** Connecting sends nothing, so no address here is ever dialled. */
function connectAmong(files, { list = [], env = {}, kubeconfig, ...options } = {}) {
  const home = scratch(files);
  const KUBECONFIG = list.map((name) => join(home, name)).join(delimiter);
  return connect(
    { execPlugins: [], kubeconfig: kubeconfig && join(home, kubeconfig), ...options },
    { env: { KUBECONFIG, ...env }, home, serviceAccountDirectory: join(home, "pod") },
  );
}

const at = (host, namespace?) => kubeconfigText({ server: `https://${host}.invalid` }, { token: "hunter2" }, namespace);
const pod = { "pod/token": "t", "pod/ca.crt": "-----BEGIN CERTIFICATE-----", "pod/namespace": "ops\n" };
const podEnv = { KUBERNETES_SERVICE_HOST: "::1", KUBERNETES_SERVICE_PORT: "6443" };

test("the flag wins over KUBECONFIG, that over the home directory, and that over the pod", async () => {
  const files = { flag: at("flag"), listed: at("listed"), ".kube/config": at("home"), ...pod };
  const server = async (options) => (await connectAmong(files, { env: podEnv, ...options })).provenance.server;
  expect(await server({ kubeconfig: "flag", list: ["listed"] })).toBe("https://flag.invalid");
  expect(await server({ list: ["listed"] })).toBe("https://listed.invalid");
  expect(await server({})).toBe("https://home.invalid");
  expect(await connectAmong(pod, { env: podEnv })).toMatchObject({
    provenance: { server: "https://[::1]:6443", credential: "service-account" },
    context: undefined,
    namespace: "ops",
    inPod: true,
  });
});

test("the first file of a list wins each name, and absent or empty files are skipped", async () => {
  const extra = "contexts: [{name: other, context: {cluster: kubedrift-test}}]\nusers: null";
  const files = { empty: "", extra, first: at("first", "shop"), second: at("second") };
  const list = ["absent", "empty", "extra", "first", "second"];
  expect(await connectAmong(files, { list })).toMatchObject({
    provenance: { server: "https://first.invalid", credential: "token" },
    context: "kubedrift-test",
    namespace: "shop",
    inPod: false,
  });
  expect(await connectAmong(files, { list, context: "other" })).toMatchObject({
    provenance: { credential: "none" },
    namespace: "default",
  });
});

test("provenance holds no password, and plain http off the machine carries no credential", async () => {
  const config = kubeconfigText({ server: "http://me:hunter2@far.invalid/prefix/?hunter2" }, { token: "hunter2" });
  const { provenance } = await connectAmong({ config }, { kubeconfig: "config" });
  expect(provenance).toEqual({ server: "http://far.invalid/prefix", credential: "none" });
});

test("no configuration is an error, not a default address", async () => {
  expect((await failureOf(connectAmong({}))).message).toMatch(/no cluster is configured.*--kubeconfig/);
  const inPod = (options) => failureOf(connectAmong({ ...pod, empty: "" }, { env: podEnv, ...options }));
  expect((await inPod({ kubeconfig: "absent" })).message).toMatch(/absent \(no such file\)/);
  expect((await inPod({ kubeconfig: "empty" })).message).toMatch(/no cluster is configured/);
  expect((await inPod({ context: "prod" })).message).toMatch(/no context "prod"/);
});

test.each([
  ["users:\n- user:\n    token: hunter2\n  bad: [hunter2\n", /kubeconfig .*config, line \d: not valid YAML/],
  ["token: *hunter2", /line 1: not valid YAML/],
  ["hunter2", /not a kubeconfig/],
  ["kind: Secret", /not a kubeconfig/],
  ["users: hunter2", /users in .* is not a list/],
  ["users: [{name: a}, {name: a}]", /user "a" in .* is defined twice/],
  ["contexts: [{name: a}]", /no current context.*--context \(contexts: "a"\)/],
  ["current-context: b\ncontexts: [{name: a}]", /no context "b".*contexts: "a"/],
  ["current-context: a\ncontexts: [{name: a, context: {cluster: c}}]", /names the cluster "c", which is not defined/],
  [kubeconfigText({}, {}), /server of .* is not an http or https URL/],
  [kubeconfigText({ server: "ftp://me:hunter2@a.invalid" }, {}), /not an http or https URL/],
  [kubeconfigText({ server: "a.invalid", "proxy-url": "me:hunter2@" }, {}), /proxy for/],
  [
    kubeconfigText({ server: "a.invalid", "certificate-authority": "./ca" }, {}),
    /cannot read the certificate-authority/,
  ],
  [kubeconfigText({ server: "a.invalid", "certificate-authority-data": "hunter2" }, {}), /not a PEM certificate/],
  [kubeconfigText({ server: "a.invalid" }, { "as-groups": ["g"] }), /only together with a user/],
  [kubeconfigText({ server: "a.invalid" }, { as: "a\nb" }), /control character/],
])("bad kubeconfig %# is explained without its content", async (config, message) => {
  const error = await failureOf(connectAmong({ config }, { kubeconfig: "config" }));
  expect(error).toMatchObject({ failure: "config", message: expect.stringMatching(message) });
  expect(error.stack).not.toContain("hunter2");
});

test("impersonation comes from the kubeconfig, and flags override it", async () => {
  const user = { as: "ann", "as-uid": "7", "as-groups": ["a", "b"], "as-user-extra": { "acme.com/team": ["x"] } };
  const sent = async (options) => {
    const { transport } = await scripted(({ request, json }) => json(request.headersDistinct), user, options);
    return transport.request({ path: "/api" }, never);
  };
  expect(await sent({})).toMatchObject({
    "impersonate-user": ["ann"],
    "impersonate-uid": ["7"],
    "impersonate-group": ["a", "b"],
    "impersonate-extra-acme.com%2fteam": ["x"],
  });
  expect(await sent({ as: "bob", asGroups: ["c"] })).toMatchObject({
    "impersonate-user": ["bob"],
    "impersonate-group": ["c"],
  });
});

test.each([
  ["https://api.example.com", "", true],
  ["http://api.example.com", "", false],
  ["https://127.0.0.1:6443", "", false],
  ["https://api.example.com", "*", false],
  ["https://api.example.com", "other, Example.com", false],
  ["https://example.com", ".example.com", true],
  ["https://notexample.com", "example.com", true],
  ["https://api.example.com:6443", "example.com:443", true],
  ["https://192.0.2.1", "192.0.2.0/24", false],
  ["https://192.0.2.1", "198.51.100.0/24,192.0.2.0/99,2.1", true],
  ["https://[2001:db8::1]", "2001:db8::/32", false],
])("HTTPS_PROXY for %s with NO_PROXY=%s: %s", (server, NO_PROXY, proxied) => {
  expect(proxyFor(new URL(server), { HTTPS_PROXY: "proxy:3128", NO_PROXY })).toBe(
    proxied ? "http://proxy:3128" : undefined,
  );
});
