import { entriesOf, isObject, type Json, member } from "../../json/value.ts";

/** `[T]` is a list, and the key `*` stands for every key of a mapping. */
type Type = "string" | "boolean" | [Type] | { [key: string]: Type };

const strings = (...keys: string[]) => Object.fromEntries(keys.map((key) => [key, "string" as const]));

const CLUSTER: Type = {
  ...strings("server", "tls-server-name", "certificate-authority", "certificate-authority-data", "proxy-url"),
  "insecure-skip-tls-verify": "boolean",
};

const USER: Type = {
  ...strings("client-certificate", "client-certificate-data", "client-key", "client-key-data"),
  ...strings("token", "tokenFile", "username", "password", "as", "as-uid"),
  "as-groups": ["string"],
  "as-user-extra": { "*": ["string"] },
  "auth-provider": { name: "string", config: { "*": "string" } },
  exec: {
    ...strings("command", "apiVersion", "installHint", "interactiveMode"),
    args: ["string"],
    env: [strings("name", "value")],
    provideClusterInfo: "boolean",
  },
};

const KUBECONFIG: Type = {
  "current-context": "string",
  clusters: [{ name: "string", cluster: CLUSTER }],
  users: [{ name: "string", user: USER }],
  contexts: [{ name: "string", context: strings("cluster", "user", "namespace") }],
};

/**
 * The first field whose type kubectl refuses, and what is wrong with it. Ignoring `namespace: 123` would compare
 * another namespace. No value is quoted.
 */
export function typeError(value: Json | undefined, type: Type = KUBECONFIG, path = ""): [string, string] | undefined {
  if (value === undefined || value === null) return undefined;
  if (type === "boolean") return typeof value === type ? undefined : [path, "is not true or false"];
  if (type === "string") {
    if (typeof value === type) return undefined;
    return [path, typeof value === "object" ? "is not a string" : "is not a string; put it in quotes"];
  }
  if (Array.isArray(type)) {
    if (!Array.isArray(value)) return [path, "is not a list"];
    return value.map((item, index) => typeError(item, type[0], `${path}[${index}]`)).find(Boolean);
  }
  if (!isObject(value)) return [path, "is not a mapping"];
  return Object.entries(type)
    .flatMap(([key, inner]) => {
      const children = key === "*" ? entriesOf(value).map(([, child]) => child) : [member(value, key)];
      return children.map((child) => typeError(child, inner, path ? `${path}.${key}` : key));
    })
    .find(Boolean);
}
