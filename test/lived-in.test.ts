import { delimiter, dirname } from "node:path";
import { expect, test } from "vitest";
import { output } from "../hack/cluster/process.ts";
import { tool } from "../hack/cluster/tools.ts";
import { sharedData, tempDir, tempFile } from "./support/files.ts";
import { apply, freshNamespace, getJson, kubectl } from "./support/kubectl.ts";
import { kubedrift, startOperator } from "./support/kubedrift.ts";
import { configMap, manifests, policyIn } from "./support/policy.ts";
import { privateCluster } from "./support/private-cluster.ts";
import { diffReport, listed } from "./support/report.ts";
import { deployment } from "./support/revert.ts";

const estate = sharedData("estates/lived-in");

test.skipIf(!estate)(
  "a cluster in use is clean with --hold-known, and a person's changes at the held paths are found",
  { timeout: 180_000 },
  async () => {
    const cluster = await privateCluster();
    const home = tempDir();
    const PATH = [dirname(await tool("helm")), cluster.env.PATH ?? process.env.PATH].join(delimiter);
    const env = { ...cluster.env, PATH, HELM_CACHE_HOME: home, HELM_CONFIG_HOME: home, HELM_DATA_HOME: home };
    for (const step of ["install", "controllers"]) await output("bash", [`${estate}/stage.sh`, step], { env });

    const args = ["--helm", "*", "-A", "--hold-known"];
    const { code, stdout } = await kubedrift(["diff", ...args], { env });
    expect(code, stdout).toBe(0);
    expect(stdout.split("\n").length, stdout).toBeLessThan(25);

    const lookAlike = ["configmap", "istio-ca-root-cert", "-n", "traefik", "--from-literal=root-cert.pem=x"];
    await kubectl(["create", ...lookAlike], { env });
    const withOrphans = await diffReport([...args, "--orphans"], { env });
    expect(withOrphans.findings.filter(({ category }) => category !== "held")).toMatchObject([
      { category: "orphan", namespace: "traefik", name: "istio-ca-root-cert" },
    ]);

    const revert = await kubedrift(["revert", "--helm", "*", "-A", "--yes", "-o", "json"], { env });
    expect(Object.keys(JSON.parse(revert.stdout).summary)).toEqual(["declined"]);

    const patch = (namespace, object, body) =>
      kubectl(
        [
          "patch",
          "-n",
          namespace,
          object,
          "--type",
          Array.isArray(body) ? "json" : "strategic",
          "-p",
          JSON.stringify(body),
        ],
        { env },
      );
    const bundle = [{ op: "replace", path: "/webhooks/0/clientConfig/caBundle", value: "b3RoZXI=" }];
    const container = { name: "podinfo", env: [{ name: "STAKATER_WORKER_CONFIGMAP", value: "other" }] };
    const restarted = { "kubectl.kubernetes.io/restartedAt": "2026-01-01T00:00:00Z" };
    await Promise.all([
      kubectl(["scale", "-n", "team-search", "deployment/worker-podinfo", "--replicas=2"], { env }),
      kubectl(["scale", "-n", "istio-system", "deployment/istiod", "--replicas=0"], { env }),
      patch("default", "validatingwebhookconfiguration/cert-manager-webhook", bundle),
      patch("default", "validatingwebhookconfiguration/ingress-nginx-admission", bundle),
      patch("argocd", "secret/argocd-secret", { stringData: { "admin.password": "other" } }),
      patch("team-search", "deployment/worker-podinfo", { spec: { template: { spec: { containers: [container] } } } }),
      patch("team-payments", "deployment/api-podinfo", {
        spec: { template: { metadata: { annotations: restarted } } },
      }),
      patch("traefik", "service/traefik", { metadata: { finalizers: ["example.com/keep"] } }),
      patch("traefik", "deployment/traefik", {
        metadata: { annotations: { "field.cattle.io/publicEndpoints": "[]" } },
      }),
    ]);
    const { findings } = await diffReport(args, { env });
    const drift = findings.filter(({ category }) => category !== "held");
    expect(drift.filter(({ knownWriter }) => knownWriter)).toEqual([]);
    expect(drift.map(({ name, path }) => `${name} ${path}`).sort()).toEqual([
      expect.stringMatching(/^api-podinfo .*restartedAt/),
      expect.stringMatching(/^argocd-secret .*admin\.password/),
      expect.stringMatching(/^cert-manager-webhook .*caBundle/),
      expect.stringMatching(/^ingress-nginx-admission .*caBundle/),
      "istiod .spec.replicas",
      expect.stringMatching(/^traefik .*publicEndpoints/),
      expect.stringMatching(/^traefik .*example\.com\/keep/),
      "worker-podinfo .spec.replicas",
      expect.stringMatching(/^worker-podinfo .*STAKATER_WORKER_CONFIGMAP/),
    ]);
  },
);

