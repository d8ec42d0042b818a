import jsonPatch from "fast-json-patch";
import { expect, test } from "vitest";
import {
  clusterOf,
  deployment,
  NOW,
  object,
  scanOf,
  sourceOf,
  withContainer,
  writtenBy,
} from "../../../test/support/in-memory.ts";
import { KubeError } from "../../kube/errors.ts";
import { bisectRejected } from "./bisect-rejected.ts";
import { buildPatch, isToWrite } from "./build-patch.ts";
import { planFields } from "./plan-fields.ts";

const stored = (manifest) => ({
  ...manifest,
  metadata: { ...manifest.metadata, namespace: "shop", uid: "uid-1", resourceVersion: "7" },
});

/** Scans `live`, and plans its revert. `patch` is for all that the plan would write. */
async function revertOf({ declared, live: manifest, policy = {}, paths = [], skip }) {
  const live = stored(manifest);
  const details = (await scanOf([sourceOf("test", [declared])], clusterOf([live]), { policy })).details();
  const selection = { ...details, request: { namespace: "shop", policy, now: NOW }, paths };
  const target = { selection, object: details.objects[0], skip };
  const { fields } = planFields(target, live);
  const keys = new Set(fields.filter(isToWrite).map(({ key }) => key));
  const plan = fields.flatMap(({ entry }) => (entry ? `${entry.action} ${entry.finding.path}` : [])).sort();
  return { fields, plan, live, patch: buildPatch(target, live, keys).patch.body };
}

/** Applies a JSON patch as the API server does, which compares an absent field as null. */
function applied(operations, live) {
  const result = structuredClone(live);
  for (const operation of operations) {
    const absent = operation.op === "test" && jsonPatch.getValueByPointer(result, operation.path) === undefined;
    if (!absent || operation.value !== null) jsonPatch.applyOperation(result, structuredClone(operation), true);
  }
  return result;
}

const WEB = '.spec.template.spec.containers[name="web"]';
const configMap = (data, rest = {}) => object("v1", "ConfigMap", { data, ...rest });
const FINALIZER = '.metadata.finalizers[="example.com/cleanup"]';
const withFinalizer = (live, finalizers = ["example.com/cleanup"]) =>
  writtenBy(
    { ...live, metadata: { ...live.metadata, finalizers } },
    "widget-operator",
    JSON.stringify({ "f:metadata": { "f:finalizers": { 'v:"example.com/cleanup"': {} } } }),
  );
const withEnv = (...names) => withContainer({ env: names.map((name) => ({ name, value: "1" })) });
const withSpec = (spec, pod = {}) => deployment({ containers: [{ name: "web", image: "web:1" }], ...pod }, spec);
const holding = (path) => ({ heldElsewhere: [{ target: {}, path, by: "robot", reason: "it sets this" }] });
const accepting = (path, value) => ({ baseline: [{ target: {}, path, value }] });
const resources = (request, limit) =>
  withContainer({ resources: { requests: { cpu: request }, limits: { cpu: limit } } });
const literal = withContainer({ env: [{ name: "A", value: "1" }] });
const referenced = withContainer({ env: [{ name: "A", valueFrom: { configMapKeyRef: { name: "c", key: "a" } } }] });
const mounted = deployment({
  containers: [{ name: "web", image: "web:1", volumeMounts: [{ name: "cache", mountPath: "/cache" }] }],
  volumes: [{ name: "cache", emptyDir: {} }],
});
const SIDECAR = { name: "proxy", image: "proxy:1" };
const withSidecar = deployment({ containers: [SIDECAR, { name: "web", image: "web:1" }] });

