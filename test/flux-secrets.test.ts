import { createHash } from "node:crypto";
import { beforeAll, expect, test } from "vitest";
import { tempFile } from "./support/files.ts";
import { applyAsFlux, fluxApp, installFluxCrds, setStatus } from "./support/flux.ts";
import { chart, helmIn } from "./support/helm.ts";
import { kubedrift } from "./support/kubedrift.ts";
import { apply, freshNamespace, kubectl } from "./support/kubectl.ts";
import { base64, leaksIn, marker } from "./support/markers.ts";
import { configMap, manifests } from "./support/policy.ts";
import { diffReport, listed } from "./support/report.ts";

beforeAll(installFluxCrds);

const app = (namespace: string) => ["--flux", "Kustomization/app", "-n", namespace];
const secret = (name: string, stringData: object, namespace?: string) => ({
  apiVersion: "v1",
  kind: "Secret",
  metadata: { name, namespace },
  stringData,
});

const WEB = `
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels: {"\${HUSH}": a, colour: "\${COLOUR}"}
  finalizers: ["example.com/\${HUSH}"]
spec:
  replicas: 0
  progressDeadlineSeconds: \${PIN}
  selector: {matchLabels: {site: "\${COLOUR}"}}
  template:
    metadata: {labels: {site: "\${COLOUR}"}}
    spec:
      containers:
        - name: web
          image: web:1
          args: [--verbose, "--site=\${HUSH}"]
          env:
            - {name: SITE, value: "\${HUSH^^}"}
            - {name: FORMER, value: "\${FORMER:=none}"}
            - {name: "A_\${HUSH}", value: a}
`;

test("what comes from a Secret is masked: new and old, in values, paths, names and errors", async () => {
  const namespace = await freshNamespace();
  const postBuild = { substitute: { COLOUR: "red" }, substituteFrom: [{ kind: "Secret", name: "variables" }] };
  const { publish, build } = await fluxApp(namespace, { targetNamespace: namespace, postBuild });
  await publish({
    "web.yaml": WEB,
    "named.yaml": manifests(
      configMap("${HUSH}"),
      configMap("${HUSH}-b"),
      configMap("plain"),
      secret("keyed", { "${HUSH}": "a" }),
    ),
  });
  const old = { HUSH: marker("old"), PIN: "918273", FORMER: marker("former") };
  await apply(secret("variables", old, namespace), ["--server-side"]);
  await applyAsFlux(await build(old));
  expect(await diffReport([...app(namespace), "--orphans"])).toMatchObject({ findings: [], verdict: "Clean" });

  await kubectl(["delete", "secret/variables", "-n", namespace]);
  await apply(secret("variables", { HUSH: marker("new"), PIN: "564738" }, namespace), ["--server-side"]);
  await kubectl(["label", "deployment/web", "colour=green", "--overwrite", "-n", namespace]);
  await kubectl(["annotate", "configmap/plain", `copy=${marker("new")}`, "-n", namespace]);
  const baseline = [
    { target: { name: "web" }, path: ".spec.progressDeadlineSeconds", value: 918273, reason: "a guess" },
  ];
  const heldElsewhere = [{ target: { name: "web" }, path: ".metadata.finalizers[*]", by: "a", reason: "b" }];
  const policy = { apiVersion: "kubedrift.dev/v1alpha1", kind: "DriftPolicy", metadata: { name: "app", namespace } };
  const spec = { sources: [{ flux: { kind: "Kustomization", name: "app" } }], baseline, heldElsewhere };
  const report = await diffReport(["--policy-file", tempFile("policy.json", JSON.stringify({ ...policy, spec }))]);

  expect(report.summary).toMatchObject({ drifted: 5, missing: 2, accepted: 0, held: 2 });
  const at = (end: string) => report.findings.find(({ path }) => path?.endsWith(end));
  expect(at(".progressDeadlineSeconds")).toMatchObject({ declared: "[REDACTED]", live: "[REDACTED]", masked: true });
  expect(at(".args")).toMatchObject({ declared: ["--verbose", "[REDACTED]"], live: ["--verbose", "[REDACTED]"] });
  expect(at('[name="FORMER"].value')).toMatchObject({ live: "[REDACTED]" });
  expect(at(".colour")).toMatchObject({ declared: "red", live: "green" });
  expect(JSON.stringify(report)).not.toMatch(/918273|564738/);
  const text = await kubedrift(["diff", ...app(namespace)]);
  expect(text.code).toBe(2);

  await apply(secret("variables", { HUSH: `${marker("broken")}: [` }, namespace), ["--server-side"]);
  const broken = await kubedrift(["diff", ...app(namespace)]);
  expect(broken.stdout + broken.stderr).toContain("once its variables are substituted");
  const lowered = JSON.stringify(report).toLowerCase();
  expect(leaksIn({ report, lowered, text, broken })).toEqual([]);
});

