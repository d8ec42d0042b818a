import { expect, test } from "vitest";
import { apply, freshNamespace, getJson, kubectl } from "./support/kubectl.ts";
import { configMap, manifests } from "./support/policy.ts";
import { privateCluster } from "./support/private-cluster.ts";
import { diffReport, listed } from "./support/report.ts";

const object = (apiVersion, kind, name, body = {}) => ({
  apiVersion,
  kind,
  ...body,
  metadata: { name, ...body.metadata },
});
const containers = [{ name: "web", image: "web:1" }];
const metadata = { labels: { team: "shop" } };
const pod = (name, spec) => object("v1", "Pod", name, { metadata, spec: { containers, ...spec } });
const size = { storage: "1Gi" };
const accessModes = ["ReadWriteOnce"];
const claim = (name) =>
  object("v1", "PersistentVolumeClaim", name, { spec: { accessModes, resources: { requests: size } } });
const service = (name, type) => object("v1", "Service", name, { spec: { type, ports: [{ port: 80 }] } });

async function setUp(env) {
  const namespace = await freshNamespace("stamps", { env });
  const run = (args, stdin) => kubectl([...args, "-n", namespace], { env, stdin });
  const get = (name) => getJson([name, "-n", namespace], { env });
  await expect.poll(() => get("serviceaccount/default")).toBeDefined();
  return {
    namespace,
    run,
    get,
    write: (objects, how = []) => apply(objects, [...how, "-n", namespace], { env }),
    patch: (name, manager, body) => run(["patch", name, "--field-manager", manager, "-p", JSON.stringify(body)]),
    diff: async (objects) =>
      listed(await diffReport(["-f", "-", "-n", namespace], { stdin: manifests(...objects), env })),
  };
}

