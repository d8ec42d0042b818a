import { expect, test, vi } from "vitest";
import { operatorProxy } from "../src/cli/flags/egress-proxy.ts";
import { send } from "../src/net/request.ts";
import { egressProxy } from "./support/egress-proxy.ts";
import { tempFile } from "./support/files.ts";
import { certificate, loadGit, repository, serveHttp } from "./support/git-server.ts";
import { httpServer } from "./support/http-server.ts";
import { apply, freshNamespace, kubectl } from "./support/kubectl.ts";
import { kubedrift, startOperator } from "./support/kubedrift.ts";
import { leaksIn, marker } from "./support/markers.ts";
import { configMap, manifests, policyIn } from "./support/policy.ts";

// Only the proxy, which takes every host for 127.0.0.1, is ever given these addresses.
vi.mock("node:dns/promises", async (original) => {
  const dns = await original();
  const checked = [
    { address: "2001:db8::1", family: 6 },
    { address: "192.0.2.1", family: 4 },
  ];
  return { ...dns, lookup: async (host, options) => (host === "public.test" ? checked : dns.lookup(host, options)) };
});

const files = { "settings.yaml": manifests(configMap("settings")) };
const login = `me:${marker("proxy")}/@#`;
const at = (name, { url }) => url.replace(/localhost|127\.0\.0\.1/, name);
const portOf = ({ url }) => new URL(url).port;
const ruleWith = (egressProxy) => ({ allowedHosts: [], loopback: false, proxyFor: operatorProxy({ egressProxy }, {}) });
const get = (url, rule) => send({ url, maxBytes: 1024, timeoutMs: 30_000 }, rule, new AbortController().signal);

test("the proxy is given the checked addresses, and the server is verified by its name", async () => {
  const [repo, tls] = await Promise.all([repository(files), certificate("public.test")]);
  const [git, hook] = await Promise.all([serveHttp(repo, { tls }), httpServer((_, response) => response.end("ok"))]);
  const proxy = await egressProxy({ login, denied: ["[2001:db8::1]"] });
  const addresses = ruleWith(proxy.url);

  expect(String((await get(at("public.test", hook), addresses)).body)).toBe("ok");
  expect(hook.requests[0].headers).toMatchObject({ host: `public.test:${portOf(hook)}` });
  expect(hook.requests[0].headers).not.toHaveProperty("proxy-authorization");
  const spec = { url: at("public.test", git) };
  expect((await loadGit(spec, { "ca.crt": tls.cert }, { addresses })).revision).toBe(repo.first);
  expect(new Set(proxy.targets.map((each) => each.replace(/:\d+$/, "")))).toEqual(
    new Set(["[2001:db8::1]", "192.0.2.1"]),
  );

  await expect(loadGit(spec, undefined, { addresses })).rejects.toThrow("certificate is not trusted");
  await expect(get(spec.url, addresses)).rejects.toThrow("SELF_SIGNED");
});

test("a redirect to a forbidden address is refused, and the proxy is not asked for it", async () => {
  const inner = await httpServer((_, response) => response.end());
  const location = (path) => at("[::ffff:127.0.0.1]", inner) + path;
  const outer = await httpServer(({ url }, response) => response.writeHead(302, { location: location(url) }).end());
  const proxy = await egressProxy();
  const [url, addresses] = [at("public.test", outer), ruleWith(proxy.url)];
  await expect(get(url, addresses)).rejects.toThrow("is a loopback address");
  await expect(loadGit({ url: `${url}/shop.git` }, undefined, { addresses })).rejects.toThrow("is a loopback address");
  expect(new Set(proxy.targets)).toEqual(new Set([`[2001:db8::1]:${portOf(outer)}`]));
  expect(inner.requests).toEqual([]);
});

test("a failure of the proxy is named, without its password", async () => {
  const proxy = await egressProxy({ login, denied: ["[2001:db8::1]", "192.0.2.1"] });
  const untrusted = await egressProxy({ login, tls: await certificate() });
  for (const [url, cause] of [
    [proxy.urlWith(`${login}x`), "the proxy wants credentials, or refused those in its URL"],
    [proxy.url, "the proxy answered HTTP 403; to let the proxy resolve the name, run with --allow-host public.test"],
    [untrusted.url, "the connection to the proxy failed (DEPTH_ZERO_SELF_SIGNED_CERT)"],
  ]) {
    const addresses = ruleWith(url);
    const target = "https://public.test/shop.git";
    const attempts = await Promise.allSettled([
      get(target, addresses),
      loadGit({ url: target }, undefined, { addresses }),
    ]);
    const messages = attempts.map(({ reason }) => reason.message);
    expect(messages).toEqual([cause, expect.stringContaining(cause)]);
    expect(leaksIn(messages.join())).toEqual([]);
  }
});

test("the operator and the command fetch, and the operator notifies, through an https proxy", async () => {
  const [namespace, repo, tls, own] = await Promise.all([
    freshNamespace(),
    repository(files),
    certificate("hook.test"),
    certificate(),
  ]);
  const [git, hook] = await Promise.all([serveHttp(repo), httpServer((_, response) => response.end(), tls)]);
  const proxy = await egressProxy({ login, tls: own });
  const trust = { SSL_CERT_FILE: tempFile("ca.crt", tls.cert + own.cert) };
  const allowed = ["--allow-host", "git.test", "--allow-host", "hook.test"];
  await apply(configMap("settings", { colour: "red" }), ["-n", namespace]);
  const policy = policyIn(namespace);
  await policy.apply({
    sources: [{ git: { url: at("git.test", git) } }],
    notify: [{ webhook: { url: at("hook.test", hook) } }],
  });
  const env = { ...trust, KUBEDRIFT_EGRESS_PROXY: `${proxy.url}\n`, NO_PROXY: "" };
  const operator = await startOperator(namespace, { args: [...allowed, "--log-level", "debug"], env });
  await policy.becomes("Drifted");
  await expect.poll(() => hook.requests.map(({ body }) => JSON.parse(body).event)).toEqual(["started"]);
  expect(new Set(proxy.targets)).toEqual(new Set([`git.test:${portOf(git)}`, `hook.test:${portOf(hook)}`]));
  const stored = await kubectl(["get", "driftpolicies,driftreports,events", "-n", namespace, "-o", "json"]);
  expect(leaksIn(stored + operator.logs())).toEqual([]);

  const other = await egressProxy({ login, tls: own });
  const variables = { ...trust, HTTP_PROXY: other.url, NO_PROXY: "", no_proxy: "" };
  const diff = await kubedrift(["diff", "--policy", "app", "-n", namespace, ...allowed], { env: variables });
  expect(diff).toMatchObject({ code: 2, stdout: expect.stringContaining(".data.colour") });
  expect(other.targets).toContain(`git.test:${portOf(git)}`);
});
