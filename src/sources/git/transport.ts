import { join } from "node:path";
import { type AddressRule, bracketed } from "../../net/address-rule.ts";
import { resolveAllowed } from "../../net/resolve.ts";
import { type Route, routeTo } from "../../net/route.ts";
import { authorization, type Credentials } from "./credentials.ts";
import { withRelay } from "./relay.ts";
import type { Remote } from "./remote.ts";
import { type GitCall, GitFailure, git } from "./run.ts";
import { type WriteTempFile, withTempFiles } from "../workspace.ts";
import { writeNamedFile } from "../write-file.ts";

/** A repository, with the credentials and the address rule for connecting to it. */
export interface RemoteAccess {
  remote: Remote;
  credentials: Credentials;
  rule: AddressRule;
}

type GitSettings = Pick<GitCall, "config" | "env">;

/** Runs git against the remote, which `args` call `origin`, at addresses that the rule has passed and at no other. */
export async function gitRemote(
  access: RemoteAccess,
  call: Omit<GitCall, "cwd">,
  signal: AbortSignal,
): Promise<string> {
  const { remote, credentials, rule } = access;
  const route: Route =
    remote.protocol === "ssh"
      ? { addresses: await resolveAllowed(remote.destination, rule) }
      : await routeTo(new URL(remote.url), rule);
  return withTempFiles(async (writeTempFile, cwd) => {
    const run = ({ config, env }: GitSettings) => {
      const origin = { "remote.origin.url": remote.url, [`protocol.${remote.protocol}.allow`]: "always" };
      return git({ ...call, cwd, config: { ...call.config, ...config, ...origin }, env }, signal);
    };
    const overHttp = async (connection: GitCall["config"]) =>
      run(await httpSettings(credentials, connection, writeTempFile));
    if (route.tunnel) return withRelay(route.tunnel, signal, (relay) => overHttp({ "http.proxy": relay }));
    const addresses = route.addresses.map(({ address }) => address);
    // The wildcard holds however curl spells the host.
    const pinned = `*:${remote.destination.port}:${addresses.map(bracketed).join(",")}`;
    if (remote.protocol !== "ssh") return overHttp({ "http.curloptResolve": pinned });

    // ssh takes one address, where curl takes them all.
    for (;;) {
      try {
        return await run(await sshSettings(access, addresses.shift() ?? "", writeTempFile, cwd));
      } catch (error) {
        if (!(error instanceof GitFailure && error.unreachable && addresses.length > 0)) throw error;
      }
    }
  });
}

async function httpSettings(credentials: Credentials, connection: GitCall["config"], writeTempFile: WriteTempFile) {
  const { ca, clientCertificate, clientKey } = credentials;
  const header = authorization(credentials);
  const config = {
    ...connection,
    // Git would follow one without asking the address rule.
    "http.followRedirects": "false",
    // A git that outlives a killed parent has nobody else to end its wait.
    "http.lowSpeedLimit": "1",
    "http.lowSpeedTime": "120",
    "http.extraHeader": header && `Authorization: ${header}`,
    "http.sslCAInfo": ca ? await writeTempFile(ca) : process.env.GIT_SSL_CAINFO || process.env.SSL_CERT_FILE,
    "http.sslCert": clientCertificate && (await writeTempFile(clientCertificate)),
    "http.sslKey": clientKey && (await writeTempFile(clientKey)),
  };
  // Only the trace tells the status and the target of a redirect. Git blanks the Authorization header in it.
  return { config, env: { GIT_TRACE_CURL: "2", GIT_TRACE_CURL_NO_DATA: "1", GIT_TRACE_BARE: "1" } };
}

async function sshSettings(
  { remote, credentials }: RemoteAccess,
  address: string,
  writeTempFile: WriteTempFile,
  directory: string,
) {
  const { identity = "", knownHosts = "", username, password } = credentials;
  const { host, port } = remote.destination;
  const options = {
    Hostname: address.replaceAll("%", "%%"),
    // The name that known_hosts has for the server.
    HostKeyAlias: port === 22 ? host : `[${host}]:${port}`,
    User: username,
    IdentityFile: sshPath(await writeTempFile(identity)),
    UserKnownHostsFile: sshPath(await writeTempFile(knownHosts)),
    GlobalKnownHostsFile: "/dev/null",
    StrictHostKeyChecking: "yes",
    CheckHostIP: "no",
    UpdateHostKeys: "no",
    IdentitiesOnly: "yes",
    IdentityAgent: "none",
    PreferredAuthentications: "publickey",
    BatchMode: password ? "no" : "yes",
    ConnectTimeout: "10",
    ServerAliveInterval: "40",
  };
  const words = ["ssh", "-F", "/dev/null", ...Object.entries(options).map(([name, value]) => `-o${name}=${value}`)];
  // Git gives this command to a shell.
  const GIT_SSH_COMMAND = words.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" ");
  return { env: { GIT_SSH_COMMAND, GIT_SSH_VARIANT: "ssh", ...(password && (await passphrase(password, directory))) } };
}

/** As in Flux, `password` beside a key is its passphrase. ssh takes one only from a program. */
async function passphrase(password: string, directory: string) {
  const program = join(directory, "askpass");
  await writeNamedFile(program, "#!/bin/sh\nprintf '%s\\n' \"$KEY_PASSPHRASE\"\n", { mode: 0o700 });
  return { SSH_ASKPASS: program, SSH_ASKPASS_REQUIRE: "force", KEY_PASSPHRASE: password };
}

function sshPath(path: string): string {
  return `"${path.replaceAll("%", "%%")}"`;
}
