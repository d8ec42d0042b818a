import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { deployment, object, reportOn, widget, widgetSchemas, withContainer } from "../../../test/support/in-memory.ts";
import { maskText } from "./text.ts";
import { maskValue, Secrecy } from "./value.ts";

const base64 = (text) => Buffer.from(text).toString("base64");

test.each([
  ["--password=hush hush", "--password=[REDACTED]"],
  ["run --db-password=hush --port=80", "run --db-password=[REDACTED] --port=80"],
  ["run --token hush --port 80", "run --token [REDACTED] --port 80"],
  ['run -Dapi.secret="hush hush" now', "run -Dapi.secret=[REDACTED] now"],
  ["postgres://app:hu@sh@db:5432/shop", "postgres://app:[REDACTED]@db:5432/shop"],
  ["redis://:hush@cache", "redis://:[REDACTED]@cache"],
  ["app:hush@tcp(db:3306)/shop", "app:[REDACTED]@tcp(db:3306)/shop"],
  ["https://example.com/?access_token=hush", "https://example.com/?access_token=[REDACTED]"],
  ["Server=db;Password=hush hush;Pooling=true", "Server=db;Password=[REDACTED];Pooling=true"],
  ['curl -H "Authorization: Basic hush" x', 'curl -H "Authorization: [REDACTED]'],
  ["curl -u admin:hush x", "curl -u admin:[REDACTED] x"],
  ["db:\r\n  password: hush\r\n  port: 1", "db:\r\n  password: [REDACTED]\r\n  port: 1"],
  ["password: |\n  hush\n\n  hush\nport: 1", "password: [REDACTED]\n  [REDACTED]\n\n  [REDACTED]\nport: 1"],
  ["tokens:\n- hush\nport: 1", "tokens:\n[REDACTED]\nport: 1"],
  ["secret = hush\\\nhush\nport = 1", "secret = [REDACTED]\n[REDACTED]\nport = 1"],
  ["requirepass hush\nport 1", "requirepass [REDACTED]\nport 1"],
  [
    "- name: DB_PASS\n  value: hush\n- name: A\n  value: b",
    "- name: DB_PASS\n  value: [REDACTED]\n- name: A\n  value: b",
  ],
  ["kind: Secret\nstringData:\n  a: hush\ntype: Opaque", "kind: Secret\nstringData:\n  [REDACTED]\ntype: Opaque"],
  ["<db><password>hush</password></db>", "<db><password>[REDACTED]</password></db>"],
  [
    "-----BEGIN EC PRIVATE KEY-----\nhush\n-----END EC PRIVATE KEY-----",
    "-----BEGIN EC PRIVATE KEY-----\n[REDACTED]\n-----END EC PRIVATE KEY-----",
  ],
  ["secret:\n  secretName: tls\n  a: hush", "secret:\n  secretName: tls\n  [REDACTED]"],
  ["args:\n- --token\n- hush\n- --port", "args:\n- --token\n[REDACTED]\n- --port"],
  ["amqp://a:hush@one,amqp://b:hush@two", "amqp://a:[REDACTED]@one,amqp://b:[REDACTED]@two"],
])("%j is masked", (text, masked) => {
  expect(maskText(text)).toBe(masked);
});

