import { ValidationError } from "../api/validate.ts";
import { isObject, type JsonObject, textAt } from "../json/value.ts";
import { REREAD_MS } from "../kube/config/credentials.ts";
import { parseKubeconfig } from "../kube/config/kubeconfig.ts";
import { contextTarget, type Credential, type Target } from "../kube/config/target.ts";
import { processEnvironment } from "../kube/connect.ts";
import { KubeError } from "../kube/errors.ts";
import type { KubeConfigLike } from "./transport.ts";

const WHERE = "the KubeConfig";

/**
 * The server and user of a caller's own KubeConfig. Only its OIDC tokens are ever changed, as KubeConfig itself does on
 * a refresh.
 */
export async function targetOf(given: KubeConfigLike, context: string | undefined): Promise<Target> {
  if (typeof given.exportConfig !== "function") {
    throw new ValidationError("kubeconfig: must be a path, or a KubeConfig of @kubernetes/client-node");
  }
  const config = parseKubeconfig(given.exportConfig(), WHERE);
  const name = context || config.currentContext;
  if (!name) throw new KubeError("config", `${WHERE} has no current context; load it, or give the option context`);
  const target = await contextTarget(config, name, WHERE, processEnvironment());
  const userName = textAt(config.contexts.get(name)?.fields, "user");
  const provider = given.getUsers().find((user) => user.name === userName)?.authProvider;
  const { fields } = target.user;
  // loadFromCluster() names the pod's token in this way.
  const tokenFile = textAt(fields, "auth-provider", "config", "tokenFile");
  if (tokenFile) fields.tokenFile = tokenFile;
  if (isObject(provider)) fields["auth-provider"] = provider as JsonObject;
  if (name !== config.currentContext) return target;
  return { ...target, otherwise: { kind: provider ? "auth-provider" : "none", fetch: () => authenticate(given) } };
}

/** The credential from an authenticator that the caller added with `addAuthenticator`. */
async function authenticate(given: KubeConfigLike): Promise<Credential> {
  const options: { headers?: Record<string, string>; cert?: string | Buffer; key?: string | Buffer } = {};
  await given.applyToHTTPSOptions(options).catch(() => {
    throw new KubeError("credentials", `the authenticator of ${WHERE} failed; call applyToHTTPSOptions to see why`);
  });
  const header = Object.entries(options.headers ?? {}).find(([name]) => name.toLowerCase() === "authorization");
  const token = header?.[1].replace(/^Bearer /i, "");
  const goodUntil = Date.now() + REREAD_MS;
  return { token, certificate: options.cert?.toString(), key: options.key?.toString(), goodUntil };
}
