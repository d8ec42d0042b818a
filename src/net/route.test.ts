import { expect, test, vi } from "vitest";
import { commandProxy, operatorProxy } from "../cli/flags/egress-proxy.ts";
import { routeTo } from "./route.ts";

// These tests only choose a route: no name is looked up, and no socket is opened.
vi.mock("node:dns/promises", () => ({
  async lookup(host) {
    const known = { "public.test": ["2001:db8::1", "192.0.2.1"], "inner.test": ["192.0.2.1", "127.0.0.1"] }[host];
    if (!known && host.endsWith(".test")) throw Object.assign(new Error(host), { code: "ENOTFOUND" });
    return (known ?? [host]).map((address) => ({ address }));
  },
}));

const PROXY = "http://127.0.0.1:3128";
const operator = (flags = {}, allowedHosts = [], env = {}) => ({
  allowedHosts,
  loopback: false,
  proxyFor: operatorProxy({ egressProxy: PROXY, ...flags }, env),
});
const command = (env) => ({ allowedHosts: [], loopback: true, proxyFor: commandProxy(env) });
const resolving = operator({ egressProxyResolves: true });
const both = command({ HTTPS_PROXY: PROXY, http_proxy: PROXY });

test.each([
  ["the checked addresses", "https://public.test", operator(), "proxy 2001:db8::1,192.0.2.1"],
  ["an exempt name", "https://unknown.test", operator({}, ["unknown.test"]), "proxy unknown.test"],
  ["exempt on another port", "https://unknown.test", operator({}, ["unknown.test:8443"]), "--allow-host unknown.test"],
  ["a name that only the proxy knows", "https://unknown.test", operator(), "does not resolve (ENOTFOUND); to let"],
  ["a proxy that resolves", "http://unknown.test", resolving, "proxy unknown.test"],
  ["a forbidden name", "https://inner.test", operator(), "resolves to a loopback address"],
  ["a forbidden name, though it resolves", "https://inner.test", resolving, "resolves to a loopback address"],
  ["a forbidden address, though it resolves", "http://[::ffff:127.0.0.1]", resolving, "is a loopback address"],
  ["exempt loopback", "http://127.0.0.1", operator({}, ["127.0.0.1"]), "direct"],
  ["--egress-no-proxy", "https://public.test", operator({ egressNoProxy: "other,.test" }), "direct"],
  ["NO_PROXY", "https://public.test", operator({}, [], { NO_PROXY: "public.test" }), "direct"],
  ["the flag over NO_PROXY", "https://public.test", operator({ egressNoProxy: "" }, [], { NO_PROXY: "*" }), "proxy 2"],
  [
    "an operator's HTTPS_PROXY",
    "https://public.test",
    operator({ egressProxy: "" }, [], { HTTPS_PROXY: PROXY }),
    "direct",
  ],
  ["the command and https", "https://unknown.test", both, "proxy unknown.test"],
  ["the command and http", "http://unknown.test", both, "--allow-host unknown.test"],
  ["the command and its own loopback", "https://inner.test", both, "direct"],
  ["the command and SOCKS", "https://public.test", command({ HTTPS_PROXY: "socks5://127.0.0.1:1080" }), "direct"],
])("%s", async (_, url, rule, expected) => {
  const route = await routeTo(new URL(url), rule).then(
    ({ tunnel }) => (tunnel ? `proxy ${tunnel.hosts.join()}` : "direct"),
    ({ message }) => `error: ${message}`,
  );
  expect(route).toContain(expected);
  expect(route.startsWith("error")).toBe(!/^(proxy|direct)/.test(expected));
});

test.each(["socks5://me:s3cr3t@proxy", "http://me:12/s3cr3t@proxy", "http://me:s3cr3t@", "me:s3cr3t#@proxy"])(
  "the proxy %s is refused without being quoted",
  (egressProxy) => {
    expect(() => operator({ egressProxy })).toThrow(/^--egress-proxy (?!.*s3cr3t).*must look like/);
  },
);
