import { SingleFlight } from "../../async/single-flight.ts";
import { type JsonObject, objectAt, textAt } from "../../json/value.ts";
import { KubeError } from "../errors.ts";
import { tokenExpiry } from "./jwt.ts";
import type { KubeconfigEntry } from "./kubeconfig.ts";
import { tokenRefresher } from "./oidc-issuer.ts";
import { tokenStoreOf } from "./oidc-store.ts";
import type { CredentialSource } from "./target.ts";

/** As in kubectl, a token is replaced this long before it expires. */
const MARGIN_MS = 10_000;
/** A token that arrives nearly expired is still not refreshed for every request. */
const SHORTEST_USE_MS = 1000;

/** A refresh token may be good for one use, so the connections of a process share a refresh that is under way. */
const refreshing = new SingleFlight<string>("while-loading");

/** The `oidc` auth-provider: the user's id-token, refreshed and saved as kubectl does when it has expired. */
export function oidcProvider(user: KubeconfigEntry, env: NodeJS.ProcessEnv): CredentialSource {
  const store = tokenStoreOf(user);

  async function refresh(config: JsonObject, signal: AbortSignal): Promise<string> {
    const exchange = await tokenRefresher({ ...user, fields: config }, env, signal);
    // Another program may have refreshed meanwhile.
    const current = store.read();
    const stored = validToken(current);
    if (stored) return stored;
    await store.checkWritable();
    const tokens = await exchange(textAt(current, "refresh-token") ?? "");
    // An answer without an id-token has still used up the old refresh token.
    await store.save(tokens);
    if (tokens["id-token"]) return tokens["id-token"];
    throw new KubeError(
      "credentials",
      `the OIDC issuer of ${user.label} gave no id-token; log in with the scope openid`,
    );
  }

  async function idToken(signal: AbortSignal): Promise<string> {
    const config = store.read();
    const refreshToken = textAt(config, "refresh-token");
    // One that cannot be refreshed is sent as it is, and the server decides.
    const token = refreshToken ? validToken(config) : textAt(config, "id-token");
    if (token) return token;
    if (!refreshToken) {
      throw new KubeError("credentials", `${user.label} has neither an id-token nor a refresh-token; log in again`);
    }
    return refreshing.get(JSON.stringify([user.label, refreshToken]), () => refresh(config, signal), signal);
  }

  return {
    kind: "auth-provider",
    async fetch(signal) {
      const token = await idToken(signal);
      return { token, goodUntil: Math.max(replaceAt(token), Date.now() + SHORTEST_USE_MS) };
    },
  };
}

export function isOidc({ fields }: KubeconfigEntry): boolean {
  return textAt(objectAt(fields, "auth-provider"), "name") === "oidc";
}

function replaceAt(token: string): number {
  return (tokenExpiry(token)?.getTime() ?? Number.POSITIVE_INFINITY) - MARGIN_MS;
}

function validToken(config: JsonObject): string | undefined {
  const token = textAt(config, "id-token");
  return token && Date.now() < replaceAt(token) ? token : undefined;
}