// Default classes and Nodes bear on every namespace, so they get a cluster to themselves.
test("what the controllers, the scheduler, the kubelet and CSI sidecars stamp is not drift", async () => {
  const { env } = await privateCluster();
  const { namespace, run, get, write, patch, diff } = await setUp(env);
  const byDefault = (kind) => ({ annotations: { [`${kind}.kubernetes.io/is-default-class`]: "true" } });
  const classes = [
    object("storage.k8s.io/v1", "StorageClass", "fast", { metadata: byDefault("storageclass"), provisioner: "a.io" }),
    object("networking.k8s.io/v1", "IngressClass", "edge", {
      metadata: byDefault("ingressclass"),
      spec: { controller: "example.com/edge" },
    }),
    object("scheduling.k8s.io/v1", "PriorityClass", "usual", { value: 7, globalDefault: true }),
    object("v1", "PersistentVolume", "disk", {
      spec: { accessModes, capacity: size, storageClassName: "fast", csi: { driver: "a.io", volumeHandle: "1" } },
    }),
  ];
  await write(classes);
  const rbac = "rbac.authorization.k8s.io/v1";
  const declared = [
    object("v1", "Namespace", namespace),
    object("v1", "Node", "worker", { metadata: { labels: { pool: "shop" } } }),
    object("v1", "Secret", "token", {
      metadata: { annotations: { "kubernetes.io/service-account.name": "default" } },
      type: "kubernetes.io/service-account-token",
    }),
    object("batch/v1", "Job", "once", { spec: { template: { spec: { containers, restartPolicy: "Never" } } } }),
    object("networking.k8s.io/v1", "Ingress", "site", {
      spec: { defaultBackend: { service: { name: "public", port: { number: 80 } } } },
    }),
    object(rbac, "ClusterRole", "gathered", {
      aggregationRule: { clusterRoleSelectors: [{ matchLabels: { "kubernetes.io/bootstrapping": "rbac-defaults" } }] },
    }),
    object(rbac, "ClusterRoleBinding", "system:node", {
      roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "system:node" },
    }),
    claim("data"),
    pod("placed"),
    service("public", "LoadBalancer"),
  ];
  await write(declared, ["--server-side", "--force-conflicts"]);
  declared.push(...classes);
  await expect.poll(() => get("pvc/data")).toMatchObject({ spec: { storageClassName: "fast", volumeName: "disk" } });
  await expect.poll(() => get("secret/token")).toHaveProperty("data.token");
  await expect.poll(() => get("clusterrole/gathered")).toHaveProperty("rules.0");
  await expect
    .poll(() => get("node/worker"))
    .toHaveProperty(["metadata", "annotations", "node.alpha.kubernetes.io/ttl"]);
  expect(await get("ingress/site")).toMatchObject({ spec: { ingressClassName: "edge" } });

  const binding = object("v1", "Binding", "placed", { target: { kind: "Node", name: "worker" } });
  await run(["create", "--field-manager=kube-scheduler", "-f", "-"], manifests(binding));
  expect(await get("pod/placed")).toMatchObject({ spec: { nodeName: "worker", priority: 7 } });
  const stamp = (name, manager, fields) => patch(name, manager, { metadata: fields });
  await Promise.all([
    stamp("node/worker", "kubelet", { labels: { "kubernetes.io/os": "linux", "kubernetes.io/hostname": "worker" } }),
    patch("node/worker", "cloud-controller-manager", { spec: { providerID: "cloud://1" } }),
    stamp("pvc/data", "kube-scheduler", { annotations: { "volume.kubernetes.io/selected-node": "worker" } }),
    stamp("pvc/data", "csi-provisioner", { finalizers: ["provisioner.storage.kubernetes.io/cloning-protection"] }),
    stamp("pv/disk", "csi-attacher", { finalizers: ["external-attacher/a-io"] }),
    stamp("pv/disk", "csi-resizer", { annotations: { "volume.alpha.kubernetes.io/pre-resize-capacity": "1Gi" } }),
    stamp("service/public", "cloud-controller-manager", {
      finalizers: ["service.kubernetes.io/load-balancer-cleanup", "gke.networking.io/l4-netlb-v1"],
    }),
  ]);
  expect(await diff(declared)).toEqual([]);

  await Promise.all([
    run(["label", "--overwrite", "node/worker", "kubernetes.io/hostname=other"]),
    run(["taint", "node", "worker", "team=shop:NoSchedule"]),
    run(["annotate", "--overwrite", "pvc/data", "volume.kubernetes.io/selected-node=other"]),
    patch("ingress/site", "kubectl-edit", { spec: { ingressClassName: "other" } }),
    stamp("pv/disk", "kubectl-edit", { finalizers: ["external-attacher/b-io", "kubernetes.io/pv-controller-2"] }),
  ]);
  expect(await diff(declared)).toEqual([
    "data undeclared .metadata.annotations.volume.kubernetes.io/selected-node",
    'disk undeclared .metadata.finalizers[="external-attacher/b-io"]',
    'disk undeclared .metadata.finalizers[="kubernetes.io/pv-controller-2"]',
    "site undeclared .spec.ingressClassName",
    "worker undeclared .metadata.labels.kubernetes.io/hostname",
    "worker undeclared .spec.taints",
  ]);
});

test("Kubernetes' own finalizers are drift where it would not have put them", async () => {
  const { run, write, patch, diff } = await setUp();
  const deleted = { ...configMap("deleted"), metadata: { name: "deleted", finalizers: ["example.com/keep"] } };
  const declared = [configMap("settings"), service("inner", "ClusterIP"), deleted];
  await write(declared);
  const finalize = (name, finalizer) => patch(name, "kubectl-edit", { metadata: { finalizers: [finalizer] } });
  await finalize("configmap/settings", "orphan");
  await finalize("service/inner", "service.kubernetes.io/load-balancer-cleanup");
  await run(["delete", "configmap/deleted", "--cascade=foreground", "--wait=false"]);
  expect(await diff(declared)).toEqual([
    "deleted undeclared .metadata.deletionTimestamp",
    'inner undeclared .metadata.finalizers[="service.kubernetes.io/load-balancer-cleanup"]',
    'settings undeclared .metadata.finalizers[="orphan"]',
  ]);
});

