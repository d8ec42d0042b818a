// Objects with a marked secret in every place that is masked, and the search for those marks.
// A new output joins test/secrets.test.ts with `expect(leaksIn({ name: output })).toEqual([])`.
import { apply } from "./kubectl.ts";
import { configMap } from "./policy.ts";

const MARK = "zq7hushmark";

export const base64 = (text: string) => Buffer.from(text).toString("base64");

/** A secret that `leaksIn` finds. `place` tells, in a failure, which one got out. */
export const marker = (place: string) => `${MARK}-${place}`;

/** A text has three base64 encodings, depending on its offset; the characters at each end depend on the neighbours. */
function spellings(text: string) {
  return [0, 1, 2].map((offset) => base64("x".repeat(offset) + text).slice(offset ? 4 : 0, -4));
}

/** Each mark in these outputs, plain or in base64, as `name: the text around it`. An output is text or any JSON. */
export function leaksIn(outputs: Record<string, unknown>): string[] {
  return Object.entries(outputs).flatMap(([name, output]) => {
    const text = typeof output === "string" ? output : JSON.stringify(output);
    return [MARK, ...spellings(MARK)].flatMap((mark) => {
      const at = text.indexOf(mark);
      return at < 0 ? [] : [`${name}: ${text.slice(Math.max(0, at - 60), at + 60)}`];
    });
  });
}

/** The same objects on either side, each secret with another value. The live side also has some of its own. */
export function markedObjects(side: "declared" | "live") {
  const mark = (place: string) => marker(`${place}-${side}`);
  const live = side === "live";
  const web = {
    name: "web",
    image: "web:1",
    args: [`--password=${mark("flag")}`, "--api-key", mark("argument"), "--port=80"],
    env: [
      { name: "DB_PASSWORD", value: mark("env") },
      { name: "DATABASE", value: `postgres://app:${mark("url")}@db/shop` },
      { name: "API_TOKEN", valueFrom: { secretKeyRef: { name: `login-${side}`, key: "token" } } },
    ],
    livenessProbe: { httpGet: { port: 80, httpHeaders: [{ name: "Authorization", value: mark("header") }] } },
  };
  const sidecar = { name: "sidecar", image: "sidecar:1", env: [{ name: "TOKEN", value: mark("added-item") }] };
  const settings = {
    "app.yaml": `db:\n  host: ${side}\n  password: ${mark("line")}\n  token: |\n    ${mark("block")}\n`,
    "app.json": JSON.stringify({ db: { connectionString: mark("json") } }),
    "key.pem": `-----BEGIN PRIVATE KEY-----\n${base64(mark("pem"))}\n-----END PRIVATE KEY-----\n`,
    "secret.yaml": mark("name"),
    manifest: `apiVersion: v1\nkind: Secret\ndata:\n  a: ${base64(mark("manifest"))}\n`,
  };
  return [
    {
      apiVersion: "v1",
      kind: "Secret",
      metadata: { name: "login", annotations: { copy: mark("annotation") } },
      data: { encoded: base64(mark("data")), [`only-${side}`]: base64(mark("key")) },
      stringData: { plain: mark("string-data"), same: marker("same") },
      ...(!live && { stringdata: { plain: mark("typo") } }),
    },
    { ...configMap("settings", settings), binaryData: { "app.env": base64(`PASSWORD=${mark("binary")}`) } },
    {
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata: { name: "web", annotations: { "example.com/credentials": mark("metadata") } },
      spec: {
        replicas: 0,
        selector: { matchLabels: { app: "web" } },
        template: { metadata: { labels: { app: "web" } }, spec: { containers: live ? [web, sidecar] : [web] } },
      },
    },
  ];
}

/** Applies the live side, on the client, so that each object also has a copy of itself in an annotation. */
export async function plantMarkers(namespace: string) {
  await apply(markedObjects("live"), ["-n", namespace, "--validate=false"]);
}

const HEAD = "apiVersion: v1\nkind: Secret\nmetadata: {name: broken}\n";

/** Sources that do not parse, each with a secret where a parser would quote it. */
export const brokenSources = {
  "quote.yaml": `${HEAD}stringData:\n  a: "${marker("quote")}\n`,
  "alias.yaml": `${HEAD}stringData:\n  a: *${marker("alias")}\n`,
  "tag.yaml": `${HEAD}stringData:\n  a: !!int ${marker("tag")}\n`,
  "indent.yaml": `${HEAD}stringData:\n  a: ${marker("indent")}: b\n`,
  "scalar.yaml": marker("scalar"),
  "token.json": `{"apiVersion": "v1", "kind": "Secret", "stringData": {"a": ${marker("json")}"]}`,
};