test.each([
  `postgres://app:${"hush".repeat(500)}@db`,
  "postgres://app:it's-hush@db",
  `https://${"hush".repeat(10)}@github.com/org/repo`,
  "jdbc:oracle:thin:scott/hush@db:1521",
  "mysql -h db -uroot -phush shop",
  "CREATE USER app IDENTIFIED BY 'hush hush';",
  "ALTER ROLE app WITH PASSWORD 'hush hush';",
  "machine example.com login app password hush",
  "define('DB_PASSWORD', 'hush');",
  'args: ["--password", "hush"]',
  "run --password \\\n  hush",
  "run --password -hush",
  'run "--password=hush hush"',
  "proxy_set_header Authorization Basic hush;",
  "requirepass hush # rotated monthly",
  "private key: hush",
  "db password = hush hush",
  "tokens[0]=hush",
  "password: //hush",
  "password: true hush",
  "password: |\n  hush\u2028hush\rhush",
  "password:\n# rotated monthly\n  hush",
  "- - password: |\n      hush",
  'PASSWORD="hush\nhush"',
  "password = <<EOT\nhush\nEOT",
  'tokens = [\n"hush",\n]',
  "- name: TOKEN\n  # rotated monthly\n  value: hush",
  "- value: hush\n  type: string\n  name: TOKEN",
  "- op: add\n  path: /data/password\n  value: hush",
  '{"kind": "Secret", "data": {"a": "hush"}}\n{}',
  "kind: Secret\nmetadata:\n  annotations:\n    copy: hush",
  '<password type="plain">hush</password>',
  '<entry key="db.password">hush</entry>',
  "<name>db.password</name>\n<value>hush</value>",
  "<token><![CDATA[\nhush\n]]></token>",
  "nats://hush@broker:4222",
  "set $api_key hush;",
  "[smtp.example]:587 user:hush",
  "api:\n  key: hush",
  "routing_key: hush",
  "define( 'NONCE_SALT', 'hush' );",
  '{default_pass, <<"hush">>}',
  "command:\n- redis-cli\n- -a\n- hush",
  "sh -c 'redis-cli -a hush ping'",
  "DB_PASSWORD_BACKEND=hush",
])("nothing of the text %j gets out", (text) => {
  expect(maskText(text)).not.toContain("hush");
});

test.each(["base64", "base64url", "hex"])(
  "a generated value in %s is masked, unless its name calls it public",
  (code) => {
    const value = createHash("sha256").update("seed").digest(code);
    const shown = (name) => maskValue({ name, value }, Secrecy.none).value;
    expect([shown("UPSTREAM"), shown("CONFIG_CHECKSUM")]).toEqual(["[REDACTED]", value]);
  },
);

test("a private key in base64 is masked, and a certificate is not", () => {
  const pem = (type) => `data: ${base64(`-----BEGIN ${type}-----\nabc`)}`;
  expect(maskText(pem("RSA PRIVATE KEY"))).toBe("data: [REDACTED]");
  expect(maskText(pem("CERTIFICATE"))).toBe(pem("CERTIFICATE"));
});

// Each would take minutes if a pattern went back over the text.
test.each([
  "a",
  " ",
  "\n",
  "- ",
  "a:",
  "://a:",
  "@",
  '"',
  "token ",
  'token=\\"',
  "<a ",
  "<a>",
  "<a><![CDATA[",
  "mysql ",
  "[",
  "a.",
  "a:1:",
  "eyJ",
  "sk-",
  "aB1",
  "echo |",
  '"a" curl ',
])("256 KiB of %j is masked to its end", (piece) => {
  const masked = maskValue(`${piece.repeat(2 ** 18 / piece.length)}\npassword: hush`, Secrecy.none);
  expect(masked.slice(-20)).toContain("[REDACTED]");
});

test.each([
  "automountServiceAccountToken: false",
  "auth.existingSecret=db",
  'resources: ["secrets", "pods"]',
  "http://[::1]:80/a@b",
  "http://example.com:80 ops@example.com",
  "- name: TOKEN\n  valueFrom: {}\n- name: A\n  value: b",
  "oci://registry:5000/app@sha256:abc",
  "the token is checked at login",
  "secretName: tls",
  "--authorization-mode=RBAC",
  "tokenizer: plain",
  "run --user 1000:1000",
  "ghcr.io/external-secrets/external-secrets:v0.9.1",
  "http://auth:8080/login",
  "password: ${DB_PASSWORD}",
  "rewrite ^(.*)$ /$1$2$3/index.html;",
  "npm_config_registry",
  "com.acme.OAuth2ResourceServerJwtConfiguration",
])("%j stays readable", (text) => {
  expect(maskText(text)).toBe(text);
});