test.each([[[]], [["--server-side"]]])(
  "what admission adds to a Pod is not drift, and a look-alike is %j",
  async (how) => {
    const { namespace, run, get, write, patch, diff } = await setUp();
    const limits = (name, amount) =>
      object("v1", "LimitRange", name, { spec: { limits: [{ type: "Container", default: { [name]: amount } }] } });
    const sandbox = { key: "sandbox", operator: "Exists" };
    await write([
      limits("cpu", "500m"),
      limits("memory", "64Mi"),
      object("node.k8s.io/v1", "RuntimeClass", namespace, {
        handler: "sandbox",
        overhead: { podFixed: { cpu: "10m" } },
        scheduling: { nodeSelector: { sandbox: "yes" }, tolerations: [sandbox] },
      }),
    ]);
    await patch("serviceaccount/default", "kubectl-edit", { imagePullSecrets: [{ name: "registry" }] });
    const dryRun = (spec) =>
      run(["create", "--dry-run=server", "-o", "json", "-f", "-"], manifests(pod("probe", spec)));
    await expect.poll(() => dryRun()).toMatch(/^(?=.*"500m")(?=.*"64Mi")(?=.*"registry")/s);

    const sandboxed = { runtimeClassName: namespace };
    const apart = (matchExpressions) => ({
      affinity: {
        podAntiAffinity: {
          requiredDuringSchedulingIgnoredDuringExecution: [
            { topologyKey: "zone", labelSelector: { matchExpressions }, mismatchLabelKeys: ["team"] },
          ],
        },
      },
    });
    // Kubernetes 1.30 drops the field.
    const mergesLabelKeys = (await dryRun(apart([]))).includes("NotIn");
    const notReady = { key: "node.kubernetes.io/not-ready", operator: "Exists", effect: "NoExecute" };
    const tolerant = (...more) => ({ tolerations: [{ operator: "Exists" }, ...more] });
    const noToken = { automountServiceAccountToken: false };
    const untouched = [
      pod("plain"),
      pod("sandboxed", sandboxed),
      pod("merged", { ...sandboxed, nodeSelector: { disk: "ssd" }, tolerations: [{ key: "own", operator: "Exists" }] }),
    ];
    // Each is declared as the first and created as the second.
    const swapped = {
      pinned: [{}, { nodeName: "worker" }],
      selected: [sandboxed, { ...sandboxed, nodeSelector: { disk: "ssd" } }],
      hasty: [{}, { tolerations: [{ ...notReady, tolerationSeconds: 5 }] }],
      evicted: [tolerant(), tolerant({ ...notReady, tolerationSeconds: 300 })],
      sized: [{}, { containers: [{ ...containers[0], resources: { limits: { cpu: "2" } } }] }],
      mounted: [noToken, { ...noToken, volumes: [{ name: "kube-api-access-abcde", hostPath: { path: "/" } }] }],
      ...(mergesLabelKeys && { apart: [apart([]), apart([{ key: "team", operator: "Exists" }])] }),
    };
    const side = (at) => [...untouched, ...Object.entries(swapped).map(([name, specs]) => pod(name, specs[at]))];
    await write(side(1), how);
    expect(await diff(side(1))).toEqual([]);
    expect(await get("pod/sandboxed")).toMatchObject({ spec: { nodeSelector: { sandbox: "yes" } } });

    // Without a recorded owner the volume looks like one that a webhook added.
    await run(["patch", "pod/mounted", "--type=merge", "-p", '{"metadata":{"managedFields":[{}]}}']);
    expect(await diff(side(0))).toEqual([
      ...(mergesLabelKeys
        ? ["apart changed .spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution"]
        : []),
      "evicted changed .spec.tolerations",
      "hasty undeclared .spec.tolerations",
      'mounted undeclared .spec.volumes[name="kube-api-access-abcde"]',
      "pinned undeclared .spec.nodeName",
      "selected undeclared .spec.nodeSelector",
      'sized undeclared .spec.containers[name="web"].resources.limits.cpu',
    ]);
  },
);
