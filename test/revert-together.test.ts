import { afterAll, beforeAll, expect, test } from "vitest";
import { declaring, holding } from "./support/applying.ts";
import { enforcing } from "./support/enforce.ts";
import { apply, freshNamespace } from "./support/kubectl.ts";
import { actionsOf, deployment, reverter } from "./support/revert.ts";

let namespace;
let cluster;
beforeAll(async () => {
  namespace = await freshNamespace("together");
  cluster = await reverter(namespace);
});
afterAll(() => cluster.close());

const WEB = '.spec.template.spec.containers[name="web"]';
const PASSWORD = `${WEB}.env[name="DB_PASSWORD"]`;
const fromSecret = { valueFrom: { secretKeyRef: { name: "db", key: "password" } } };
const variable = (source) => ({ env: [{ name: "DB_PASSWORD", ...source }] });
const web = (container, pod = {}, spec = {}) => {
  const object = deployment("web", container, spec);
  Object.assign(object.spec.template.spec, pod);
  return object;
};
const of = (apiVersion, kind, common) => (spec) => ({ apiVersion, kind, spec: { ...common, ...spec } });
const service = of("v1", "Service", { ports: [{ port: 80 }] });
const budget = of("policy/v1", "PodDisruptionBudget", { selector: {} });
const ingress = of("networking.k8s.io/v1", "Ingress", {});
const autoscaler = of("autoscaling/v2", "HorizontalPodAutoscaler", {
  scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "none" },
});
const controller = (app) =>
  of("v1", "ReplicationController", { replicas: 0 })({
    selector: { app },
    template: { metadata: { labels: { app } }, spec: { containers: [{ name: "web", image: "web:1" }] } },
  });
const volume = (source) => web({}, { volumes: [{ name: "data", ...source }] });
const mounted = (name) => web({ volumeMounts: [{ name, mountPath: "/data" }] }, { volumes: [{ name, emptyDir: {} }] });
const cpu = (request, limit) => web({ resources: { requests: { cpu: request }, limits: { cpu: limit } } });
const probed = (name) => web({ ports: [{ name, containerPort: 80 }], readinessProbe: { tcpSocket: { port: name } } });
const security = (securityContext) => web({ securityContext });
const rolling = (rollingUpdate) => web({}, {}, { strategy: { rollingUpdate } });
const exec = { exec: { command: ["true"] } };
const backend = (port) => ({ defaultBackend: { service: { name: "web", port } } });

let count = 0;
async function drifted(declared, live) {
  const object = { ...declared, metadata: { name: `case-${count++}` } };
  await cluster.apply(object);
  await cluster.edit(object, [{ op: "replace", path: "/spec", value: live.spec }]);
  return object;
}
const pathsOf = async (object) => (await cluster.report(object)).findings.map(({ path }) => path);

const SWAPS = {
  "value and valueFrom": [web(variable(fromSecret)), web(variable({ value: "literal" }))],
  "the members of valueFrom": [
    web(variable(fromSecret)),
    web(variable({ valueFrom: { fieldRef: { fieldPath: "metadata.name" } } })),
  ],
  "volume sources": [volume({ configMap: { name: "a", optional: true } }), volume({ emptyDir: { medium: "Memory" } })],
  "a volume and its mount": [mounted("a"), mounted("b")],
  "probe handlers": [web({ livenessProbe: { httpGet: { port: 80, path: "/a" } } }), web({ livenessProbe: exec })],
  "a whole probe": [web({ livenessProbe: { ...exec, periodSeconds: 3 } }), web({})],
  "lifecycle handlers": [
    web({ lifecycle: { preStop: exec } }),
    web({ lifecycle: { preStop: { httpGet: { port: 80 } } } }),
  ],
  "a port's name and its probe": [probed("a"), probed("b")],
  "requests and limits": [cpu("2", "3"), cpu("100m", "1")],
  privilege: [security({ allowPrivilegeEscalation: false }), security({ privileged: true })],
  seccomp: [
    security({ seccompProfile: { type: "Localhost", localhostProfile: "a.json" } }),
    security({ seccompProfile: { type: "Unconfined" } }),
  ],
  "a strategy": [rolling({ maxSurge: 3 }), web({}, {}, { strategy: { type: "Recreate" } })],
  "surge and unavailable": [rolling({ maxSurge: 0, maxUnavailable: 1 }), rolling({ maxSurge: 1, maxUnavailable: 0 })],
  "a selector and its labels": [controller("a"), controller("b")],
  "an external name": [service({}), service({ type: "ExternalName", externalName: "example.com" })],
  "a load balancer": [service({ type: "LoadBalancer", loadBalancerSourceRanges: ["10.0.0.0/8"] }), service({})],
  "a disruption budget": [budget({ minAvailable: 0 }), budget({ maxUnavailable: 1 })],
  "an autoscaler's bounds": [
    autoscaler({ minReplicas: 5, maxReplicas: 9 }),
    autoscaler({ minReplicas: 2, maxReplicas: 3 }),
  ],
  "Ingress backends": [
    ingress(backend({ name: "http" })),
    ingress({ defaultBackend: { resource: { apiGroup: "example.com", kind: "Bucket", name: "a" } } }),
  ],
};

