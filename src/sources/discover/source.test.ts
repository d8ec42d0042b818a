import { describe, expect, test } from "vitest";
import { releaseSecret } from "../../../test/support/helm.ts";
import { clusterOf, scanOf } from "../../../test/support/in-memory.ts";
import { LAST_APPLIED } from "../../api/names.ts";
import { deployersIn, discoverSource } from "./source.ts";
import { isTrackedBy } from "./tracking.ts";

const resource = (apiVersion, kind, namespaced = true) => ({
  apiVersion,
  kind,
  plural: `${kind.toLowerCase()}s`,
  namespaced,
});
const RESOURCES = [
  resource("v1", "ConfigMap"),
  resource("v1", "Secret"),
  resource("v1", "PodTemplate"),
  resource("v1", "Namespace", false),
  resource("apps/v1", "Deployment"),
  resource("argoproj.io/v1alpha1", "Application"),
];
const FORBIDDEN = { state: "unobserved", reason: "no-credentials", message: "forbidden" };
const UNSERVED = { state: "unobserved", reason: "unsupported-kind", message: "not served" };
const at = (day) => `2026-02-0${day}T00:00:00Z`;

const manifest = (name, colour, namespace = "shop") => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name, namespace },
  data: { colour },
});

/** A ConfigMap after these writers, a day apart. Each leaves its annotations, and the last its colour. */
function live(name, ...writes) {
  const object = manifest(name, writes.at(-1).colour);
  const annotations = Object.assign({}, ...writes.map((write) => write.annotations(name)));
  const lastApplier = writes.findLast((write) => LAST_APPLIED in write.annotations(name));
  const managedFields = writes.map((write, index) => ({
    manager: write.manager,
    operation: "Update",
    time: at(index + 1),
    fieldsV1: {
      "f:metadata": { "f:annotations": { [`f:${write === lastApplier ? LAST_APPLIED : write.manager}`]: {} } },
      ...(index === writes.length - 1 && { "f:data": { "f:colour": {} } }),
    },
  }));
  return { ...object, metadata: { ...object.metadata, annotations, managedFields } };
}
const applied = (name, colour) => ({ [LAST_APPLIED]: JSON.stringify(manifest(name, colour)) });
const byKubectl = (colour) => ({
  manager: "kubectl-client-side-apply",
  colour,
  annotations: (name) => applied(name, colour),
});
const byEdit = (colour) => ({ manager: "kubectl-edit", colour, annotations: () => ({}) });
const byHelm = (release, colour, namespace = "shop") => ({
  manager: "helm",
  colour,
  annotations: () => ({ "meta.helm.sh/release-name": release, "meta.helm.sh/release-namespace": namespace }),
});
const byArgo = (colour, { tracked = true } = {}) => ({
  manager: "argocd-controller",
  colour,
  annotations: (name) => ({
    ...applied(name, colour),
    ...(tracked && { "argocd.argoproj.io/tracking-id": `web:/ConfigMap:shop/${name}` }),
  }),
});

function release(name, day, colours, namespace = "shop") {
  const text = Object.entries(colours)
    .map(([each, colour]) => JSON.stringify(manifest(each, colour)))
    .join("\n---\n");
  const secret = releaseSecret(name, JSON.stringify({ manifest: text, info: { last_deployed: at(day) } }));
  return { ...secret, metadata: { ...secret.metadata, namespace } };
}

const application = (names, namespace = "shop", name = "web") => ({
  apiVersion: "argoproj.io/v1alpha1",
  kind: "Application",
  metadata: { name, namespace: "argocd" },
  spec: { destination: { name: "in-cluster", namespace } },
  status: {
    sync: { status: "Synced", revision: "a" },
    history: [{ revision: "a" }],
    resources: names.map((each) => ({ version: "v1", kind: "ConfigMap", namespace, name: each, status: "Synced" })),
  },
});

/** `refusal` gives the answer to a read that fails. */
function clusterWith(given, { refusal = (_kind, _namespace) => undefined, kinds = RESOURCES, unread = [] } = {}) {
  const namespaces = ["shop", "argocd", "other"].map((name) => ({
    apiVersion: "v1",
    kind: "Namespace",
    metadata: { name },
  }));
  const objects = [...given, ...namespaces];
  const lists = [];
  const within = ({ resource, namespace }) =>
    objects.filter(({ kind, metadata }) => kind === resource.kind && (!namespace || metadata.namespace === namespace));
  const lookup = (found) => (found ? { state: "served", resource: found } : UNSERVED);
  const base = clusterOf([]);
  return {
    ...base,
    lists,
    discovery: {
      ...base.discovery,
      findKind: async (_, kind) => lookup(kinds.find((each) => each.kind === kind)),
      findResource: async (word) => lookup(kinds.find(({ plural }) => word.startsWith(`${plural}.`))),
      listKinds: async () => ({ resources: kinds, unread }),
    },
    observer: {
      async observe(addresses, seen) {
        for (const address of addresses) {
          const object = within(address).find(({ metadata }) => metadata.name === address.name);
          const answer = object ? { state: "present", object } : { state: "gone" };
          seen(address, refusal(address.resource.kind, address.namespace) ?? answer);
        }
      },
    },
    lister: {
      async list(query) {
        const { resource, namespace, labelSelector } = query;
        lists.push([resource.kind, namespace, labelSelector].filter(Boolean).join(" "));
        const fits = ({ metadata }) =>
          !labelSelector || (metadata.labels?.owner === "helm") === (labelSelector === "owner=helm");
        return refusal(resource.kind, namespace) ?? { state: "listed", objects: within(query).filter(fits) };
      },
    },
  };
}

