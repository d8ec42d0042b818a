import { describe, expect, test } from "vitest";
import {
  deployment,
  found,
  object,
  reportOn,
  widget,
  widgetSchemas,
  withContainer,
  writtenBy,
} from "../../test/support/in-memory.ts";
import { parseJson } from "../json/text.ts";

const POD = ".spec.template.spec";
const WEB = `${POD}.containers[name="web"]`;
const env = (...pairs) =>
  withContainer({ env: pairs.map((pair) => ({ name: pair.split("=")[0], value: pair.split("=")[1] })) });
const volume = (source) => deployment({ volumes: [{ name: "v", ...source }] });
const service = (spec) => object("v1", "Service", { spec });
const data = (entries) => object("v1", "ConfigMap", { data: entries });

test.each([
  [
    "a placeholder is not a latest image",
    withContainer({ image: "IMAGE" }),
    withContainer({ image: "IMAGE", imagePullPolicy: "IfNotPresent" }),
    [],
  ],
  [
    "an exported deletion time is dropped",
    deployment({}, {}, { deletionTimestamp: "2026-01-01T00:00:00Z" }),
    deployment(),
    [],
  ],
  ["a default is quiet", withContainer({}), withContainer({ imagePullPolicy: "IfNotPresent" }), []],
  [
    "another value in its place is not",
    withContainer({}),
    withContainer({ imagePullPolicy: "Always" }),
    [`undeclared ${WEB}.imagePullPolicy`],
  ],
  [
    "a default that follows from an edit is not counted again",
    withContainer({}),
    withContainer({ image: "web", imagePullPolicy: "Always" }),
    [`changed ${WEB}.image`],
  ],
  [
    "zero asks for the default",
    withContainer({ livenessProbe: { timeoutSeconds: 0 } }),
    withContainer({ livenessProbe: { timeoutSeconds: 1 } }),
    [],
  ],
  ["a false that the server drops is quiet", deployment({ hostNetwork: false }), deployment({}), []],
  [
    "that false turned true is changed",
    deployment({ hostNetwork: false }),
    deployment({ hostNetwork: true }),
    [`changed ${POD}.hostNetwork`],
  ],
  [
    "a false that the server keeps can be absent",
    deployment({ automountServiceAccountToken: false }),
    deployment({}),
    [`absent ${POD}.automountServiceAccountToken`],
  ],
  [
    "a new struct goes leaf by leaf",
    withContainer({}),
    withContainer({ securityContext: { privileged: true, runAsUser: 0 } }),
    [`undeclared ${WEB}.securityContext.privileged`, `undeclared ${WEB}.securityContext.runAsUser`],
  ],
  ["an empty struct that says nothing is quiet", withContainer({}), withContainer({ securityContext: {} }), []],
  [
    "an empty struct that says something is a leaf",
    volume({ emptyDir: {} }),
    volume({ hostPath: { path: "/", type: "" } }),
    [`undeclared ${POD}.volumes[name="v"].hostPath.path`, `absent ${POD}.volumes[name="v"].emptyDir`],
  ],
  [
    "an atomic list is one finding",
    withContainer({ args: ["a", "b"] }),
    withContainer({ args: ["b", "a", "c"] }),
    [`changed ${WEB}.args`],
  ],
  ["a new item is one finding", env("A=1"), env("A=1", "B=2"), [`undeclared ${WEB}.env[name="B"]`]],
  [
    "a key can be defaulted",
    service({ ports: [{ port: 80 }] }),
    service({ ports: [{ port: 80, protocol: "TCP", targetPort: 80 }] }),
    [],
  ],
  ["a second item of one key is undeclared", env("A=1"), env("A=0", "A=1"), [`undeclared ${WEB}.env[name="A"]`]],
  ["the order of plain variables is free", env("A=1", "B=$(C)"), env("B=$(C)", "A=1"), []],
  [
    "the order of a reference and its variable is not",
    env("A=1", "B=$(A)"),
    env("B=$(A)", "A=1"),
    [`changed ${WEB}.env`],
  ],
  [
    "an alias stands for its field",
    deployment({ serviceAccount: "a" }),
    deployment({ serviceAccount: "b", serviceAccountName: "b" }),
    [`changed ${POD}.serviceAccountName`],
  ],
  ["text is never a quantity", data({ cpu: "1000m" }), data({ cpu: "1" }), ["changed .data.cpu"]],
  [
    "a null entry is dropped or stored empty",
    data({ a: null, b: null, c: null }),
    data({ b: "", c: "x" }),
    ["undeclared .data.c"],
  ],
  [
    "any key is ordinary",
    data(parseJson('{"__proto__":"a"}')),
    data(parseJson('{"__proto__":"b","constructor":"c"}')),
    ["changed .data.__proto__", "undeclared .data.constructor"],
  ],
  [
    "a value of the wrong type is changed",
    withContainer({ args: "a" }),
    withContainer({ args: ["a"] }),
    [`changed ${WEB}.args`],
  ],
  [
    "an allocated port is quiet",
    service({ ports: [{ port: 80 }] }),
    service({ ports: [{ port: 80, nodePort: 30080 }] }),
    [],
  ],
  [
    "a port that somebody chose is not",
    service({ ports: [{ port: 80 }] }),
    writtenBy(
      service({ ports: [{ port: 80, nodePort: 30080 }] }),
      "kubectl-edit",
      '{"f:spec":{"f:ports":{"k:{\\"port\\":80,\\"protocol\\":\\"TCP\\"}":{"f:nodePort":{}}}}}',
    ),
    ['undeclared .spec.ports[port=80,protocol="TCP"].nodePort'],
  ],
  [
    "an object that is being deleted has drifted",
    deployment(),
    deployment({}, {}, { deletionTimestamp: "2026-01-01T00:00:00Z" }),
    ["undeclared .metadata.deletionTimestamp"],
  ],
])("%s", async (_, declared, live, findings) => {
  expect(await found(declared, live)).toEqual(findings);
});