test.each(Object.entries(SWAPS))("%s: each finding's own revert leaves a valid object", async (_, [one, other]) => {
  const sizes = [];
  for (const [declared, live] of [
    [one, other],
    [other, one],
  ]) {
    for (const path of await pathsOf(await drifted(declared, live))) {
      const object = await drifted(declared, live);
      const actions = actionsOf(await cluster.revert(object, { paths: [path] }));
      expect(actions.join("\n"), path).toMatch(/^((reverted|removed) .*\n?)+$/);
      expect(await pathsOf(object)).not.toContain(path);
      sizes.push(actions.length);
    }
  }
  expect(Math.max(...sizes)).toBeGreaterThan(1);
});

test("a variable gets its secret back with either finding's path, and the plan names both", async () => {
  for (const path of [`${PASSWORD}.value`, `${PASSWORD}.valueFrom.secretKeyRef`]) {
    const object = await drifted(web(variable(fromSecret)), web({ ...variable({ value: "x" }), image: "web:2" }));
    const { code, stdout } = await declaring(namespace, [object], ["revert", "--yes", "--path", path]);
    expect([code, stdout]).toEqual([0, expect.stringContaining(`goes together with ${PASSWORD}.value\n`)]);
    const [{ env, image }] = (await cluster.get(object)).spec.template.spec.containers;
    expect({ env, image }).toEqual({ ...variable(fromSecret), image: "web:2" });
  }
});

test("a held, accepted, skipped or refused partner stops the write", async () => {
  const object = await drifted(web(variable({ value: "x" })), web(variable(fromSecret)));
  const path = `${PASSWORD}.valueFrom.secretKeyRef`;
  const accepted = { target: {}, path, value: fromSecret.valueFrom.secretKeyRef, reason: "fine" };
  for (const options of [
    { policy: { heldElsewhere: [holding(path)] } },
    { policy: { heldElsewhere: [holding(`${PASSWORD}.value`)] } },
    { policy: { baseline: [accepted] } },
    { skip: (_, finding) => (finding.path === path ? undefined : "contested") },
  ]) {
    const [{ entries }] = await cluster.revert(object, options);
    expect(entries.map(({ action }) => action).sort()).toEqual(["declined", "left"]);
    expect(entries.find(({ action }) => action === "declined").message).toContain(`only together with ${PASSWORD}`);
  }
  const mistyped = { ...web(variable({ value: ["no text"] })), metadata: object.metadata };
  expect(actionsOf(await cluster.revert(mistyped)).join()).not.toMatch(/reverted|removed/);
  expect((await cluster.get(object)).spec.template.spec.containers).toMatchObject([variable(fromSecret)]);
});

test("fields that fit either way stay apart", async () => {
  const object = await drifted(cpu("100m", "2"), cpu("200m", "3"));
  const policy = { heldElsewhere: [holding(`${WEB}.resources.requests`)] };
  expect(actionsOf(await cluster.revert(object, { policy }))).toContain(`reverted ${WEB}.resources.limits.cpu`);
});

test("apply --path writes the partner too", async () => {
  const named = (object) => [{ ...object, metadata: { name: "stacked" } }];
  const applied = (object, ...args) => declaring(namespace, named(object), ["apply", "--yes", "--stack=a", ...args]);
  await applied(web(variable({ value: "x" }), { serviceAccountName: "admin" }));
  const next = web(variable(fromSecret));
  const paths = ["--path", `${PASSWORD}.value`, "--path", ".spec.template.spec.serviceAccountName"];
  expect(await applied(next, ...paths)).toMatchObject({ code: 0 });
  expect(await pathsOf(named(next)[0])).toEqual([]);
});

test("Enforce corrects partners in one write, and declines one whose partner is held", async () => {
  const { namespace, start, enforce, get, policy, leaves } = await enforcing();
  const both = (source) => ["free", "held"].map((name) => deployment(name, variable(source)));
  await apply(both({ value: "x" }), ["-n", namespace]);
  await enforce(both(fromSecret), {
    heldElsewhere: [{ ...holding(`${PASSWORD}.valueFrom`), target: { name: "held" } }],
  });
  await start();
  await leaves("held declined");
  await policy.check();
  const containers = async (name) => (await get(`deploy/${name}`)).spec.template.spec.containers;
  expect(await containers("free")).toMatchObject([variable(fromSecret)]);
  expect(await containers("held")).toMatchObject([variable({ value: "x" })]);
});

const inCronJob = (pod) => {
  const template = { spec: { ...web({}, pod).spec.template.spec, restartPolicy: "Never" } };
  return of("batch/v1", "CronJob", { schedule: "0 0 1 1 *", suspend: true })({ jobTemplate: { spec: { template } } });
};

test.each([
  [{}, undefined],
  [{ serviceAccountName: "" }, undefined],
  [{ serviceAccountName: "web" }, "web"],
  [{ serviceAccount: "web" }, "web"],
])("a service account goes back to %j, with its alias", async (pod, expected) => {
  for (const make of [(spec) => web({}, spec), inCronJob]) {
    const object = await drifted(make(pod), make({ serviceAccountName: "admin" }));
    expect(actionsOf(await cluster.revert(object))).toEqual([expect.stringMatching(/^re\w+ed .*serviceAccountName$/)]);
    const { spec } = await cluster.get(object);
    const { serviceAccountName, serviceAccount } = (spec.jobTemplate?.spec ?? spec).template.spec;
    expect([serviceAccountName, serviceAccount]).toEqual([expected, expected]);
  }
});