const scopeOf = (cluster) => ({
  namespace: "shop",
  cluster,
  observer: cluster.observer,
  addresses: { allowedHosts: [] },
});

async function discover(objects, { namespace = "shop", ...options } = {}) {
  const cluster = clusterWith(objects, options);
  const source = discoverSource({ namespace: namespace === "*" ? undefined : namespace }, scopeOf(cluster));
  const { report } = await scanOf([source], cluster, { bySource: true });
  const found = report.findings.map(({ name, category, reason, declared, source }) =>
    [name, category, reason, typeof declared === "string" && declared, source && `by ${source}`]
      .filter(Boolean)
      .join(" "),
  );
  return { ...report, found, errors: report.sources.flatMap(({ error }) => error ?? []), lists: cluster.lists };
}

const tenant = { refusal: (_kind, namespace) => (namespace === "shop" ? undefined : FORBIDDEN) };

describe.each(["shop", "*"])("the present deployer, in %s", (namespace) => {
  test.each([
    ["kubectl, then Helm", [live("a", byKubectl("old"), byHelm("one", "blue")), release("one", 2, { a: "blue" })], []],
    [
      "a hotfix over Helm",
      [live("a", byHelm("one", "blue"), byKubectl("red")), release("one", 1, { a: "blue" })],
      ["a changed blue by helmRelease one"],
    ],
    [
      "kubectl, after the release has gone",
      [live("a", byHelm("one", "old"), byKubectl("blue"), byEdit("red"))],
      ["a changed blue by lastApplied shop"],
    ],
    ["an annotation from before a release that has gone", [live("a", byKubectl("old"), byHelm("one", "blue"))], []],
    [
      "one release, then another",
      [
        live("a", byHelm("two", "blue"), byEdit("red")),
        release("one", 1, { a: "old" }),
        release("two", 2, { a: "blue" }),
      ],
      ["a changed blue by helmRelease two"],
    ],
    [
      "deleted from the later release",
      [release("one", 1, { a: "old" }), release("two", 2, { a: "blue" })],
      ["a missing by helmRelease two"],
    ],
    [
      "deleted from either release",
      [release("one", 1, { a: "old" }), release("two", 1, { a: "blue" })],
      ["a unobserved read-failed by helmRelease one"],
    ],
    [
      "Helm, then Argo CD, which has removed an object",
      [
        live("a", byHelm("one", "old"), byArgo("blue"), byEdit("red")),
        release("one", 1, { a: "old", b: "old" }),
        application(["a"]),
      ],
      ["a changed blue by argocd argocd/web", "b unobserved filtered by helmRelease one"],
    ],
    [
      "Helm, then Argo CD that tracks by label",
      [
        live("a", byHelm("one", "old"), byArgo("blue", { tracked: false })),
        release("one", 1, { a: "old" }),
        application(["a"]),
      ],
      [],
    ],
    [
      "Argo CD, then Helm",
      [live("a", byArgo("old"), byHelm("one", "blue")), release("one", 2, { a: "blue" }), application(["a"])],
      [],
    ],
    [
      "a release that gave one object away still misses another",
      [
        live("a", byHelm("two", "blue")),
        live("b", byHelm("one", "blue")),
        release("one", 1, { a: "old", b: "blue", c: "blue" }),
        release("two", 2, { a: "blue" }),
      ],
      ["c missing by helmRelease one"],
    ],
    ["an Application whose objects are all gone", [application(["a"])], ["a missing by argocd argocd/web"]],
    [
      "a release that is stored elsewhere",
      [live("a", byHelm("one", "blue", "other"), byEdit("red")), release("one", 1, { a: "blue" }, "other")],
      ["a changed blue by helmRelease other/one"],
    ],
  ])("%s", async (_, objects, expected) => {
    const { found, errors } = await discover(objects, { namespace });
    expect(found.map((line) => line.replace("shop/", ""))).toEqual(expected);
    expect(errors).toEqual([]);
  });

  test("a hotfix over Argo CD is drift, also where it removed the tracking id", async () => {
    const objects = [live("a", byArgo("blue", { tracked: false }), byKubectl("red")), application(["a"])];
    expect(await discover(objects, { namespace })).toMatchObject({
      verdict: "Drifted",
      findings: expect.arrayContaining([
        expect.objectContaining({ source: "argocd argocd/web", path: ".data.colour" }),
      ]),
    });
  });
});

