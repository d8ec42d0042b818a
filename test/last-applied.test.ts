import { expect, test } from "vitest";
import { connect } from "../src/kube/connect.ts";
import { patchObject } from "../src/kube/objects.ts";
import { lastAppliedSource } from "../src/sources/last-applied.ts";
import { requestsBy } from "./support/audit.ts";
import { tempFile } from "./support/files.ts";
import { chart, helmIn } from "./support/helm.ts";
import { clusterOf, scanOf } from "./support/in-memory.ts";
import { apply, freshNamespace, kubectl } from "./support/kubectl.ts";
import { kubedrift, startOperator } from "./support/kubedrift.ts";
import { base64, leaksIn, marker, plantMarkers } from "./support/markers.ts";
import { configMap, manifests, policyIn } from "./support/policy.ts";
import { diffReport, listed } from "./support/report.ts";
import { serviceAccount } from "./support/service-account.ts";

const ANNOTATION = "kubectl.kubernetes.io/last-applied-configuration";

const annotated = (object, applied) => ({
  ...object,
  metadata: {
    ...object.metadata,
    annotations: { [ANNOTATION]: typeof applied === "string" ? applied : manifests(applied) },
  },
});
// A plain `kubectl create` would write the annotation anew.
async function create(namespace, ...objects) {
  for (const object of objects) {
    const path = `/api/v1/namespaces/${namespace}/${object.kind.toLowerCase()}s`;
    await kubectl(["create", "--raw", path, "-f", "-"], { stdin: manifests(object) });
  }
}
const patch = (namespace, object, changes) =>
  kubectl(["patch", object, "-n", namespace, "--type=merge", "-p", JSON.stringify(changes)]);

const agent = {
  apiVersion: "apps/v1",
  kind: "DaemonSet",
  metadata: { name: "agent" },
  spec: {
    selector: { matchLabels: { app: "agent" } },
    template: { metadata: { labels: { app: "agent" } }, spec: { containers: [{ name: "agent", image: "agent:1" }] } },
  },
};
const oldAutoscaler = {
  apiVersion: "autoscaling/v1",
  kind: "HorizontalPodAutoscaler",
  metadata: { name: "web" },
  spec: {
    maxReplicas: 3,
    targetCPUUtilizationPercentage: 50,
    scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "web" },
  },
};

test("each object is compared with its own annotation, in the version that it was applied in", async () => {
  const namespace = await freshNamespace();
  const args = ["--last-applied", "-n", namespace];
  await apply([configMap("settings"), agent, oldAutoscaler], ["-n", namespace]);
  await create(
    namespace,
    configMap("bare"),
    annotated(configMap("renamed", {}), configMap("settings")),
    annotated(configMap("copied", {}), configMap("copied", undefined, "elsewhere")),
  );
  await expect.poll(() => kubectl(["get", "controllerrevisions", "-n", namespace, "-o", "name"])).toContain("agent");
  const fresh = await diffReport(args);
  expect(fresh).toMatchObject({ verdict: "Clean", findings: [], summary: { objects: 3 } });
  // With the two that Kubernetes puts in every namespace.
  expect(fresh.sources).toMatchObject([{ unannotated: 5, revision: expect.stringMatching(/^\d{4}-.*Z$/) }]);

  await patch(namespace, "configmap/settings", { data: { colour: "red" } });
  const { code, stdout } = await kubedrift(["diff", ...args]);
  expect(code).toBe(2);
  expect(stdout).toMatch(/\.data\.colour: blue → red\s+written by kubectl-patch/);
  expect(stdout).toContain("5 objects without the annotation");
  expect(stdout).toContain("cannot see deletions");

  const file = tempFile("app.yaml", manifests(configMap("settings", { colour: "red" })));
  expect(await diffReport([...args, "-f", file])).toMatchObject({ verdict: "Clean", summary: { objects: 3 } });
});

test("a mistyped namespace is an error, not Clean", async () => {
  const { code, stderr } = await kubedrift(["diff", "--last-applied", "--kinds", "cm", "-n", "no-such-namespace"]);
  expect(code).toBe(1);
  expect(stderr).toContain("the namespace no-such-namespace does not exist");
});

