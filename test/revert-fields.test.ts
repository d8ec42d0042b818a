import { afterAll, beforeAll, expect, test } from "vitest";
import { hashSecretValues } from "../src/kube/informer/secret-hashes.ts";
import { freshNamespace, kubectl } from "./support/kubectl.ts";
import { base64, leaksIn, marker } from "./support/markers.ts";
import { configMap } from "./support/policy.ts";
import { actionsOf, deployment, reverter } from "./support/revert.ts";

let namespace;
let cluster;
beforeAll(async () => {
  namespace = await freshNamespace("revert");
  cluster = await reverter(namespace);
});
afterAll(() => cluster.close());

const POD = "/spec/template/spec";
const WEB = `${POD}/containers/0`;
const WEB_PATH = '.spec.template.spec.containers[name="web"]';
const set = (path, value) => ({ op: "add", path, value });
const unset = (path) => ({ op: "remove", path });
const env = (...pairs) => pairs.map((pair) => ({ name: pair[0], value: pair.slice(2) }));
const podOf = async (object) => (await cluster.get(object)).spec.template.spec;
const secret = (name, stringData, more?) => ({
  apiVersion: "v1",
  kind: "Secret",
  metadata: { name },
  stringData,
  ...more,
});
const service = (name, spec?) => ({
  apiVersion: "v1",
  kind: "Service",
  metadata: { name },
  spec: { ports: [{ port: 80 }], ...spec },
});
const held = (path) => ({ heldElsewhere: [{ target: {}, path, by: "other", reason: "theirs" }] });

async function drifted(object, edit) {
  await cluster.apply(object);
  await cluster.edit(object, edit);
  return object;
}

test.each([
  [
    "a strategy's defaults",
    deployment("a", {}, { strategy: { type: "Recreate" } }),
    [set("/spec/strategy/type", "RollingUpdate")],
  ],
  ["an undeclared strategy", deployment("b"), [set("/spec/strategy", { type: "Recreate" })]],
  [
    "a probe's handler",
    deployment("c", { livenessProbe: { httpGet: { port: 80 } } }),
    [set(`${WEB}/livenessProbe`, { exec: { command: ["a"] } })],
  ],
  ["an undeclared probe", deployment("d"), [set(`${WEB}/livenessProbe`, { httpGet: { port: 80, path: "/a" } })]],
  [
    "absent parents",
    deployment("e", { resources: { limits: { cpu: "1", memory: "1Gi" } } }),
    [unset(`${WEB}/resources`)],
  ],
  [
    "keys that repeat",
    deployment("f", { env: env("A=1", "B=2") }),
    [set(`${WEB}/env`, env("A=0", "A=1", "B=2", "B=3"))],
  ],
  [
    "an order that matters",
    deployment("g", { env: env("A=1", "B=$(A)", "C=$(B)") }),
    [set(`${WEB}/env`, env("B=$(A)", "X=1", "A=2"))],
  ],
  ["text that Go escapes", deployment("h", { args: ["a && b"] }), [set(`${WEB}/args`, ["<c> & \u2028\b"])]],
  [
    "a pull policy that went with a tag",
    deployment("i"),
    [set(`${WEB}/image`, "web:latest"), unset(`${WEB}/imagePullPolicy`)],
  ],
  ["a 64-bit integer", deployment("j"), [set(`${POD}/terminationGracePeriodSeconds`, 2n ** 53n + 1n)]],
  ["a Service's type", service("k"), { spec: { type: "LoadBalancer", externalTrafficPolicy: "Local" } }],
  ["a lost node port", service("l", { type: "NodePort" }), { spec: { type: "ClusterIP" } }],
  [
    "odd keys",
    { ...configMap("m", JSON.parse('{"__proto__":"a"}')), metadata: { name: "m", labels: { "a.b/c": "d" } } },
    [set("/data/__proto__", "b"), set("/data/constructor", "b"), unset("/metadata/labels")],
  ],
])("%s", async (_, object, edit) => {
  const before = await cluster.apply(object);
  await cluster.edit(object, edit);
  const steps = await cluster.revert(object);
  expect(actionsOf(steps).join("\n")).toMatch(/^((reverted|removed) .*\n?)+$/);
  expect((await cluster.report(object)).findings).toEqual([]);
  expect((await cluster.get(object)).spec?.template).toEqual(before.spec?.template);
});