test("no lesser record stands in for a deployer that cannot be read", async () => {
  const objects = [
    live("a", byHelm("one", "old"), byArgo("blue")),
    live("c", byArgo("blue"), byKubectl("red")),
    live("d", byArgo("blue")),
    release("one", 1, { a: "old", b: "old" }),
    application(["a", "c", "d"]),
  ];
  const { verdict, found, errors } = await discover(objects, tenant);
  expect(verdict).toBe("Incomplete");
  expect(found.map((line) => line.split(" by ")[0])).toEqual(
    ["a", "b", "c"].map((name) => `${name} unobserved read-failed`),
  );
  expect(errors).toEqual([expect.stringMatching(/Argo CD Application web cannot be read: forbidden/)]);
});

test("an Application that the reader may get but not list is read", async () => {
  const cluster = clusterWith([live("a", byArgo("blue"), byEdit("red")), application(["a"])]);
  const lister = clusterWith([live("a", byArgo("blue"))], tenant).lister;
  const { report } = await scanOf([discoverSource({ namespace: "shop" }, scopeOf({ ...cluster, lister }))], cluster);
  expect(report).toMatchObject({ complete: true, findings: [{ name: "a", declared: "blue" }] });
});

test("deployers and kinds that do not concern a tenant leave it Clean", async () => {
  const copy = live("copy", byHelm("two", "red", "other"), byKubectl("blue"));
  copy.metadata.ownerReferences = [{ controller: true }];
  const replica = live("replica", { ...byHelm("two", "red", "other"), manager: "reflector" });
  const objects = [live("a", byKubectl("blue")), copy, replica, application(["x"], "other")];
  const refusal = (kind, namespace) => (kind === "PodTemplate" ? FORBIDDEN : tenant.refusal(kind, namespace));
  for (const options of [{ refusal }, {}]) {
    const report = await discover(objects, options);
    expect(report).toMatchObject({ verdict: "Clean", summary: { objects: 1 } });
    expect(report.sources.map(({ type }) => type)).toEqual(["lastApplied", "discover"]);
  }
  expect((await discover(objects, { refusal })).sources[1].message).toContain("PodTemplate");
});

test("an empty namespace is Clean, with or without Argo CD, and a mistyped one is an error", async () => {
  expect((await discover([])).verdict).toBe("Clean");
  expect((await discover([], { kinds: RESOURCES.slice(0, -1) })).verdict).toBe("Clean");
  expect((await discover([], { namespace: "shpo" })).errors).toEqual(["discover: the namespace shpo does not exist"]);
});

test.each([
  ["Secrets", { refusal: (kind) => (kind === "Secret" ? FORBIDDEN : undefined) }, ["Helm's releases were not seen"]],
  [
    "other namespaces",
    { refusal: (kind, namespace) => (kind === "Namespace" ? undefined : tenant.refusal(kind, namespace)) },
    ["2 namespaces (argocd, other) could not be read"],
  ],
  ["the list of namespaces", tenant, ["the other namespaces cannot be listed"]],
  [
    "a dead API",
    { unread: [{ apiVersion: "dead.example.com/v1", cause: { ...FORBIDDEN, reason: "read-failed" } }] },
    [],
  ],
  [
    "Applications, by a fault",
    { refusal: (kind) => (kind === "Application" ? { ...FORBIDDEN, reason: "read-failed" } : undefined) },
    ["Application"],
  ],
])("without %s the rest is compared, and the result is incomplete", async (_, options, errors) => {
  const report = await discover([live("a", byKubectl("blue"), byEdit("red"))], { ...options, namespace: "*" });
  expect(report.complete).toBe(false);
  expect(report.found).toContain("a changed blue by lastApplied shop");
  expect(report.errors).toEqual(errors.map((text) => expect.stringContaining(text)));
});

test("no list is made twice", async () => {
  const objects = [live("a", byHelm("one", "blue")), release("one", 1, { a: "blue" }), application([])];
  const { lists } = await discover(objects, { namespace: "*" });
  expect(lists).toEqual([...new Set(lists)]);
});

test("the deployers of a namespace are those whose records are in it", async () => {
  const scope = scopeOf(
    clusterWith([live("a", byKubectl("blue")), release("one", 1, { b: "blue" }), application(["c"])]),
  );
  const types = async (namespace) =>
    (await deployersIn(namespace, scope, new AbortController().signal)).map(({ deployer }) => deployer.type);
  expect([await types("shop"), await types("argocd")]).toEqual([["Helm", "kubectl"], ["Application"]]);
});

test("a copied tracking id, or a field manager alone, names no Application", () => {
  const web = { type: "Application", namespace: "argocd", name: "web" };
  const own = live("a", byArgo("blue"));
  const copy = { ...own, metadata: { ...own.metadata, name: "b" } };
  expect([own, copy].map((each) => isTrackedBy(each, web))).toEqual([true, false]);
});