test("a namespace without any annotation is still searched for orphans", async () => {
  const namespace = await freshNamespace();
  await kubectl(["create", "configmap", "stray", "-n", namespace]);
  expect(listed(await diffReport(["--last-applied", "-n", namespace, "--orphans"]))).toEqual(["stray orphan"]);
});

test("comparing nothing is Incomplete if objects were passed over, and Clean in an empty namespace", async () => {
  const namespace = await freshNamespace();
  const args = ["diff", "--last-applied", "-n", namespace];
  const policy = policyIn(namespace);
  await policy.apply({ sources: [{ lastApplied: { kinds: ["configmaps"] } }] });
  await startOperator(namespace);
  await policy.becomes("Clean");
  expect((await kubedrift(args)).code).toBe(0);

  await apply(configMap("settings"), ["-n", namespace, "--server-side"]);
  const { code, stdout } = await kubedrift(args);
  expect(code).toBe(3);
  expect(stdout).toContain("Incomplete: no object has a last-applied annotation; nothing was compared.");
  await policy.becomes("Incomplete");
  expect((await policy.conditions()).Drifted.message).toContain("no object has a last-applied annotation");
  expect((await kubedrift([...args, "-f", tempFile("a.yaml", manifests(configMap("settings")))])).code).toBe(0);
});

const adopt =
  (version, ...flags) =>
  async (namespace, object) => {
    const helm = await helmIn(namespace, version);
    await helm("install", "shop", chart([agent]), "--take-ownership", ...flags);
    await helm("upgrade", "shop", chart([object]), ...flags);
  };
// kubectl would remove the annotation as it moves to a server-side apply.
const applyAs = (fieldManager) => async (namespace, body) => {
  const { transport } = await connect({ execPlugins: [] });
  const resource = { apiVersion: "apps/v1", kind: "DaemonSet", plural: "daemonsets", namespaced: true };
  const change = { type: "apply", body, force: true, fieldManager };
  await patchObject(transport, { resource, namespace, name: "agent" }, change, new AbortController().signal);
  transport.close();
};
const withPod = (object, spec) => ({
  ...object,
  spec: { ...object.spec, template: { ...object.spec.template, spec } },
});
const upgraded = withPod(agent, { containers: [{ name: "agent", image: "agent:2" }] });

test.each([
  ["Helm 3", adopt("helm3")],
  ["Helm 4", adopt("helm", "--server-side=true", "--force-conflicts")],
  ["Helm 4, client-side", adopt("helm", "--server-side=false")],
  ["Flux", applyAs("kustomize-controller")],
  ["another server-side applier", applyAs("pipeline")],
])("the annotation that %s leaves behind is neither compared nor reverted to", async (_, deploy) => {
  const namespace = await freshNamespace();
  const args = ["--last-applied", "--kinds=ds", "-n", namespace];
  await apply(agent, ["-n", namespace]);
  await deploy(namespace, upgraded);
  const [report] = await Promise.all([diffReport(args), kubedrift(["revert", ...args, "--yes"])]);
  expect(report.findings).toMatchObject([
    { category: "unobserved", message: expect.stringContaining("has deployed it") },
  ]);
  expect(await kubectl(["get", "ds/agent", "-n", namespace, "-o=jsonpath={..image}"])).toBe("agent:2");
});

test("an edit that only looks like a takeover is drift, and kubedrift's own apply is none", async () => {
  const namespace = await freshNamespace();
  const args = ["--last-applied", "--kinds=ds", "-n", namespace];
  await apply(agent, ["-n", namespace]);
  await kubectl(["annotate", "ds/agent", "meta.helm.sh/release-name=shop", "-n", namespace]);
  await applyAs("someone")(namespace, { ...agent, spec: { template: { spec: upgraded.spec.template.spec } } });
  expect(listed(await diffReport(args))).toEqual(['agent changed .spec.template.spec.containers[name="agent"].image']);
  await kubedrift(["apply", ...args, "--force-conflicts", "--yes"]);
  expect((await diffReport(args)).verdict).toBe("Clean");
});