test("a SOPS Secret is compared by key names, and what depends on ciphertext is unobserved", async () => {
  const namespace = await freshNamespace();
  const { publish } = await fluxApp(namespace, { targetNamespace: namespace, decryption: { provider: "sops" } });
  const sealed = "ENC[AES256_GCM,data:AAAA,iv:AAAA,tag:AAAA,type:str]";
  const sops = { mac: sealed, version: "3.9.0" };
  await publish({
    "a.yaml": manifests(
      { ...secret("login", { user: sealed, gone: sealed }), data: { key: sealed }, sops },
      { ...configMap("settings", { a: sealed }), sops },
    ),
    "generated/kustomization.yaml": "secretGenerator: [{name: generated, envs: [a.env]}]",
    "generated/a.env": `A=${sealed}\nsops_mac=${sealed}\n`,
  });
  const labels = { "kustomize.toolkit.fluxcd.io/name": "app", "kustomize.toolkit.fluxcd.io/namespace": namespace };
  await applyAsFlux([
    {
      apiVersion: "v1",
      kind: "Secret",
      metadata: { name: "login", namespace, labels },
      data: { user: base64("a"), key: base64("b") },
    },
    secret("generated-real", { A: "a" }, namespace),
  ]);
  const entries = [{ id: `${namespace}_generated-real__Secret`, v: "v1" }];
  await setStatus(namespace, "kustomization/app", { inventory: { entries } });

  expect(listed(await diffReport([...app(namespace), "--secret-values", "--orphans"]))).toEqual([
    expect.stringMatching(/^generated-\w{10} unobserved$/),
    "login absent .data.gone",
    "settings missing",
  ]);
});

test("a HelmRelease resolves to its release, and values from a Secret are masked", async () => {
  const namespace = await freshNamespace();
  const storage = await freshNamespace();
  const name = "shop-with-a-name-that-is-too-long-for-a-helm-release";
  const full = `${storage}-${name}`;
  const release = `${full.slice(0, 40)}-${createHash("sha256").update(full).digest("hex").slice(0, 12)}`;
  const helm = await helmIn(storage);
  const settings = configMap("settings", { site: "at {{ .Values.site }}", colour: "{{ .Values.colour }}" });
  await helm("install", release, chart([settings]), "--set", `site=${marker("deployed")},colour=blue`);
  const spec = {
    interval: "1m",
    chartRef: { kind: "OCIRepository", name: "shop" },
    targetNamespace: storage,
    storageNamespace: storage,
    values: { colour: "blue" },
    valuesFrom: [{ kind: "Secret", name: "values" }],
  };
  const helmRelease = { apiVersion: "helm.toolkit.fluxcd.io/v2", kind: "HelmRelease", metadata: { name, namespace } };
  await apply([{ ...helmRelease, spec }, secret("values", { "values.yaml": `site: ${marker("rotated")}` }, namespace)]);
  const args = ["--flux", `HelmRelease/${name}`, "-n", namespace];
  expect(await diffReport(args)).toMatchObject({ verdict: "Clean", sources: [{ revision: "1" }] });

  // The spec now names a release that Flux has yet to install.
  await apply({ ...helmRelease, spec: { ...spec, releaseName: "next", storageNamespace: namespace } });
  const time = "2026-01-01T00:00:00Z";
  const digests = { digest: "sha256:0", configDigest: "sha256:0", firstDeployed: time, lastDeployed: time };
  const snapshot = {
    name: release,
    namespace: storage,
    version: 1,
    status: "deployed",
    chartName: "shop",
    chartVersion: "1",
  };
  await setStatus(namespace, `helmrelease/${name}`, {
    storageNamespace: storage,
    history: [{ ...snapshot, ...digests }],
  });
  const data = { site: marker("edited"), colour: "red" };
  await kubectl(["patch", "configmap/settings", "-n", storage, "-p", JSON.stringify({ data })]);
  const report = await diffReport(args);
  expect(report.findings).toMatchObject([
    { path: ".data.site", masked: true },
    { path: ".data.colour", declared: "blue", live: "red", release },
  ]);
  expect(leaksIn({ report })).toEqual([]);
});