// `after` is the patched object: the declared one unless it is given.
const scenarios = [
  {
    story: "a changed, a removed and an added key are each put back",
    declared: configMap({ a: "1", "b/~": "2" }),
    live: configMap({ a: "9", c: "3" }),
    plan: ["remove .data.c", "revert .data.a", "revert .data.b/~"],
  },
  {
    story: "a deleted map is created again",
    declared: configMap({ a: "1", b: "2" }),
    live: object("v1", "ConfigMap"),
    plan: ["revert .data.a", "revert .data.b"],
  },
  {
    story: "a deleted env var returns to its declared position",
    declared: withEnv("A", "B", "C"),
    live: withEnv("A", "C"),
    plan: [`revert ${WEB}.env[name="B"]`],
  },
  {
    story: "two added env vars are removed, though the first removal shifts the second",
    declared: withEnv("A", "B"),
    live: withEnv("X", "A", "Y", "B"),
    plan: [`remove ${WEB}.env[name="X"]`, `remove ${WEB}.env[name="Y"]`],
  },
  {
    story: "reordered init containers are sorted again",
    declared: withSpec({}, { initContainers: [SIDECAR, { name: "migrate", image: "m:1" }] }),
    live: withSpec({}, { initContainers: [{ name: "migrate", image: "m:1" }, SIDECAR] }),
    plan: ["revert .spec.template.spec.initContainers"],
  },
  {
    story: "an added probe goes whole, with the defaults that the server gave it",
    declared: withContainer({}),
    live: withContainer({ livenessProbe: { exec: { command: ["true"] }, periodSeconds: 10, timeoutSeconds: 1 } }),
    plan: [`remove ${WEB}.livenessProbe.exec.command`],
  },
  {
    story: "going back to Recreate clears the defaults of RollingUpdate",
    declared: withSpec({ strategy: { type: "Recreate" } }),
    live: withSpec({ strategy: { type: "RollingUpdate", rollingUpdate: { maxSurge: "25%", maxUnavailable: "25%" } } }),
    plan: ["revert .spec.strategy.type"],
  },
  {
    story: "an added service account goes with its deprecated alias",
    declared: withSpec({}),
    live: withSpec({}, { serviceAccountName: "admin", serviceAccount: "admin" }),
    plan: ["remove .spec.template.spec.serviceAccountName"],
  },
  {
    story: "a held field stays while its neighbour is reverted",
    declared: withSpec({ replicas: 2, minReadySeconds: 5 }),
    live: withSpec({ replicas: 9, minReadySeconds: 1 }),
    policy: holding(".spec.replicas"),
    plan: ["left .spec.replicas", "revert .spec.minReadySeconds"],
    after: withSpec({ replicas: 9, minReadySeconds: 5 }),
  },
  {
    story: "an accepted value stays",
    declared: configMap({ a: "1" }),
    live: configMap({ a: "2" }),
    policy: accepting(".data.a", "2"),
    plan: ["left .data.a"],
    after: configMap({ a: "2" }),
  },
  {
    story: "a value that changed again after it was accepted returns to the declared one",
    declared: configMap({ a: "1" }),
    live: configMap({ a: "3" }),
    policy: accepting(".data.a", "2"),
    plan: ["revert .data.a"],
  },
  {
    story: "a held key inside an atomic map survives the revert of that map",
    declared: withSpec({}, { nodeSelector: { disk: "ssd", zone: "a" } }),
    live: withSpec({}, { nodeSelector: { disk: "hdd", zone: "b" } }),
    policy: holding(".spec.template.spec.nodeSelector.zone"),
    plan: ["left .spec.template.spec.nodeSelector.zone", "revert .spec.template.spec.nodeSelector"],
    after: withSpec({}, { nodeSelector: { disk: "ssd", zone: "b" } }),
  },
  {
    story: "an added container is not removed while its image is accepted",
    declared: withContainer({}),
    live: withSidecar,
    policy: accepting('.spec.template.spec.containers[name="proxy"].image', "proxy:1"),
    plan: ['declined .spec.template.spec.containers[name="proxy"]'],
    after: withSidecar,
  },
  {
    story: "--path leaves the other fields",
    declared: configMap({ a: "1", b: "1" }),
    live: configMap({ a: "2", b: "2" }),
    paths: [".data.a"],
    plan: ["revert .data.a"],
    after: configMap({ a: "1", b: "2" }),
  },
  {
    story: "--path to a part of an atomic value is declined",
    declared: withSpec({}, { nodeSelector: { disk: "ssd" } }),
    live: withSpec({}, { nodeSelector: { disk: "hdd" } }),
    paths: [".spec.template.spec.nodeSelector.disk"],
    plan: ["declined .spec.template.spec.nodeSelector"],
    after: withSpec({}, { nodeSelector: { disk: "hdd" } }),
  },
  {
    story: "a known writer's field is declined",
    declared: configMap({ a: "1" }),
    live: withFinalizer(configMap({ a: "2" })),
    plan: [`declined ${FINALIZER}`, "revert .data.a"],
    after: withFinalizer(configMap({ a: "1" })),
  },
  {
    story: "a path above a known writer's field does not name it",
    declared: configMap({ a: "1" }),
    live: withFinalizer(configMap({ a: "1" })),
    paths: [".metadata"],
    plan: [`declined ${FINALIZER}`],
    after: withFinalizer(configMap({ a: "1" })),
  },
  {
    story: "a known writer's field is taken when --path names it",
    declared: configMap({ a: "1" }),
    live: withFinalizer(configMap({ a: "1" })),
    paths: [FINALIZER],
    plan: [`remove ${FINALIZER}`],
    after: withFinalizer(configMap({ a: "1" }), []),
  },
  {
    story: "the caller may skip a field",
    declared: configMap({ a: "1", b: "1" }),
    live: configMap({ a: "2", b: "2" }),
    skip: (_, { path }) => (path === ".data.b" ? "not now" : undefined),
    plan: ["left .data.b", "revert .data.a"],
    after: configMap({ a: "1", b: "2" }),
  },
  {
    story: "an immutable ConfigMap is uncorrectable",
    declared: configMap({ a: "1" }, { immutable: true }),
    live: configMap({ a: "2" }, { immutable: true }),
    plan: ["uncorrectable .data.a"],
    after: configMap({ a: "2" }, { immutable: true }),
  },
  {
    story: "a mask in the source is never written",
    declared: configMap({ a: "[REDACTED]" }),
    live: configMap({ a: "real" }),
    plan: ["declined .data.a"],
    after: configMap({ a: "real" }),
  },
  {
    story: "an env var's value brings the removal of valueFrom with it, even outside --path",
    declared: literal,
    live: referenced,
    paths: [`${WEB}.env[name="A"].value`],
    plan: [`remove ${WEB}.env[name="A"].valueFrom.configMapKeyRef`, `revert ${WEB}.env[name="A"].value`],
  },
  {
    story: "a mount brings its volume back",
    declared: mounted,
    live: withContainer({}),
    paths: [`${WEB}.volumeMounts`],
    plan: [`revert ${WEB}.volumeMounts[mountPath="/cache"]`, 'revert .spec.template.spec.volumes[name="cache"]'],
  },
  {
    story: "a limit below the live request brings the request with it",
    declared: resources("1", "2"),
    live: resources("3", "4"),
    paths: [`${WEB}.resources.limits`],
    plan: [`revert ${WEB}.resources.limits.cpu`, `revert ${WEB}.resources.requests.cpu`],
  },
  {
    story: "a request that fits the live limit is reverted alone",
    declared: resources("1", "2"),
    live: resources("3", "4"),
    paths: [`${WEB}.resources.requests`],
    plan: [`revert ${WEB}.resources.requests.cpu`],
    after: resources("1", "4"),
  },
  {
    story: "a limit below a held request is declined",
    declared: resources("1", "2"),
    live: resources("3", "4"),
    policy: holding(`${WEB}.resources.requests.cpu`),
    plan: [`declined ${WEB}.resources.limits.cpu`, `left ${WEB}.resources.requests.cpu`],
    after: resources("3", "4"),
  },
];

