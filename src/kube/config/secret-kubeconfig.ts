import { createHash } from "node:crypto";
import { isIP, type LookupFunction } from "node:net";
import type { ClusterSpec } from "../../api/policy.ts";
import { isObject, type JsonObject, member, objectAt, textAt } from "../../json/value.ts";
import { type AddressRule, type Destination, destinationOf, refusalOf } from "../../net/address-rule.ts";
import { pinnedTo, resolveAllowed } from "../../net/resolve.ts";
import { SECRETS } from "../core-kinds.ts";
import { KubeError } from "../errors.ts";
import { type KubeconfigEntry, parseKubeconfig } from "./kubeconfig.ts";
import { type Observer, observeOne, type Unobserved } from "../read/observation.ts";
import { restrictedExec } from "./secret-plugin.ts";
import { entriesOfContext, readCluster, type Target } from "./target.ts";

/** Cluster API and Flux write the first two, Crossplane the third and vcluster the last. */
const DEFAULT_KEYS = ["value", "value.yaml", "kubeconfig", "config"];

const ALLOWED = {
  cluster: ["server", "certificate-authority-data", "tls-server-name"],
  user: ["token", "client-certificate-data", "client-key-data"],
};

const A_FILE = "it names a file; embed the content, as kubectl config view --flatten does";
const OTHER_IDENTITY = "give the credential of that identity itself";
const OTHER_LOGIN = "use a token, a client certificate or an allowed exec plugin";

/** Ignoring one of these would connect differently from what the author intended. */
const REFUSED = {
  "certificate-authority": A_FILE,
  "client-certificate": A_FILE,
  "client-key": A_FILE,
  tokenFile: "it names a file; give the token itself",
  "proxy-url": "the server must be reached directly",
  "insecure-skip-tls-verify": "give certificate-authority-data",
  "auth-provider": OTHER_LOGIN,
  username: OTHER_LOGIN,
  as: OTHER_IDENTITY,
  "as-uid": OTHER_IDENTITY,
  "as-groups": OTHER_IDENTITY,
  "as-user-extra": OTHER_IDENTITY,
};

export interface SecretBinding extends Pick<ClusterSpec, "context"> {
  namespace: string;
  name: string;
  key?: string;
}

export interface SecretRestrictions {
  addresses: AddressRule;
  execPlugins: readonly string[];
}

export interface Bound {
  state: "bound";
  target: Target;
  /** Equal for an equal server and credential. It is derived from the credential, so it stays in memory. */
  identity: string;
}

export function unbound(message: string): Unobserved {
  return { state: "unobserved", reason: "no-binding", message };
}

/** The cluster that a Secret's kubeconfig leads to. Its author is not trusted: no file is read, and nothing is sent. */
export async function readBinding(
  binding: SecretBinding,
  observer: Observer,
  restrictions: SecretRestrictions,
  signal: AbortSignal,
): Promise<Bound | Unobserved> {
  const { namespace, name } = binding;
  const where = `Secret ${namespace}/${name}`;
  const secret = await observeOne(observer, { resource: SECRETS, namespace, name }, signal);
  if (secret.state === "gone") return unbound(`${where}, which is to hold the cluster's kubeconfig, does not exist`);
  if (secret.state === "unobserved") return { ...secret, message: `${where} cannot be read: ${secret.message}` };
  try {
    const content = kubeconfigIn(objectAt(secret.object, "data"), binding.key, where);
    return await bind(content, binding.context, where, restrictions);
  } catch (error) {
    if (error instanceof KubeError) return unbound(error.message);
    throw error;
  }
}

function kubeconfigIn(data: JsonObject, key: string | undefined, where: string): Buffer {
  const present = Object.keys(data);
  const wanted = key === undefined ? (present.length === 1 ? present : DEFAULT_KEYS) : [key];
  const encoded = wanted.map((each) => textAt(data, each)).find(Boolean);
  if (encoded) return Buffer.from(encoded, "base64");
  const advice = "name the right one in cluster.kubeConfigSecretRef.key";
  throw new KubeError("config", `${where} has nothing under the key ${wanted.join(" or ")}; ${advice}`);
}

async function bind(
  content: Buffer,
  context: string | undefined,
  where: string,
  restrictions: SecretRestrictions,
): Promise<Bound> {
  const config = parseKubeconfig(content, where);
  const name = context ?? config.currentContext;
  if (!name) throw new KubeError("config", `the kubeconfig in ${where} has no current context; set cluster.context`);
  const entries = entriesOfContext(config, name, where);
  const [server, user] = [allowedFields(entries.cluster, ALLOWED.cluster), allowedFields(entries.user, ALLOWED.user)];
  const exec = member(entries.user.fields, "exec");
  if (isObject(exec)) user.fields.exec = restrictedExec(exec, user.label, restrictions.execPlugins);

  // With no environment there is no proxy, which would resolve the name by itself.
  const cluster = await readCluster(server, {});
  const lookup = guardedLookup(destinationOf(new URL(cluster.server)), restrictions.addresses);
  return {
    state: "bound",
    target: { cluster: { ...cluster, lookup }, user, namespace: "default", inPod: false, foreign: true },
    identity: createHash("sha256")
      .update(JSON.stringify([server.fields, user.fields]))
      .digest("hex"),
  };
}

function allowedFields(entry: KubeconfigEntry, keys: string[]): KubeconfigEntry {
  for (const [key, why] of Object.entries(REFUSED)) {
    if (member(entry.fields, key)) throw new KubeError("config", `${key} of ${entry.label} is refused: ${why}`);
  }
  return { ...entry, fields: Object.fromEntries(keys.map((key) => [key, textAt(entry.fields, key) ?? ""])) };
}

/** A KubeError passes through a socket as it is; any other is reduced to its code. */
function unreachable({ message }: Error): Error {
  return new KubeError("unreachable", message);
}

/** Each new connection resolves the name once, and connects only to addresses that the rule allowed. */
function guardedLookup(destination: Destination, rule: AddressRule): LookupFunction {
  // A socket looks up no literal address.
  const refusal = isIP(destination.host) ? refusalOf(destination, destination.host, rule) : undefined;
  if (refusal) throw new KubeError("config", refusal);
  return (host, options, answer) =>
    void resolveAllowed(destination, rule).then(
      (addresses) => pinnedTo(addresses)(host, options, answer),
      (error: Error) => answer(unreachable(error), []),
    );
}
