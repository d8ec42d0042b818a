import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { KubeConfig } from "@kubernetes/client-node";
import { expect, onTestFinished, test, vi } from "vitest";
import { jwt, oidcIssuer } from "../../../test/support/oidc-issuer.ts";
import { failureOf, never, scripted } from "../../../test/support/scripted-server.ts";
import { connect } from "../connect.ts";

const get = (transport) => transport.request({ path: "/api" }, never);
const echo = ({ request, json }) => json(request.headers.authorization);

async function loggedIn(config) {
  const connection = await scripted(echo, { "auth-provider": { name: "oidc", config } });
  const file = join(connection.directory, "config");
  return { ...connection, file, text: () => readFileSync(file, "utf8") };
}

test("a token is refreshed when it is about to expire, once for all requests and connections", async () => {
  const { config, issued, calls } = await oidcIssuer();
  const token = jwt("first", 600);
  const { transport, file, text } = await loggedIn({ ...config, "id-token": token });
  const before = text();
  expect([await get(transport), calls.length, text()]).toEqual([`Bearer ${token}`, 0, before]);

  vi.setSystemTime(Date.now() + 595_000);
  onTestFinished(() => vi.useRealTimers());
  const second = (await connect({ kubeconfig: file, execPlugins: [] })).transport;
  onTestFinished(() => second.close());
  const sent = await Promise.all([transport, second, transport, second].map(get));
  expect(issued).toHaveLength(1);
  expect(sent).toEqual(Array(4).fill(`Bearer ${issued[0]}`));
  expect(text()).toContain("refresh-token: refresh-1");
  expect(existsSync(`${file}.lock`)).toBe(false);
});

test("a token that another program saved meanwhile is used, and the spent refresh token is not", async () => {
  const { config, calls } = await oidcIssuer();
  const { transport, file, text } = await loggedIn(config);
  const token = jwt("other", 600);
  writeFileSync(file, text().replace(config["id-token"], token));
  expect([await get(transport), calls.length]).toEqual([`Bearer ${token}`, 0]);
});

test("the refresh token is not used while its replacement could not be saved", async () => {
  const { config, issued } = await oidcIssuer();
  const { transport, file } = await loggedIn(config);
  writeFileSync(`${file}.lock`, "");
  expect((await failureOf(get(transport))).message).toMatch(/not refreshed.*config\.lock exists; remove it/);
  expect([issued, existsSync(`${file}.lock`)]).toEqual([[], true]);
});

test.each([
  [{ "refresh-token": "hunter2" }, /refused \(HTTP 40\d, invalid_\w+\); log in again/],
  [{ "idp-issuer-url": "http://issuer.invalid" }, /not an https URL/],
  [{ "client-id": "" }, /needs an idp-issuer-url and a client-id/],
  [{ "idp-certificate-authority": "./absent" }, /cannot read the idp-certificate-authority/],
  [{ "id-token": "", "refresh-token": "" }, /neither an id-token nor a refresh-token/],
])("%j fails without a secret in the message, and leaves the kubeconfig alone", async (change, message) => {
  const { transport, text, calls } = await loggedIn({ ...(await oidcIssuer()).config, ...change });
  const before = text();
  const error = await failureOf(get(transport));
  expect(error).toMatchObject({ failure: "credentials", message: expect.stringMatching(message) });
  expect(error.message).not.toContain("hunter2");
  expect([text(), calls]).toEqual([before, []]);
});

// When this fails, see whether oidc-issuer.ts can go. A replacement must also send client-secret, and keep a refresh
// token that the issuer does not rotate.
test("client-node cannot refresh a token: it fails before it asks the issuer", async () => {
  const { config, calls } = await oidcIssuer();
  const library = new KubeConfig();
  library.loadFromClusterAndUser(
    { name: "cluster", server: "https://api.invalid", skipTLSVerify: false },
    { name: "user", authProvider: { name: "oidc", config } },
  );
  await expect(library.applyToHTTPSOptions({})).rejects.toThrow("must be an instance of URL");
  expect(calls).toEqual([]);
});
