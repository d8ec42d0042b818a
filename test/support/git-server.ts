// Real Git servers on loopback, until the test ends: `git http-backend` behind HTTP or TLS, and sshd.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { userInfo } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { freePort } from "../../hack/cluster/port.ts";
import { output, spawnTethered, terminate } from "../../hack/cluster/process.ts";
import { findProgram, tool } from "../../hack/cluster/tools.ts";
import { gitSource } from "../../src/sources/git/source.ts";
import { tempDir, tempFile } from "./files.ts";
import { base64 } from "./markers.ts";

const NO_CONFIG = { GIT_CONFIG_NOSYSTEM: "1", GIT_CONFIG_GLOBAL: "/dev/null" };

/** A repository whose branch `main` has these files in its first commit. */
export async function repository(files: Record<string, string | Uint8Array>) {
  const directory = tempDir();
  const author = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
  const git = async (...args: string[]) =>
    (await output("git", [...author, ...args], { cwd: directory, env: NO_CONFIG })).trim();
  const commit = async (changed: typeof files = {}) => {
    for (const [name, content] of Object.entries(changed)) {
      mkdirSync(dirname(join(directory, name)), { recursive: true });
      writeFileSync(join(directory, name), content);
    }
    await git("add", "--all");
    await git("commit", "--allow-empty", "-m", "change");
    return git("rev-parse", "HEAD");
  };
  await git("init", "--initial-branch=main");
  return { directory, git, commit, first: await commit(files) };
}

