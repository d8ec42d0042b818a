import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { connect as dial } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { kubeconfigText } from "../../../hack/cluster/kubeconfig.ts";
import {
  connectWith,
  failureOf,
  never,
  scratch,
  scripted,
  scriptedServer,
} from "../../../test/support/scripted-server.ts";
import { connect } from "../connect.ts";
import { toUnobserved } from "../errors.ts";

const get = (transport) => transport.request({ path: "/api" }, never);
const times = (count, make) => Promise.all(Array.from({ length: count }, make));
const echo = ({ request, json }) => json(request.headers.authorization ?? null);
const accepts = (token) => (call) =>
  call.request.headers.authorization === `Bearer ${token()}` ? echo(call) : call.status(401, "Unauthorized");

function advanceClock(ms) {
  vi.setSystemTime(Date.now() + ms);
  onTestFinished(() => vi.useRealTimers());
}

describe("tokens", () => {
  test("a token file is read again after a 401, and after a minute", async () => {
    let valid = "one";
    const files = { token: "one\n" };
    const { transport, directory } = await scripted(
      accepts(() => valid),
      { tokenFile: "token" },
      { files },
    );
    expect(await get(transport)).toBe("Bearer one");
    writeFileSync(join(directory, "token"), (valid = "two"));
    expect(await times(30, () => get(transport))).toEqual(Array(30).fill("Bearer two"));

    const lenient = await scripted(echo, { tokenFile: join(directory, "token") });
    await get(lenient.transport);
    writeFileSync(join(directory, "token"), "three");
    advanceClock(61_000);
    expect(await get(lenient.transport)).toBe("Bearer three");
    expect(lenient.sockets).toHaveLength(1);
  });

  test("an expired token says when it expired, and is sent once", async () => {
    const token = `head.${Buffer.from('{"exp":1700000000}').toString("base64url")}.signature`;
    const { transport, calls } = await scripted(
      accepts(() => "other"),
      { token },
    );
    expect((await failureOf(get(transport))).message).toContain(
      "rejected the token, which expired at 2023-11-14T22:13:20",
    );
    expect(calls).toHaveLength(1);
  });

  test.each([
    [{ tokenFile: "./absent" }, /cannot read the tokenFile .*absent of user .*ENOENT/],
    [{ tokenFile: "hunter2" }, /cannot read the tokenFile of user/],
    [{ token: "hunter2\nmore" }, /characters that no token has/],
    [{ "client-certificate-data": btoa("hunter2") }, /no key/],
    [{ "client-certificate-data": btoa("x"), "client-key-data": btoa("hunter2") }, /cannot be used/],
  ])("%j is no credential", async (user, message) => {
    const { transport, calls } = await scripted(echo, user);
    const unobserved = toUnobserved(await failureOf(get(transport)));
    expect(unobserved).toMatchObject({ reason: "no-credentials", message: expect.stringMatching(message) });
    expect(unobserved.message).not.toContain("hunter2");
    expect(calls).toEqual([]);
  });

  test.each([
    [{ username: "a", password: "b" }, "basic", "Basic YTpi"],
    [{ "auth-provider": { name: "oidc", config: { "id-token": "id" } } }, "auth-provider", "Bearer id"],
    [{ token: "own", exec: { command: "never-run" } }, "token", "Bearer own"],
    [{}, "none", null],
  ])("%j is the credential %s", async (user, credential, header) => {
    const { transport, provenance, url } = await scripted(echo, user);
    expect(provenance).toEqual({ server: url, credential });
    expect(await get(transport)).toBe(header);
  });
});