test("-A reads cluster-scoped kinds too, and lists each kind once", async () => {
  const namespace = await freshNamespace();
  const metadata = { name: namespace, labels: { suite: namespace } };
  await apply([
    { apiVersion: "rbac.authorization.k8s.io/v1", kind: "ClusterRole", metadata },
    { ...configMap(""), metadata: { ...metadata, namespace } },
  ]);
  await kubectl(["label", "clusterrole", namespace, "team=data"]);
  const rules = [{ apiGroups: ["*"], resources: ["*"], verbs: ["list", "get"] }];
  const { kubeconfig, user } = await serviceAccount(namespace, rules, { clusterWide: true });
  const report = await diffReport(["--last-applied", "-A", "-l", `suite=${namespace}`, "--kubeconfig", kubeconfig]);
  expect(report.summary.objects).toBe(2);
  // Other tests add and remove kinds meanwhile.
  expect(listed(report).filter((line) => line !== "* unobserved")).toEqual([
    `${namespace} undeclared .metadata.labels.team`,
  ]);
  const lists = requestsBy(user).filter(({ verb }) => verb === "list");
  expect(lists.length).toBeGreaterThan(30);
  expect(new Set(lists.map(({ objectRef }) => `${objectRef.apiGroup}/${objectRef.resource}`)).size).toBe(lists.length);
});

test("a user who may list one kind gets its answer, and is told of the rest", async () => {
  const namespace = await freshNamespace();
  await apply(configMap("settings"), ["-n", namespace]);
  const rules = [{ apiGroups: [""], resources: ["configmaps"], verbs: ["get", "list"] }];
  const args = ["diff", "--last-applied", "--kubeconfig", (await serviceAccount(namespace, rules)).kubeconfig];
  const { code, stdout } = await kubedrift(args);
  expect(code).toBe(3);
  expect(stdout).toMatch(/Incomplete: \d+ kinds could not be listed; no drift in the 1 object seen\./);
  expect(stdout).toContain("--kinds");
  expect((await kubedrift([...args, "--kinds", "cm"])).code).toBe(0);
  expect((await kubedrift([...args, "--kinds", "cm,confgmaps"])).stdout).toContain("did you mean configmaps?");
});

test("a corrupt annotation costs only its object, and no Secret's gets out", async () => {
  const namespace = await freshNamespace();
  await plantMarkers(namespace);
  const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: "corrupt" } };
  await create(namespace, annotated(secret, `{"stringData": {"a": "${marker("corrupt")}"`));
  await patch(namespace, "secret/login", { data: { plain: base64(marker("new")), encoded: null } });
  const policy = policyIn(namespace);
  await policy.apply({ sources: [{ lastApplied: {} }], compare: { secretValues: true } });
  const operator = await startOperator(namespace);
  const stored = await policy.becomes("Drifted");
  expect(listed(stored)).toEqual(
    expect.arrayContaining(["corrupt unobserved", "login absent .data.encoded", "login changed .data.plain"]),
  );
  const diff = (format) =>
    kubedrift(["diff", "--last-applied", "-n", namespace, "--secret-values", "--orphans", "-o", format]);
  const [text, json, markdown] = await Promise.all(["text", "json", "markdown"].map(diff));
  expect([text.code, json.code, markdown.code]).toEqual([2, 2, 2]);
  expect(leaksIn({ stored, text, json, markdown, log: operator.logs() })).toEqual([]);
});

const applied = (colour) => annotated(configMap("a", { colour }, "shop"), configMap("a", { colour }));

test.each([
  ["applied again", [applied("red")], 1],
  ["deleted", [], 0],
  ["replaced by one without the annotation", [configMap("a", { colour: "red" }, "shop")], 0],
])("an object that is %s between the list and the read is no finding", async (_, live, objects) => {
  const base = clusterOf(live);
  const cluster = {
    ...base,
    discovery: { ...base.discovery, findResource: () => base.discovery.findKind("v1", "ConfigMap") },
    lister: { list: async () => ({ state: "listed", objects: [applied("blue")] }) },
  };
  const { report } = await scanOf([lastAppliedSource({ kinds: ["cm"], namespace: "shop" }, { cluster })], cluster);
  expect(report).toMatchObject({ verdict: "Clean", findings: [], summary: { objects } });
});