test("a declared 64-bit integer is written exactly, and a key may hold ~ and /", async () => {
  const object = deployment("exact");
  const attributes = { "a~1/b": "c" };
  object.spec.template.spec.terminationGracePeriodSeconds = 2n ** 53n + 1n;
  object.spec.template.spec.volumes = [{ name: "v", csi: { driver: "d", volumeAttributes: attributes } }];
  await drifted(object, [
    set(`${POD}/terminationGracePeriodSeconds`, 1),
    set(`${POD}/volumes/0/csi/volumeAttributes`, { "a/~0": "d" }),
  ]);
  await cluster.revert(object);
  const pod = await podOf(object);
  expect([pod.terminationGracePeriodSeconds, pod.volumes[0].csi.volumeAttributes]).toEqual([
    2n ** 53n + 1n,
    attributes,
  ]);
});

test("held and accepted places stay, also inside an atomic value or an added item", async () => {
  const object = await drifted(deployment("spared", { args: ["a", "b", "c"] }), [
    set(`${WEB}/args`, ["x", "y", "z"]),
    set(`${POD}/containers/-`, { name: "side", image: "side:1" }),
  ]);
  const policy = {
    heldElsewhere: [`${WEB_PATH}.args[0]`, ".spec.template.spec.containers[*].image"].flatMap(
      (path) => held(path).heldElsewhere,
    ),
    baseline: [{ target: {}, path: `${WEB_PATH}.args[2]`, value: "z", reason: "fine" }],
  };
  expect(actionsOf(await cluster.revert(object, { policy })).filter((action) => !action.startsWith("left"))).toEqual([
    'declined .spec.template.spec.containers[name="side"]',
    `reverted ${WEB_PATH}.args`,
  ]);
  expect((await podOf(object)).containers).toMatchObject([{ args: ["x", "b", "z"] }, { name: "side" }]);
});

test("a path narrows, a part of an atomic value is declined, and skip leaves a field", async () => {
  const object = await drifted(deployment("narrow", { args: ["a"] }), [
    set(`${WEB}/args`, ["x"]),
    set(`${WEB}/image`, "web:2"),
    set("/spec/paused", true),
  ]);
  const paths = [`${WEB_PATH}.args[0]`, ".spec.paused"];
  expect(actionsOf(await cluster.revert(object, { paths }))).toEqual([
    `declined ${WEB_PATH}.args`,
    "removed .spec.paused",
  ]);
  const skip = (_, { path }) => (path.endsWith("image") ? "contested" : undefined);
  expect(actionsOf(await cluster.revert(object, { skip }))).toEqual([
    `left ${WEB_PATH}.image`,
    `reverted ${WEB_PATH}.args`,
  ]);
  expect((await podOf(object)).containers).toMatchObject([{ args: ["a"], image: "web:2" }]);
});

test("an immutable, an unknown and an invalid field do not stop the others", async () => {
  const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "2Gi" } } };
  const claim = { apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: { name: "data" }, spec };
  await cluster.apply(claim);
  const wanted = {
    ...claim,
    metadata: { name: "data", labels: { good: "yes", bad: "not valid!" } },
    spec: { accessModes: ["ReadWriteMany"], resources: { requests: { storage: "1Gi" } }, typo: 1 },
  };
  const plan = await cluster.plan(wanted);
  expect(actionsOf(plan.steps)).toContain("uncorrectable .spec.accessModes");
  expect(actionsOf(await plan.carryOut())).toEqual([
    "failed .metadata.labels.bad",
    "reverted .metadata.labels.good",
    "uncorrectable .spec.accessModes",
    "uncorrectable .spec.resources.requests.storage",
    "uncorrectable .spec.typo",
  ]);
});

test("a refusal that quotes a secret is not passed on", async () => {
  const object = deployment("quoted", { env: [{ name: "DB_PASSWORD", value: marker("live") }] });
  await cluster.apply(object);
  const wanted = { ...object, metadata: { name: "quoted", labels: { token: `${marker("label")}!` } } };
  const mistyped = deployment("quoted", { env: [{ name: "DB_PASSWORD", value: marker("live") }], tty: "yes" });
  const outcomes = [await cluster.revert(wanted), await cluster.revert(mistyped)];
  expect(outcomes.map(actionsOf)).toEqual([["failed .metadata.labels.token"], [`failed ${WEB_PATH}.tty`]]);
  expect(leaksIn({ outcomes })).toEqual([]);
});