describe("plugins", () => {
  const script = (body) =>
    `#!/bin/sh\ncd "$(dirname "$0")"\necho "$*|$REGION|$KUBERNETES_EXEC_INFO" >> runs\n${body}\n`;
  const counting = (more = "") => script(`echo '{"status":{"token":"t'$(($(wc -l < runs)))'"${more}}}'`);
  const exec = { apiVersion: "client.authentication.k8s.io/v1", command: "./login", interactiveMode: "Never" };
  const withPlugin = (server, login, user = { exec }) =>
    scripted(server, user, { files: { login }, execPlugins: ["login"] });
  const runs = (directory) => readFileSync(join(directory, "runs"), "utf8").trim().split("\n");

  test("one run serves 200 requests, with the arguments, environment and cluster", async () => {
    const user = { exec: { ...exec, args: ["a b"], env: [{ name: "REGION", value: "eu" }], provideClusterInfo: true } };
    const { transport, directory, url } = await withPlugin(echo, counting(), user);
    expect(await times(200, () => get(transport))).toEqual(Array(200).fill("Bearer t1"));
    const [args, region, info] = runs(directory)[0].split("|");
    expect([args, region]).toEqual(["a b", "eu"]);
    expect(JSON.parse(info)).toMatchObject({ apiVersion: exec.apiVersion, spec: { cluster: { server: url } } });
  });

  test("runs again when its token expires", async () => {
    const expiry = new Date(Date.now() + 600_000).toISOString();
    const { transport } = await withPlugin(echo, counting(`,"expirationTimestamp":"${expiry}"`));
    await get(transport);
    advanceClock(300_000);
    expect(await get(transport)).toBe("Bearer t1");
    advanceClock(300_000);
    expect(await get(transport)).toBe("Bearer t2");
  });

  test("runs once more after a 401, not once for each", async () => {
    const cured = await withPlugin(
      accepts(() => "t2"),
      counting(),
    );
    expect(await times(50, () => get(cured.transport))).toEqual(Array(50).fill("Bearer t2"));
    const hopeless = await withPlugin(
      accepts(() => "none"),
      counting(),
    );
    await times(50, () => failureOf(get(hopeless.transport)));
    expect(runs(hopeless.directory)).toHaveLength(2);
  });

  test.each([
    ["echo hunter2; exit 3", /failed \(exit 3\)/],
    ["echo hunter2", /did not print JSON/],
    ["echo '{}'", /neither a token/],
  ])("`%s` fails all requests with one run", async (body, message) => {
    const { transport, directory } = await withPlugin(echo, script(body));
    const errors = await times(100, () => failureOf(get(transport)));
    expect(errors[99]).toMatchObject({ failure: "credentials", message: expect.stringMatching(message) });
    expect(errors[99].message).not.toContain("hunter2");
    expect(runs(directory)).toHaveLength(1);
  });

  test("one that is not installed gives its hint", async () => {
    const { transport } = await withPlugin(echo, "", {
      exec: { ...exec, command: "absent/login", installHint: "get it" },
    });
    expect((await failureOf(get(transport))).message).toMatch(/could not be started \(ENOENT\); get it/);
  });

  test("close ends one that hangs", async () => {
    const { transport, directory } = await withPlugin(echo, script("echo $$ > new; mv new pid; exec sleep 60"));
    const failure = failureOf(get(transport));
    await expect.poll(() => existsSync(join(directory, "pid"))).toBe(true);
    transport.close();
    expect((await failure).failure).toBe("closed");
    const pid = Number(readFileSync(join(directory, "pid"), "utf8"));
    await vi.waitFor(() => expect(() => process.kill(pid, 0)).toThrow("ESRCH"), 20_000);
  });

  test.each([{ exec }, { "auth-provider": { name: "gcp", config: { "cmd-path": "./login" } } }])(
    "%j is refused unless allowed",
    async (user) => {
      const error = await failureOf(scripted(echo, user, { execPlugins: ["aws"] }));
      expect(error.message).toMatch(/"login", which is not allowed \(allowed: aws\).*--allow-exec-plugin/);
    },
  );

  test("a cmd-path runs without a shell", async () => {
    const config = { "cmd-path": "./login", "cmd-args": "a; echo $HOME", "token-key": "{.status.token}" };
    const { transport, directory } = await withPlugin(echo, counting(), { "auth-provider": { name: "gcp", config } });
    expect(await get(transport)).toBe("Bearer t1");
    expect(runs(directory)[0]).toMatch(/^a; echo \$HOME\|/);
  });
});