test.each([
  { env: [{ name: "DB_PASSWORD", value: "hush" }] },
  { httpHeaders: [{ name: "Authorization", value: "hush" }] },
  { args: ["--api-key", "hush"] },
  { credentials: { user: { key: "hush" } } },
  { connection_string: "hush", "private-key": "hush" },
  { copy: JSON.stringify({ spec: { env: [{ value: "hush", name: "TOKEN" }] } }) },
  { resources: [{ kind: "Secret", data: { a: "hush" }, metadata: { annotations: { a: "hush" } } }] },
  { command: ["curl", "-u", "admin:hush"] },
  { credentials: { binaryData: { a: "hush" } } },
  { kind: "Secret", metadata: { stringData: { a: "hush" } } },
  { auths: { "example.com": { auth: "hush" } } },
  { params: [{ name: "token", default: "hush" }] },
  { "password:hush": null },
  { image: "mysql:8", args: ["-phush"] },
  { command: ["redis-cli"], args: ["-a", "hush"] },
  { api: { key: "hush" } },
  { deep: `${"[".repeat(500)}"hush"${"]".repeat(500)}` },
  { binaryData: { a: base64("password=hush") } },
])("nothing of %j gets out", (value) => {
  const masked = JSON.stringify(maskValue(value, Secrecy.none));
  expect(masked).toContain("[REDACTED]");
  expect(masked).not.toContain("hush");
});

test.each([
  { env: [{ name: "DB_PASSWORD", valueFrom: { secretKeyRef: { name: "db", key: "password" } } }] },
  { volumes: [{ name: "tls", secret: { secretName: "tls", items: [{ key: "a", path: "b" }] } }] },
  { imagePullSecrets: [{ name: "registry" }], automountServiceAccountToken: false, tokenLifetime: 60 },
  { serviceAccountToken: { path: "token", audience: "vault" } },
])("the references and non-strings of %j stay readable", (value) => {
  expect(maskValue(value, Secrecy.none)).toEqual(value);
});

test.each([
  [
    "a changed variable",
    withContainer({ env: [{ name: "TOKEN", value: "hush1" }] }),
    withContainer({ env: [{ name: "TOKEN", value: "hush2" }] }),
  ],
  ["an added container", deployment(), withContainer({ env: [{ name: "TOKEN", value: "hush" }] })],
  [
    "an annotation of a Secret",
    object("v1", "Secret"),
    object("v1", "Secret", { metadata: { annotations: { copy: "hush" } } }),
  ],
  ["a field with a value in its name", object("v1", "Secret", { "password=hush": "a" }), object("v1", "Secret")],
  ["a mistyped field of a Secret", object("v1", "Secret", { stringdata: { a: "hush" } }), object("v1", "Secret")],
])("%s is found and masked", async (_, declared, live) => {
  const report = await reportOn(declared, live);
  expect(report.findings).toMatchObject([{ masked: true }]);
  expect(JSON.stringify(report)).not.toContain("hush");
});

test("a value that is part of a path is masked there too", async () => {
  const schemas = widgetSchemas({
    type: "object",
    properties: { tokens: { type: "array", items: { type: "string" }, "x-kubernetes-list-type": "set" } },
  });
  const report = await reportOn(widget({}), widget({ tokens: ["hush"] }), {}, schemas);
  expect(report.findings).toMatchObject([{ path: '.spec.tokens[="[REDACTED]"]', live: "[REDACTED]" }]);
});

test("a held value is masked", async () => {
  const live = object("v1", "Secret", { data: { a: "hush" } });
  const report = await reportOn(live, live, {
    heldElsewhere: [{ target: {}, path: ".data", by: "vault", reason: "rotated" }],
  });
  expect(report.findings).toMatchObject([{ declared: { a: "[REDACTED]" }, live: { a: "[REDACTED]" } }]);
});
