// One policy, however hostile, must not stall the operator, fill it up or starve the others.
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { expect, inject, onTestFinished, test } from "vitest";
import { faultProxy } from "./support/fault-proxy.ts";
import { tempDir, tempFile } from "./support/files.ts";
import { fluxApp, installFluxCrds } from "./support/flux.ts";
import { repository, serveHttp } from "./support/git-server.ts";
import { releaseSecret } from "./support/helm.ts";
import { httpServer } from "./support/http-server.ts";
import { freshNamespace, getJson, kubectl } from "./support/kubectl.ts";
import { startOperator } from "./support/kubedrift.ts";
import { base64 } from "./support/markers.ts";
import { configMap, manifests, policyIn } from "./support/policy.ts";
import { tool } from "../hack/cluster/tools.ts";

const NODE_OPTIONS = `--require ${join(import.meta.dirname, "support/operator-probe.cjs")}`;
const LOOPBACK = ["--allow-host", "127.0.0.1"];

const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const create = (namespace, objects) =>
  kubectl(["create", "-n", namespace, "-f", "-"], { stdin: manifests(...objects).replaceAll("\n---\n", "\n") });
const policy = (name, spec) => ({
  apiVersion: "kubedrift.dev/v1alpha1",
  kind: "DriftPolicy",
  metadata: { name },
  spec,
});
const secret = (name, text) => ({ apiVersion: "v1", kind: "Secret", metadata: { name }, data: { all: base64(text) } });
const logged = (logs, key) => [...logs.matchAll(new RegExp(`"${key}":(\\d+)`, "g"))].map(([, value]) => Number(value));

const head = (name) => `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ${name}}\n`;
/** A few hundred bytes that expand to about 12 * 10 ** (levels - 1) values. */
const aliased = (name, levels) =>
  `${head(name)}x0: &x0 [${times(10, () => "a").join()}]\n` +
  times(levels - 1, (i) => `x${i + 1}: &x${i + 1} [${times(10, () => `*x${i}`).join()}]\n`).join("");
const keys = (count) => Object.fromEntries(times(count, (i) => [`k${i}`, "v"]));
const wide = (name, count) => `${head(name)}data:\n${times(count, (i) => `  k${i}: v\n`).join("")}`;
const MB = 1_000_000;
const LIMIT_MS = 250;