describe.skipIf(spawnSync("openssl", ["version"]).status !== 0)("TLS", () => {
  function selfSigned(name) {
    const cwd = scratch();
    const command = `req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=${name} -addext subjectAltName=DNS:${name}`;
    execFileSync("openssl", command.split(" "), { cwd, stdio: "ignore" });
    return { cert: readFileSync(join(cwd, "cert"), "utf8"), key: readFileSync(join(cwd, "key"), "utf8") };
  }

  async function tlsServer() {
    const identity = selfSigned("api.test");
    const script = ({ request, json }) => json(request.socket.getPeerCertificate().subject?.CN ?? "nobody");
    const server = await scriptedServer(script, { ...identity, requestCert: true, rejectUnauthorized: false });
    const cluster = {
      server: server.url,
      "certificate-authority-data": btoa(identity.cert),
      "tls-server-name": "api.test",
    };
    return { ...server, cluster };
  }

  test("the server is verified, by authority and name, unless the kubeconfig says not to", async () => {
    const { cluster, url } = await tlsServer();
    const through = async (settings) => get((await connectWith(settings)).transport);
    expect(await through(cluster)).toBe("nobody");
    expect(await through({ server: url, "insecure-skip-tls-verify": true })).toBe("nobody");
    expect((await failureOf(through({ server: url }))).failure).toBe("tls");
    expect((await failureOf(through({ ...cluster, "tls-server-name": undefined }))).failure).toBe("tls");
  });

  test("a rotated client certificate gets a new connection", async () => {
    const { cluster, sockets } = await tlsServer();
    const user = { "client-certificate": "cert", "client-key": "key" };
    const { transport, directory } = await connectWith(cluster, user, { files: selfSigned("alice") });
    expect([await get(transport), await get(transport), sockets.length]).toEqual(["alice", "alice", 1]);
    for (const [name, text] of Object.entries(selfSigned("bob"))) writeFileSync(join(directory, name), text);
    advanceClock(61_000);
    expect(await get(transport)).toBe("bob");
  });

  test.each(["a kubeconfig", "a pod"])("a rotated certificate authority is read again, for %s", async (home) => {
    const [old, next] = [selfSigned("localhost"), selfSigned("localhost")];
    const { server, sockets } = await scriptedServer(({ json }) => json("fine"), old);
    const port = String(server.address().port);
    const config = kubeconfigText({ server: `https://localhost:${port}`, "certificate-authority": "../ca.crt" }, {});
    const directory = scratch({ "ca.crt": old.cert, token: "t", ...(home !== "a pod" && { ".kube/config": config }) });
    const env = { KUBERNETES_SERVICE_HOST: "localhost", KUBERNETES_SERVICE_PORT: port };
    const { transport, inPod } = await connect(
      { execPlugins: [] },
      { env, home: directory, serviceAccountDirectory: directory },
    );
    onTestFinished(() => transport.close());
    const trust = (text) => writeFileSync(join(directory, "ca.crt"), text);
    expect([inPod, await get(transport)]).toEqual([home === "a pod", "fine"]);

    trust("");
    advanceClock(61_000);
    expect([await get(transport), sockets.length]).toEqual(["fine", 1]);

    server.setSecureContext(next);
    server.closeAllConnections();
    expect((await failureOf(get(transport))).failure).toBe("tls");
    trust(next.cert);
    expect(await times(20, () => get(transport))).toEqual(Array(20).fill("fine"));

    // An authority that has left the file is no longer trusted, though connections were open.
    trust(old.cert);
    advanceClock(61_000);
    expect((await failureOf(get(transport))).failure).toBe("tls");
  });

  test("proxy-url tunnels through one kept connection, and a refusal names the proxy but not its password", async () => {
    const { cluster, server } = await tlsServer();
    const proxy = await scriptedServer(() => {});
    proxy.server.on("connect", (request, socket) => {
      if (request.headers["proxy-authorization"] !== `Basic ${btoa("me:right")}`)
        return socket.end("HTTP/1.1 407 No\r\n\r\n");
      const upstream = dial(server.address().port, "127.0.0.1", () => socket.write("HTTP/1.1 200 OK\r\n\r\n"));
      socket
        .on("error", () => {})
        .pipe(upstream.on("error", () => {}))
        .pipe(socket);
    });
    const through = (password) =>
      connectWith({ ...cluster, "proxy-url": proxy.url.replace("//", `//me:${password}@`) });
    const { transport } = await through("right");
    expect([await get(transport), await get(transport), proxy.sockets.length]).toEqual(["nobody", "nobody", 1]);
    const { message } = await failureOf(get((await through("hunter2")).transport));
    expect(message).toContain(`through the proxy ${new URL(proxy.url).host}`);
    expect(message).toContain("the proxy answered HTTP 407");
    expect(message).not.toContain("hunter2");
  });

  test("proxy-url can be SOCKS", async () => {
    const { cluster, server } = await tlsServer();
    const proxy = await scriptedServer(() => {});
    proxy.server.removeAllListeners("connection").on("connection", (socket) => {
      proxy.sockets.push(socket.on("error", () => {}));
      socket.once("data", () => {
        socket.write(Buffer.from([5, 0]));
        socket.once("data", () => {
          socket.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
          socket.pipe(dial(server.address().port, "127.0.0.1").on("error", () => {})).pipe(socket);
        });
      });
    });
    const { transport } = await connectWith({ ...cluster, "proxy-url": proxy.url.replace("http", "socks5") });
    expect([await get(transport), await get(transport), proxy.sockets.length]).toEqual(["nobody", "nobody", 1]);
  });
});