test("replicas are held only while an autoscaler's bounds hold them, and revert sees the same autoscaler", async () => {
  const namespace = await freshNamespace("known");
  const run = (...args) => kubectl([...args, "-n", namespace]);
  const web = deployment("web", {}, { replicas: 1 });
  const autoscale = (maxReplicas) =>
    apply({
      apiVersion: "autoscaling/v2",
      kind: "HorizontalPodAutoscaler",
      metadata: { name: "web", namespace },
      spec: { scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "web" }, maxReplicas },
    });
  await Promise.all([startOperator(namespace), apply(web, ["-n", namespace]), autoscale(5)]);
  const scale = ["--subresource=scale", "--type=merge", "-p", '{"spec":{"replicas":3}}'];
  await run("patch", "deployment/web", "--field-manager=kube-controller-manager", ...scale);
  const policy = policyIn(namespace);
  await policy.apply({ sources: [{ inline: manifests(web) }], holdKnown: {} });
  expect((await policy.becomes("Clean")).findings).toMatchObject([{ category: "held", knownWriter: "hpa" }]);

  await kubedrift(["revert", "-f", tempFile("web.json", manifests(web)), "-n", namespace, "--hold-known", "--yes"]);
  expect((await getJson(["deployment/web", "-n", namespace])).spec.replicas).toBe(3);

  await run("delete", "hpa", "web");
  expect(listed(await policy.becomes("Drifted"))).toEqual(["web changed .spec.replicas"]);
  await autoscale(5);
  await policy.becomes("Clean");
});

test("a revert of the rest of an atomic value keeps a controller's part", async () => {
  const namespace = await freshNamespace("known");
  const spec = { selector: { app: "web" }, ports: [{ port: 80 }] };
  const service = { apiVersion: "v1", kind: "Service", metadata: { name: "web" }, spec };
  const source = ["-f", tempFile("web.json", manifests(service)), "-n", namespace];
  await kubectl(["apply", "--server-side", "--field-manager=kustomize-controller", ...source]);
  const patch = (manager, body) =>
    kubectl(["patch", "service/web", "-n", namespace, "--field-manager", manager, "-p", JSON.stringify(body)]);
  await patch("rollouts-controller", {
    metadata: { annotations: { "argo-rollouts.argoproj.io/managed-by-rollouts": "web" } },
    spec: { selector: { "rollouts-pod-template-hash": "abc" } },
  });
  await patch("kubectl-edit", { spec: { selector: { app: "other" } } });

  await kubedrift(["revert", ...source, "--hold-known", "--yes"]);
  const { selector } = (await getJson(["service/web", "-n", namespace])).spec;
  expect(selector).toEqual({ app: "web", "rollouts-pod-template-hash": "abc" });
  expect((await diffReport([...source, "--hold-known"])).verdict).toBe("Clean");

  await patch("kubectl-edit", { spec: { selector: { app: "other" } } });
  await kubedrift(["apply", ...source, "--force-conflicts", "--yes"]);
  expect((await getJson(["service/web", "-n", namespace])).spec.selector).toEqual(selector);
});

test("adopt --hold-known leaves a known writer's fields out of the manifest", async () => {
  const namespace = await freshNamespace("known");
  await apply([configMap("declared"), configMap("stray")], ["-n", namespace]);
  const metadata = { annotations: { note: "kept" }, finalizers: ["example.com/cleanup"] };
  const patch = ["patch", "configmap/stray", "-n", namespace, "--field-manager=widget-operator"];
  await kubectl([...patch, "-p", JSON.stringify({ metadata })]);
  const adopt = ["adopt", "-f", tempFile("declared.json", manifests(configMap("declared"))), "-n", namespace];
  const [plain, held] = await Promise.all([kubedrift(adopt), kubedrift([...adopt, "--hold-known"])]);
  expect(plain.stdout).toContain("example.com/cleanup");
  expect(held.stdout).toContain("note: kept");
  expect(held.stdout).not.toContain("example.com/cleanup");
});
