import { isObject, member, objectAt, textAt } from "../../json/value.ts";
import { KubeError } from "../errors.ts";
import { type KubeconfigEntry, readReferenced } from "./kubeconfig.ts";
import { isOidc, oidcProvider } from "./oidc.ts";
import { execPlugin, providerCommand } from "./plugin.ts";
import type { Credential, CredentialSource, Target } from "./target.ts";

/** Files are read again this often, as kubectl does, and after any 401. */
export const REREAD_MS = 60_000;

const ANONYMOUS: CredentialSource = { kind: "none", fetch: async () => ({ goodUntil: Number.POSITIVE_INFINITY }) };

/** Where the target's credential comes from. Throws, before anything runs, if that is a plugin that is not allowed. */
export function credentialSource(target: Target, allowedPlugins: readonly string[]): CredentialSource {
  const { user, cluster } = target;
  // No credential crosses a network in the clear.
  if (cluster.server.startsWith("http:") && !cluster.loopback) return ANONYMOUS;
  const has = (...keys: string[]) => keys.some((key) => textAt(user.fields, key));
  const stored = (kind: CredentialSource["kind"], token?: string) => ({ kind, fetch: () => readStored(user, token) });
  if (isOidc(user) && !has("token", "tokenFile", "username")) {
    const oidc = oidcProvider(user, target.env ?? {});
    // A client certificate is presented beside the token.
    return { ...oidc, fetch: async (signal) => ({ ...(await readStored(user)), ...(await oidc.fetch(signal)) }) };
  }
  // As in kubectl, a credential in the file wins over a plugin.
  if (has("client-certificate", "client-certificate-data")) return stored("client-certificate");
  if (has("token", "tokenFile")) return stored(target.inPod ? "service-account" : "token");
  if (has("username")) return stored("basic");
  if (isObject(member(user.fields, "exec"))) return execPlugin(target, allowedPlugins);
  if (!isObject(member(user.fields, "auth-provider"))) return target.otherwise ?? ANONYMOUS;
  const provider = objectAt(user.fields, "auth-provider", "config");
  if (textAt(provider, "cmd-path")) return providerCommand(user, provider, allowedPlugins);
  const token = textAt(provider, "id-token") || textAt(provider, "access-token");
  if (token) return stored("auth-provider", token);
  if (target.otherwise) return target.otherwise;
  const advice = "run a kubectl command to log in, or use an exec plugin";
  throw new KubeError("credentials", `the auth-provider of ${user.label} holds no token; ${advice}`);
}

async function readStored(user: KubeconfigEntry, providerToken?: string): Promise<Credential> {
  const read = (key: string) => readReferenced(user, key, "credentials");
  const tokenFile = textAt(user.fields, "tokenFile");
  const token = (tokenFile ? await read("tokenFile") : textAt(user.fields, "token") || providerToken)?.trim();
  if (tokenFile && !token) throw new KubeError("credentials", `the tokenFile of ${user.label} is empty`);
  const [certificate, key] = await Promise.all([read("client-certificate"), read("client-key")]);
  if (certificate && !key) throw new KubeError("credentials", `${user.label} has a client certificate but no key`);
  const username = textAt(user.fields, "username");
  const basic = username && `${username}:${textAt(user.fields, "password") ?? ""}`;
  return { token, basic, certificate, key, goodUntil: Date.now() + REREAD_MS };
}