test("no source blocks the event loop for 250 ms", { timeout: 600_000 }, async () => {
  const namespace = await freshNamespace("stall");
  const hostile = {
    assignments: "a=b ".repeat(MB / 4),
    lines: "a:\n".repeat(MB / 3),
    command: `mysql ${"a ".repeat(MB / 2)}`,
    json: JSON.stringify(times(MB / 16, (i) => ({ [`k${i}`]: "v" }))),
  };
  const unserved = (prefix) =>
    times(400, (i) => ({
      apiVersion: "example.com/v1",
      kind: "Unserved",
      metadata: { name: prefix + i },
      data: keys(1000),
    }));
  const repo = await repository({
    "wide/all.yaml": wide("absent", 74_000),
    "many/all.yaml": times(5000, (i) => `apiVersion: example.com/v1\nkind: Unserved\nmetadata: {name: o${i}}\n`).join(
      "---\n",
    ),
    "lists/all.yaml": `kind: List\napiVersion: v1\nitems:\n${unserved("y")
      .map((each) => `- ${JSON.stringify(each)}\n`)
      .join("")}`,
    "lists/all.json": JSON.stringify({ kind: "List", apiVersion: "v1", items: unserved("j") }),
    "huge/all.yaml": `${head("small")}data:\n  a: |\n${"    a\n".repeat(5 * MB)}`,
    "built/all.yaml": `${head("small")}data:\n  a: |\n${"    a: b\n".repeat(400_000)}`,
    "built/kustomization.yaml": "resources: [all.yaml]",
  });
  const { url } = await serveHttp(repo);
  await installFluxCrds();
  const flux = await fluxApp(namespace, { postBuild: { substitute: { A: "a=b ".repeat(100) } } });
  await flux.publish({ "all.yaml": `${head("small")}data:\n  a: "${"${A}".repeat(9000)}"\n` });
  await flux.applied("v1");
  const record = (fields) => JSON.stringify({ info: {}, ...fields });
  const annotated = (name, text) => ({
    ...configMap(name),
    metadata: {
      name,
      labels: { applied: "yes" },
      annotations: { "kubectl.kubernetes.io/last-applied-configuration": text },
    },
  });
  await create(namespace, [
    configMap("small"),
    configMap("keys", keys(10_000)),
    ...Object.entries(hostile).map(([name, text]) => configMap(name, { text })),
    // Comparing a wide object is slow and the same for every source, so only the Secret declares one that exists.
    configMap("source", { all: wide("absent", 74_000) }),
    secret("source", wide("small", 74_000)),
    releaseSecret(
      "padded",
      record({ manifest: head("small"), config: times(49_000, (i) => ({ [i]: "x".repeat(300) })) }),
    ),
    releaseSecret("wide", record({ manifest: wide("absent", 74_000) })),
  ]);
  // A plain kubectl create would rewrite the annotation.
  for (const name of times(3, (i) => `applied-${i}`)) {
    const stdin = manifests(annotated(name, manifests(configMap(name, keys(18_000)))));
    await kubectl(["create", "--raw", `/api/v1/namespaces/${namespace}/configmaps`, "-f", "-"], { stdin });
  }
  const PATH = `${join(await tool("kustomize"), "..")}:${process.env.PATH}`;
  const operator = await startOperator(namespace, { args: LOOPBACK, env: { NODE_OPTIONS, PATH } });
  await policyIn(namespace).apply({ sources: [{ inline: head("small") }] });
  await policyIn(namespace).becomes("Drifted");

  const cases: [name: string, sources: object[], error?: RegExp][] = [
    [
      "aliases-in-each-source",
      times(256, (i) => ({ inline: aliased(`a${i}`, 5) })),
      /sources together .* YAML aliases/,
    ],
    ["aliases-in-one-document", [{ inline: aliased("small", 6) }], /limit of 75,000 values/],
    ...Object.keys(hostile).map((name) => [`masked-${name}`, [{ inline: manifests(configMap(name, { text: "x" })) }]]),
    ["live-keys", [{ inline: head("keys") }]],
    ["config-map", [{ configMap: { name: "source" } }]],
    ["secret", [{ secret: { name: "source" } }]],
    ["git-wide", [{ git: { url, path: "wide" } }]],
    ["git-many", [{ git: { url, path: "many" } }]],
    ["git-lists", [{ git: { url, path: "lists" } }]],
    ["git-huge", [{ git: { url, path: "huge" } }], /limit of 4 MiB/],
    ["kustomize", [{ git: { url, path: "built" } }]],
    ["flux", [{ flux: { kind: "Kustomization", name: "app" } }]],
    ["helm-padded", [{ helmRelease: { name: "padded" } }]],
    ["helm-wide", [{ helmRelease: { name: "wide" } }]],
    ["last-applied", [{ lastApplied: { kinds: ["configmaps"], selector: { matchLabels: { applied: "yes" } } } }]],
  ];
  const longestBlock = async (name, sources, error) => {
    const from = operator.logs().length;
    await create(namespace, [policy(name, { sources })]);
    // The verdict is logged after the report is written.
    await expect
      .poll(() => operator.logs().slice(from), { interval: 20, timeout: 150_000 })
      .toMatch(new RegExp(`/${name}".*"verdict"`));
    const blocks = logged(operator.logs().slice(from), "blockedMs");
    const reported = await policyIn(namespace, name).reported();
    const errors = new Set(reported.sources.map((source) => source.error ?? "no error"));
    expect.soft([...errors], name).toEqual([expect.stringMatching(error ?? /^no error$/)]);
    await kubectl(["delete", "driftpolicy", name, "-n", namespace, "--wait=false"]);
    return Math.max(0, ...blocks);
  };
  const longest = {};
  for (const [name, sources, error] of cases) {
    // A busy machine can slow one attempt. A step that does not pause blocks every time, since each policy parses anew.
    longest[name] = Infinity;
    for (let attempt = 0; attempt < 3 && longest[name] > LIMIT_MS; attempt++)
      longest[name] = await longestBlock(`${name}-${attempt}`, sources, error);
  }
  console.info("Longest block, in ms of CPU time:", longest);
  expect(Object.entries(longest).filter(([, ms]) => ms > LIMIT_MS)).toEqual([]);
});

