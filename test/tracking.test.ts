import { expect, test } from "vitest";
import { output } from "../hack/cluster/process.ts";
import { tool } from "../hack/cluster/tools.ts";
import { tempDir } from "./support/files.ts";
import { apply, freshNamespace, kubectl } from "./support/kubectl.ts";
import { configMap, manifests } from "./support/policy.ts";
import { diffReport, listed } from "./support/report.ts";

const diff = (namespace, stdin) => diffReport(["-f", "-", "-n", namespace], { stdin });

const template = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {app.kubernetes.io/managed-by: kustomize}}
spec:
  replicas: {{ .Values.replicas }}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: "web:1"}]}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  labels: {{ toJson .Values.labels }}
`;

test.each(["true", "false"])("Helm's tracking is not drift, and its upgrade is (--server-side=%s)", async (side) => {
  const [namespace, program] = await Promise.all([freshNamespace("helm"), tool("helm")]);
  const chart = tempDir({
    "Chart.yaml": "apiVersion: v2\nname: shop\nversion: 1.0.0\n",
    "values.yaml": "replicas: 0\nlabels: {}\n",
    "templates/all.yaml": template,
  });
  const home = tempDir();
  const env = { HELM_CACHE_HOME: home, HELM_CONFIG_HOME: home, HELM_DATA_HOME: home };
  const helm = (verb, ...args) => output(program, [verb, "shop", chart, "-n", namespace, ...args], { env });
  const declared = await helm("template");
  await helm("install", `--server-side=${side}`);
  expect(await kubectl(["get", "cm", "settings", "-n", namespace, "-o", "yaml"])).toContain("meta.helm.sh/release");
  expect(listed(await diff(namespace, declared))).toEqual([]);

  await helm("upgrade", "--set-json", 'labels={"helm.sh/chart":"shop-2"}', "--set", "replicas=1");
  expect((await diff(namespace, declared)).findings).toMatchObject([
    { category: "changed", path: ".spec.replicas", owners: [{ manager: "helm" }] },
    { category: "undeclared", path: ".metadata.labels.helm.sh/chart", owners: [{ manager: "helm" }] },
  ]);
});

const flux = (group) => ({ [`${group}/name`]: "shop", [`${group}/namespace`]: "flux-system" });
const trackingId = (application) => ({ "argocd.argoproj.io/tracking-id": `${application}:/ConfigMap:shop/settings` });
const instance = { "app.kubernetes.io/instance": "shop" };

// What each tool adds to what it applies, and under which field manager.
const deployers = [
  { name: "kustomization", manager: "kustomize-controller", labels: flux("kustomize.toolkit.fluxcd.io") },
  {
    name: "helm-release",
    manager: "helm-controller",
    labels: { ...flux("helm.toolkit.fluxcd.io"), "app.kubernetes.io/managed-by": "Helm" },
    annotations: { "meta.helm.sh/release-name": "shop", "meta.helm.sh/release-namespace": "shop" },
  },
  {
    name: "argo-annotation",
    manager: "argocd-controller",
    annotations: { ...trackingId("shop"), "argocd.argoproj.io/installation-id": "prod" },
  },
  { name: "argo-both", manager: "argocd-controller", labels: instance, annotations: trackingId("shop") },
  { name: "argo-label", manager: "argocd-controller", labels: instance },
  { name: "argo-label-2", manager: "argocd-application-controller", labels: instance },
  { name: "argo-own-label", manager: "argocd-controller", labels: { "argocd.argoproj.io/instance": "shop" } },
];

test.each([[["--server-side"]], [[]]])(
  "Flux's and Argo CD's tracking is not drift, their other writes are %j",
  async (how) => {
    const namespace = await freshNamespace("tracking");
    const deploy = (data, more) =>
      Promise.all(
        deployers.map(({ name, manager, labels, annotations }) => {
          const metadata = { name, labels, annotations: { ...annotations, ...more } };
          return apply({ ...configMap(name, data), metadata }, [...how, "--field-manager", manager, "-n", namespace]);
        }),
      );
    const declared = manifests(...deployers.map(({ name }) => configMap(name)));
    await deploy();
    expect(listed(await diff(namespace, declared))).toEqual([]);

    await deploy({ colour: "red" }, { "argocd.argoproj.io/sync-wave": "1", "kustomize.toolkit.fluxcd.io/prune": "x" });
    const paths = [
      ".data.colour",
      ".metadata.annotations.argocd.argoproj.io/sync-wave",
      ".metadata.annotations.kustomize.toolkit.fluxcd.io/prune",
    ];
    const { findings } = await diff(namespace, declared);
    expect(findings.map(({ name, path, owners }) => `${name} ${path} ${owners[0].manager}`).sort()).toEqual(
      deployers.flatMap(({ name, manager }) => paths.map((path) => `${name} ${path} ${manager}`)).sort(),
    );
  },
);

test("the labels that these tools share with people are drift when a person writes them", async () => {
  const namespace = await freshNamespace("tracking");
  await apply(configMap("settings"), ["-n", namespace]);
  const labels = ["app.kubernetes.io/instance", "app.kubernetes.io/managed-by"];
  await kubectl(["label", "configmap", "settings", `${labels[0]}=shop`, `${labels[1]}=Helm`, "-n", namespace]);
  expect(listed(await diff(namespace, manifests(configMap("settings"))))).toEqual(
    labels.map((label) => `settings undeclared .metadata.labels.${label}`),
  );
});

test("a declared tracking name may be overwritten by its tool, but not changed or removed by a person", async () => {
  const namespace = await freshNamespace("tracking");
  const key = "kustomize.toolkit.fluxcd.io/name";
  const label = (name, change, ...more) =>
    kubectl(["label", "--overwrite", "cm", name, change, "-n", namespace, ...more]);
  const declared = ["moved", "changed", "removed"].map((name) => ({
    ...configMap(name),
    metadata: { name, labels: { [key]: "shop" } },
  }));
  await apply(declared, ["-n", namespace]);
  await label("moved", `${key}=other`, "--field-manager=kustomize-controller");
  await label("changed", `${key}=other`);
  await label("removed", `${key}-`);
  expect(listed(await diff(namespace, manifests(...declared)))).toEqual([
    `changed changed .metadata.labels.${key}`,
    `removed absent .metadata.labels.${key}`,
  ]);
});

test("an instance label from Argo CD is drift when it is not the Application's name, or was edited in its pages", async () => {
  const namespace = await freshNamespace("tracking");
  const deploy = (name, manager, annotations) =>
    apply({ ...configMap(name), metadata: { name, labels: instance, annotations } }, [
      "--field-manager",
      manager,
      "-n",
      namespace,
    ]);
  await Promise.all([deploy("edited", "argocd-server"), deploy("other", "argocd-controller", trackingId("store"))]);
  expect(listed(await diff(namespace, manifests(configMap("edited"), configMap("other"))))).toEqual(
    ["edited", "other"].map((name) => `${name} undeclared .metadata.labels.app.kubernetes.io/instance`),
  );
});