/** `accepts` lists the Authorization headers that may read; without it everyone may. `tls` is for `createServer`. */
export async function serveHttp({ directory }, { accepts, tls, address = "127.0.0.1" } = {}) {
  const seen = { authorizations: [], fetches: 0 };
  const serve = async (request, response) => {
    const { authorization } = request.headers;
    const body = await buffer(request);
    seen.authorizations.push(authorization);
    if (accepts && !accepts.includes(authorization)) {
      // A careless server, which repeats what it was sent.
      response.writeHead(401, { "www-authenticate": "Basic", "content-type": "text/plain" });
      return response.end(`who is ${authorization}?`);
    }
    if (request.url.startsWith("/old/")) {
      return response.writeHead(301, { location: request.url.replace("/old/", "/shop.git/") }).end();
    }
    if (body.includes("command=fetch")) seen.fetches++;
    return backend(directory, request, body, response);
  };
  const listener = (request, response) => void serve(request, response).catch(() => response.destroy());
  const server = tls ? createTlsServer(tls, listener) : createServer(listener);
  await once(server.listen(0, address), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  const host = `${tls ? "localhost" : address}:${server.address().port}`;
  return { host, url: `${tls ? "https" : "http"}://${host}/shop.git`, seen };
}

async function backend(directory: string, { url, method, headers }, body: Buffer, response) {
  const [path, query = ""] = url.split("?");
  const env = {
    ...NO_CONFIG,
    PATH: process.env.PATH,
    GIT_PROJECT_ROOT: directory,
    GIT_HTTP_EXPORT_ALL: "1",
    GIT_PROTOCOL: headers["git-protocol"],
    PATH_INFO: path.replace(/^\/shop\.git/, "/.git"),
    QUERY_STRING: query,
    REQUEST_METHOD: method,
    CONTENT_TYPE: headers["content-type"],
    HTTP_CONTENT_ENCODING: headers["content-encoding"],
  };
  const child = spawn("git", ["http-backend"], { env, stdio: ["pipe", "pipe", "ignore"] });
  child.stdin.on("error", () => {}).end(body);
  const answer = await buffer(child.stdout);
  const end = answer.indexOf("\r\n\r\n");
  const lines = String(answer.subarray(0, end)).split("\r\n");
  const { Status = "200", ...rest } = Object.fromEntries(lines.map((line) => line.split(": ")));
  response.writeHead(Number.parseInt(Status, 10), rest).end(answer.subarray(end + 4));
}

/** A certificate for one name that is its own authority. */
export async function certificate(name = "localhost") {
  const cwd = tempDir();
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -keyout key -out cert";
  await output("openssl", `${request} -subj /CN=${name} -addext subjectAltName=DNS:${name}`.split(" "), { cwd });
  return { key: readFileSync(join(cwd, "key"), "utf8"), cert: readFileSync(join(cwd, "cert"), "utf8") };
}

export async function sshKey(passphrase = "") {
  const path = join(tempDir(), "key");
  const keygen = join(dirname(await tool("sshd")), "ssh-keygen");
  await output(findProgram("ssh-keygen") ?? keygen, ["-q", "-t", "ed25519", "-a", "1", "-N", passphrase, "-f", path]);
  return { path, identity: readFileSync(path, "utf8"), publicKey: readFileSync(`${path}.pub`, "utf8") };
}

/** Lets these keys read the repository as the current user, and do nothing else. */
export async function serveSsh({ directory }, keys: { publicKey: string }[]) {
  const [sshd, hostKey, port] = await Promise.all([tool("sshd"), sshKey(), freePort()]);
  const only = `restrict,command="${findProgram("git")} upload-pack ${directory}"`;
  const home = tempDir({ authorized: keys.map(({ publicKey }) => `${only} ${publicKey}`).join("") });
  const settings = [
    `ListenAddress=127.0.0.1:${port}`,
    `HostKey=${hostKey.path}`,
    `AuthorizedKeysFile=${join(home, "authorized")}`,
    "AuthenticationMethods=publickey",
    "AcceptEnv=GIT_PROTOCOL",
    "StrictModes=no",
    "PidFile=none",
    "PerSourcePenalties=no",
  ];
  const { user, wrapper } = unprivileged();
  const [program, ...args] = [...wrapper, sshd, "-D", "-e", "-f", "/dev/null", ...settings.map((each) => `-o${each}`)];
  const server = spawnTethered(program, args);
  onTestFinished(async () => {
    await terminate(server, "SIGTERM");
  });
  let log = "";
  server.stderr.on("data", (chunk) => (log += chunk));
  await expect.poll(() => log).toContain("Server listening");
  // For a machine without an ssh client of its own.
  if (!findProgram("ssh")) process.env.PATH += delimiter + dirname(sshd);
  const url = `ssh://${user}@localhost:${port}/shop.git`;
  return { url, port, known_hosts: `[localhost]:${port} ${hostKey.publicKey}` };
}

/** Under root sshd wants a system account and /var/empty. So there it runs as a plain user, in namespaces of its own. */
function unprivileged() {
  if (process.getuid() !== 0) return { user: userInfo().username, wrapper: [] };
  const passwd = tempFile("passwd", `reader:*:1000:1000::${tempDir()}:/bin/sh\n`);
  const script = 'mount --bind "$0" /etc/passwd && exec unshare --map-user=1000 --map-group=1000 "$@"';
  return { user: "reader", wrapper: ["unshare", "--map-root-user", "--mount", "sh", "-c", script, passwd] };
}

/** A PATH whose git and ssh note their command lines before they run. */
export function recordingPath() {
  const bin = tempDir({ log: "" });
  for (const name of ["git", "ssh"].filter((each) => findProgram(each))) {
    const script = `#!/bin/sh\necho "${name} $*" >> '${bin}/log'\nexec '${findProgram(name)}' "$@"\n`;
    writeFileSync(join(bin, name), script, { mode: 0o755 });
  }
  return { PATH: bin + delimiter + process.env.PATH, commandLines: () => readFileSync(join(bin, "log"), "utf8") };
}

export const basic = (username: string, password: string) => `Basic ${base64(`${username}:${password}`)}`;

/** Loads a Git source in this process, with a Secret of these keys. */
export function loadGit(spec: object, secret?: Record<string, string>, scope: object = {}, signal?: AbortSignal) {
  const data = Object.fromEntries(Object.entries(secret ?? {}).map(([key, value]) => [key, base64(value)]));
  const observer = {
    observe: async ([address], seen) => seen(address, { state: "present", object: { metadata: {}, data } }),
  };
  const addresses = { allowedHosts: [], loopback: true };
  const source = gitSource(
    { ...spec, ...(secret && { secretRef: { name: "login" } }) },
    { namespace: "shop", observer, addresses, ...scope },
  );
  return source.load(signal ?? new AbortController().signal);
}