test("what the latest check did not use leaves memory", async () => {
  const namespace = await freshNamespace("leak");
  const marker = `plain-${crypto.randomUUID()}`;
  const HEAP_SNAPSHOT = join(tempDir(), "heap.json");
  const declared = { apiVersion: "v1", kind: "Secret", metadata: { name: "db" }, stringData: { a: marker } };
  await create(namespace, [declared, configMap("small"), secret("source", manifests(declared))]);
  const operator = await startOperator(namespace, { env: { NODE_OPTIONS, HEAP_SNAPSHOT } });
  const heapHasMarker = async () => {
    const taken = logged(operator.logs(), "heapUsed").length;
    process.kill(operator.pid, "SIGUSR2");
    await expect.poll(() => logged(operator.logs(), "heapUsed").length).toBeGreaterThan(taken);
    return readFileSync(HEAP_SNAPSHOT, "latin1").includes(marker);
  };
  const app = policyIn(namespace);
  await app.apply({ sources: [{ secret: { name: "source" } }] });
  await app.becomes("Clean");
  expect(await heapHasMarker()).toBe(true);
  await app.apply({ sources: [{ inline: head("small") }] });
  await app.becomes("Drifted");
  expect(await heapHasMarker()).toBe(false);
});

test("a Git server that hangs gets three commands from a namespace, and holds up nothing else", async () => {
  const namespace = await freshNamespace("hang");
  const hanging = await httpServer(() => {});
  const { url } = await serveHttp(await repository({ "all.yaml": manifests(configMap("small")) }));
  const hung = times(80, (i) => policy(`hung-${i}`, { sources: [{ git: { url: `${hanging.url}/${i}.git` } }] }));
  await create(namespace, [configMap("small"), ...hung]);
  await startOperator(namespace, { args: LOOPBACK });
  await expect.poll(() => hanging.requests.length).toBeGreaterThanOrEqual(3);
  await create(namespace, [policy("other", { sources: [{ git: { url } }] })]);
  await policyIn(namespace, "other").becomes("Clean");
  const failed = async () =>
    (await getJson(["driftreports", "-n", namespace])).items.filter(({ status }) =>
      /did not answer/.test(status.sources[0].error),
    ).length;
  // On a slow machine the first three may have timed out by now, which frees their slots.
  const [requests, timedOut] = [hanging.requests.length, await failed()];
  expect(requests).toBeLessThanOrEqual(3 + timedOut);
  // They fail together, and not three at a time.
  await expect.poll(failed, { timeout: 90_000 }).toBe(80);
  expect(hanging.requests.length).toBeLessThan(20);
});

test("a policy's writes do not wait behind all the requests of another", async () => {
  const namespace = await freshNamespace("turns");
  await create(namespace, [configMap("small")]);
  const proxy = await faultProxy(inject("operatorKubeconfig"));
  onTestFinished(() => proxy.close());
  const held = [];
  const gate = await httpServer(async ({ method, url, headers, body }, response) => {
    if (url.includes("labelSelector=owner")) await new Promise((release) => held.push(release));
    request(proxy.url + url, { method, headers }, (answer) => {
      // A watch counts as open once its headers arrive, which can be long before its first event.
      response.writeHead(answer.statusCode, answer.headers).flushHeaders();
      answer.pipe(response);
    })
      .on("error", () => response.destroy())
      .end(body);
  });
  const config = JSON.parse(readFileSync(inject("operatorKubeconfig"), "utf8"));
  config.clusters[0].cluster = { server: gate.url };
  await startOperator(namespace, { env: { KUBECONFIG: tempFile("config", JSON.stringify(config)) } });
  const sources = times(250, (i) => ({ helmRelease: { name: `r${i}` } }));
  await create(namespace, [policy("busy", { watch: false, sources })]);
  await expect.poll(() => held.length).toBe(8);

  await create(namespace, [policy("app", { sources: [{ inline: manifests(configMap("small")) }] })]);
  let released = 0;
  const releaseOne = async () => {
    if (released < held.length) held[released++]();
    return (await policyIn(namespace).status())?.verdict;
  };
  await expect.poll(releaseOne, { interval: 20, timeout: 120_000 }).toBe("Clean");
  expect(released).toBeLessThan(200);
});