test.each(scenarios.map((scenario) => [scenario.story, scenario]))("%s", async (_, scenario) => {
  const { plan, patch, live } = await revertOf(scenario);
  expect(plan).toEqual(scenario.plan);
  expect(applied(patch, live)).toEqual(stored(scenario.after ?? scenario.declared));
});

const containersOf = (live) => live.spec.template.spec.containers;

test.each([
  ["fails if the object was replaced", "web:2", (live) => (live.metadata.uid = "uid-2"), false],
  ["fails if the field changed again", "web:2", (live) => (containersOf(live)[0].image = "web:3"), false],
  ["fails if another item took the index", "web:2", (live) => (containersOf(live)[0].name = "other"), false],
  ["survives a write to another field", "web:2", (live) => (live.spec.replicas = 3), true],
  ["fails on any write, if the server cannot test the old value", "<web>", (live) => (live.spec.replicas = 3), false],
])("the patch %s", async (_, image, write, applies) => {
  const { patch, live } = await revertOf({ declared: withContainer({}), live: withContainer({ image }) });
  write(live);
  live.metadata.resourceVersion = "8";
  const outcome = await Promise.resolve()
    .then(() => containersOf(applied(patch, live))[0].image)
    .catch(({ name }) => name);
  expect(outcome).toBe(applies ? "web:1" : "TEST_OPERATION_FAILED");
});

const invalid = (message) =>
  new KubeError("invalid", message, { code: 422, details: { causes: [{ field: "data", message }] } });

test.each([
  ["nothing, if the dry run passes", () => false, []],
  ["the one invalid field", (has) => has("b"), ["b"]],
  ["each of two invalid fields", (has) => has("a") || has("c"), ["a", "c"]],
  ["not a field that only needed a later one", (has) => has("b") || (has("a") && !has("c")), ["b"]],
])("bisecting a rejected patch blames %s", async (_, rejects, expected) => {
  const [declared, live] = ["1", "2"].map((value) => configMap({ a: value, b: value, c: value }));
  const { fields } = await revertOf({ declared, live });
  const nameOf = ({ finding }) => finding.path.split(".").at(-1);
  const dryRun = async (tried) => (rejects((name) => tried.map(nameOf).includes(name)) ? invalid("no") : undefined);
  expect([...(await bisectRejected(fields, dryRun)).keys()].map(nameOf)).toEqual(expected);
});
