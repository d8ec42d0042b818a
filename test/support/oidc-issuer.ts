import { text } from "node:stream/consumers";
import { scriptedServer } from "./scripted-server.ts";

export function jwt(name: string, secondsLeft: number) {
  const part = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
  return `${part({ alg: "none" })}.${part({ sub: name, exp: Math.floor(Date.now() / 1000) + secondsLeft })}.unsigned`;
}

/**
 * An OIDC issuer that takes each refresh token once, starting with `refresh-0`, unless it does not `rotate`.
 * `config` is an auth-provider's, with an expired id-token. `issued` are the id-tokens that it gave.
 */
export async function oidcIssuer({ tls, rotate = true, clientIn = "header", lifetime = 3600 } = {}) {
  const issued: string[] = [];
  let valid = "refresh-0";
  const { url, calls } = await scriptedServer(async ({ request, path, json }) => {
    if (path === "/realm/.well-known/openid-configuration") {
      return json({ issuer: `${url}/realm`, token_endpoint: `${url}/token` });
    }
    const form = Object.fromEntries(new URLSearchParams(await text(request)));
    const [id, secret] =
      clientIn === "form"
        ? [form.client_id, form.client_secret]
        : atob(request.headers.authorization?.slice("Basic ".length) ?? "")
            .split(":")
            .map(decodeURIComponent);
    const answer = (body, code) => json(body, code, { "content-type": "application/json" });
    if (id !== "kube" || secret !== "hunter2/+") return answer({ error: "invalid_client" }, 401);
    if (form.grant_type !== "refresh_token" || form.refresh_token !== valid) {
      return answer({ error: "invalid_grant", error_description: form.refresh_token }, 400);
    }
    issued.push(jwt(`login-${issued.length}`, lifetime));
    if (rotate) valid = `refresh-${issued.length}`;
    answer(
      { access_token: "a", token_type: "Bearer", id_token: issued.at(-1), ...(rotate && { refresh_token: valid }) },
      200,
    );
  }, tls);
  const config = {
    "idp-issuer-url": `${url}/realm`,
    "client-id": "kube",
    "client-secret": "hunter2/+",
    "id-token": jwt("old", -60),
    "refresh-token": "refresh-0",
  };
  return { config, issued, calls };
}