test("a Secret gets its keys back, and its values only where they are compared and known", async () => {
  const object = await drifted(secret("login", { a: "1", b: "2" }), {
    data: { a: base64("rotated"), b: null, c: base64("3") },
  });
  const { data } = await cluster.get(object);
  const ciphertext = "ENC[AES256_GCM,data:eA==,iv:eA==,tag:eA==,type:str]";
  const encrypted = secret("login", { a: ciphertext, b: ciphertext }, { sops: { mac: ciphertext, version: "3.9.0" } });
  for (const declared of [encrypted, hashSecretValues(object)]) {
    expect(actionsOf(await cluster.revert(declared))).toEqual(["declined .data.b", "declined .data.c"]);
  }
  expect(await cluster.revert(object, { declaration: { createOnly: true } })).toEqual([]);
  expect((await cluster.get(object)).data).toEqual(data);
  await cluster.revert(object);
  expect((await cluster.get(object)).data).toEqual({ a: base64("rotated"), b: base64("2") });
});

test("a mask is never written, nor anything to an object that is being deleted", async () => {
  await cluster.apply(configMap("pasted", { password: "real" }));
  expect(actionsOf(await cluster.revert(configMap("pasted", { password: "[REDACTED]" })))).toEqual([
    "declined .data.password",
  ]);
  const object = await drifted(configMap("going"), { metadata: { finalizers: ["example.com/keep"] } });
  await kubectl(["delete", "configmap", "going", "-n", namespace, "--wait=false"]);
  expect(new Set(actionsOf(await cluster.revert(object)).map((action) => action.split(" ")[0]))).toEqual(
    new Set(["declined"]),
  );
  expect((await cluster.get(object)).metadata.finalizers).toEqual(["example.com/keep"]);
});

test("an item that moves after the plan is found again, and drift that the plan did not name stays", async () => {
  const object = await drifted(deployment("moved", { env: env("A=1") }), [set(`${WEB}/env/0/value`, "2")]);
  const plan = await cluster.plan(object);
  await cluster.edit(object, [set(`${WEB}/env/0`, env("Z=2")[0])]);
  expect(actionsOf(await plan.carryOut())).toEqual([`reverted ${WEB_PATH}.env[name="A"].value`]);
  expect((await podOf(object)).containers[0].env).toEqual(env("Z=2", "A=1"));
});

test("a parent that appears after the plan is not overwritten", async () => {
  const object = await drifted(configMap("parent"), [unset("/data")]);
  const plan = await cluster.plan(object);
  await cluster.edit(object, { data: { theirs: "kept" } });
  await plan.carryOut();
  expect((await cluster.get(object)).data).toEqual({ colour: "blue", theirs: "kept" });
});

test("an object that was replaced after the plan is not touched", async () => {
  const object = await drifted(configMap("replaced"), { data: { colour: "red" } });
  const plan = await cluster.plan(object);
  await kubectl(["delete", "configmap", "replaced", "-n", namespace]);
  await cluster.apply(configMap("replaced", { colour: "red" }));
  expect(actionsOf(await plan.carryOut())).toEqual(["declined .data.colour"]);
  expect((await cluster.get(object)).data).toEqual({ colour: "red" });
});

test("a writer that gets in before every patch loses nothing, and stops the revert only by moving its item", async () => {
  const object = await drifted(deployment("raced", { env: env("A=1") }), [set(`${WEB}/env/0/value`, "2")]);
  let writes = 0;
  const shift = () => cluster.edit(object, [set(`${WEB}/env/0`, { name: `N${writes++}`, value: "2" })]);
  const [{ entries }] = await cluster.revert(object, { before: shift });
  expect(entries).toMatchObject([{ action: "failed", message: expect.stringContaining("another writer") }]);
  expect((await podOf(object)).containers[0].env.map(({ value }) => value)).toEqual(Array(writes + 1).fill("2"));

  const label = () => cluster.edit(object, { metadata: { labels: { count: `${++writes}` } } });
  const paths = [`${WEB_PATH}.env[name="A"]`];
  expect(actionsOf(await cluster.revert(object, { before: label, paths }))).toEqual([`reverted ${paths[0]}.value`]);
  expect((await cluster.get(object)).metadata.labels).toEqual({ count: `${writes}` });
});