test("a finding has both values and the writer", async () => {
  const live = writtenBy(deployment({}, { replicas: 5 }), "kubectl", '{"f:spec":{"f:replicas":{}}}', {
    subresource: "scale",
  });
  expect((await reportOn(deployment({}, { replicas: 2 }), live)).findings).toEqual([
    {
      category: "changed",
      apiVersion: "apps/v1",
      kind: "Deployment",
      namespace: "shop",
      name: "web",
      path: ".spec.replicas",
      declared: 2,
      live: 5,
      owners: [{ manager: "kubectl", operation: "Update", subresource: "scale" }],
      severity: "medium",
      since: "2026-03-01T12:00:00Z",
    },
  ]);
});

test("a field that the schema does not know is a likely typo, also inside an atomic value", async () => {
  const declared = deployment({ tolerations: [{ key: "a", efect: "NoSchedule" }] }, { replica: 2 });
  const { findings } = await reportOn(declared, deployment({ tolerations: [{ key: "a" }] }));
  expect(findings.map(({ path, message }) => [path, message])).toEqual([
    [".spec.replica", 'likely a typo: the schema has no field "replica"; the nearest is "replicas"'],
    [`${POD}.tolerations`, 'likely a typo: the schema has no field "efect"; the nearest is "effect"'],
  ]);
});

describe("a custom resource", () => {
  const schemas = widgetSchemas({
    type: "object",
    properties: {
      mode: { type: "string", default: "safe" },
      note: { type: "string", nullable: true },
      paused: { type: "boolean" },
      selfSigned: { type: "object", properties: { url: { type: "string" } } },
      values: { type: "object", "x-kubernetes-preserve-unknown-fields": true },
    },
  });

  test.each([
    ["has its schema's defaults", {}, { mode: "safe" }, []],
    ["keeps a false", { paused: false }, {}, ["absent .spec.paused"]],
    ["keeps an empty struct", {}, { selfSigned: {} }, ["undeclared .spec.selfSigned"]],
    ["loses a declared null on a client-side apply", { note: null }, {}, []],
    ["can be changed to null", { note: "a" }, { note: null }, ["changed .spec.note"]],
    [
      "has free-form maps by leaf and lists whole",
      { values: { l: [1], m: { "a.b": 1 } } },
      { values: { l: [1, 2], m: { "a.b": 2 } } },
      ["changed .spec.values.l", 'changed .spec.values.m["a.b"]'],
    ],
  ])("%s", async (_, declared, live, findings) => {
    expect(await found(widget(declared), widget(live), {}, schemas)).toEqual(findings);
  });

  test("without a schema goes by the keys in managedFields, and says so", async () => {
    const live = writtenBy(
      widget({
        pools: [
          { id: "b", size: 2 },
          { id: "a", size: 1 },
        ],
      }),
      "m",
      '{"f:spec":{"f:pools":{"k:{\\"id\\":\\"a\\"}":{"f:size":{}}}}}',
    );
    const report = await reportOn(
      widget({
        pools: [
          { id: "a", size: 1 },
          { id: "b", size: 1 },
        ],
      }),
      live,
      {},
      {},
    );
    expect(report.findings.map(({ path }) => path)).toEqual(['.spec.pools[id="b"].size']);
    expect(report.warnings).toEqual([expect.stringContaining("less exact")]);
  });
});

describe("a Secret", () => {
  const declared = object("v1", "Secret", { stringData: { same: "a", rotated: "b", gone: "c" } });
  const live = writtenBy(
    object("v1", "Secret", { type: "Opaque", data: { same: "YQ==", rotated: "eA==" } }),
    "applier",
    '{"f:stringData":{"f:rotated":{}}}',
  );

  test("is compared by key names", async () => {
    expect(await found(declared, live)).toEqual(["absent .data.gone"]);
  });

  test("says on request that a value differs, and never what it is", async () => {
    const { findings } = await reportOn(declared, live, { compare: { secretValues: true } });
    expect(findings).toMatchObject([
      {
        category: "changed",
        path: ".data.rotated",
        declared: "[REDACTED]",
        live: "[REDACTED]",
        owners: [{ manager: "applier" }],
      },
      { category: "absent", path: ".data.gone", declared: "[REDACTED]" },
    ]);
  });
});
