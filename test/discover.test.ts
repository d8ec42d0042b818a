import { expect, test } from "vitest";
import { enforcing } from "./support/enforce.ts";
import { applyAsFlux, fluxApp, installFluxCrds, setStatus } from "./support/flux.ts";
import { chart, helmIn, releaseSecret } from "./support/helm.ts";
import { apply, freshNamespace, getJson, kubectl } from "./support/kubectl.ts";
import { kubedrift } from "./support/kubedrift.ts";
import { configMap, manifests } from "./support/policy.ts";
import { diffReport, listed } from "./support/report.ts";
import { serviceAccount } from "./support/service-account.ts";

const coloured = (name, colour, namespace?) => configMap(name, { colour }, namespace);
const rows = ({ sources }) => sources.map(({ type, name, error }) => `${type} ${name}${error ? " failed" : ""}`);
async function failing(...flags: string[]) {
  const { code, stdout, stderr } = await kubedrift(["diff", "--discover", ...flags, "-o", "json"]);
  const report = JSON.parse(stdout);
  expect(code, stderr).toBe({ Drifted: 2, Incomplete: 3 }[report.verdict]);
  expect(stderr).toContain("warning: ");
  return report;
}
const reads = (...resources: string[]) => [{ apiGroups: ["", "apps", "batch"], resources, verbs: ["get", "list"] }];

test("each object is compared once, with its present deployer, and reverted to that", async () => {
  const [namespace, system] = await Promise.all([freshNamespace("shop"), freshNamespace("flux"), installFluxCrds()]);
  const discover = (...more: string[]) => diffReport(["--discover", "-n", namespace, ...more]);
  const empty = await kubedrift(["diff", "--discover", "-n", namespace]);
  expect(empty.code, empty.stderr).toBe(0);

  const helm = await helmIn(namespace);
  await apply([coloured("plain", "blue"), coloured("adopted", "grey")], ["-n", namespace]);
  const old = ["adopted", "fixed", "moved", "fluxed"].map((name) =>
    coloured(name, name === "adopted" ? "blue" : "old"),
  );
  await helm("install", "shop", chart(old), "--take-ownership", "--force-conflicts");
  await helm("install", "next", chart([coloured("moved", "blue")]), "--take-ownership", "--force-conflicts");
  const app = await fluxApp(system);
  await app.publish({ "all.yaml": manifests(coloured("fluxed", "blue", namespace), coloured("own", "blue", system)) });
  await applyAsFlux(await app.build());
  const entries = [{ id: `${namespace}_fluxed__ConfigMap`, v: "v1" }];
  await setStatus(system, "kustomization/app", { lastAppliedRevision: "v1", inventory: { entries } });
  const spec = { interval: "1m", releaseName: "next", targetNamespace: namespace, storageNamespace: namespace };
  await apply({
    apiVersion: "helm.toolkit.fluxcd.io/v2",
    kind: "HelmRelease",
    metadata: { name: "next", namespace: system },
    spec: { ...spec, chartRef: { kind: "OCIRepository", name: "next" } },
  });
  const settled = await discover("--orphans");
  expect(settled).toMatchObject({ verdict: "Clean", summary: { objects: 5 }, findings: [] });
  expect(rows(settled)).toEqual([
    `flux Kustomization/${system}/app`,
    `flux HelmRelease/${system}/next`,
    "helmRelease shop",
    `lastApplied ${namespace}`,
    `discover ${namespace}`,
  ]);

  await apply([coloured("fixed", "red"), coloured("fluxed", "red")], ["-n", namespace]);
  await kubectl(["patch", "configmap", "plain", "-n", namespace, "-p", '{"data":{"colour":"red"}}']);
  await kubectl(["delete", "configmap", "moved", "-n", namespace]);
  const changed = ["fixed", "fluxed", "plain"].map((name) => `${name} changed .data.colour`);
  expect(listed(await discover())).toEqual([...changed, "moved missing"].sort());

  // This reader sees neither Flux nor Helm, and their objects' annotations must not stand in.
  const viewer = await serviceAccount(namespace, reads("configmaps", "services", "deployments", "daemonsets"));
  const partial = await failing("-A", "--kubeconfig", viewer.kubeconfig);
  expect(partial.complete).toBe(false);
  expect(listed(partial).filter((line) => !line.startsWith("*"))).toEqual([
    "fixed unobserved",
    "fluxed unobserved",
    "plain changed .data.colour",
  ]);
  const errors = partial.sources.flatMap(({ error }) => error ?? []).join("\n");
  expect(errors).toContain(`Flux Kustomization ${system}/app cannot be read`);
  expect(errors).toContain(`Helm's releases in namespace ${namespace} were not seen`);
  expect(errors).toContain("the other namespaces cannot be listed");

  const reverted = await kubedrift(["revert", "--discover", "-n", namespace, "--yes"]);
  expect(reverted.stdout, reverted.stderr).toContain("Result: 3 reverted, 1 declined.");
  const created = await kubedrift(["apply", "configmap/moved", "--discover", "-n", namespace, "--yes"]);
  expect(created.code, created.stderr + created.stdout).toBe(0);
  const { items } = await getJson(["configmaps", "adopted", "fixed", "fluxed", "moved", "plain", "-n", namespace]);
  expect(items.map(({ data }) => data.colour)).toEqual(["blue", "old", "blue", "blue", "blue"]);

  await apply(releaseSecret("broken", "no JSON"), ["-n", namespace]);
  const broken = await failing("-n", namespace);
  expect(broken).toMatchObject({ verdict: "Incomplete", summary: { objects: 5 }, findings: [] });
  expect(rows(broken).filter((row) => row.endsWith("failed"))).toEqual(["helmRelease broken failed"]);
  const pruned = await kubedrift(["prune", "--discover", "--stack", "shop", "-n", system, "--yes"]);
  expect(pruned).toMatchObject({ code: 1, stderr: expect.stringContaining("prune cannot go by") });
});

test("a tenant's policy is Clean without cluster-wide rights, finds a new release, and reverts beside a broken one", async () => {
  await installFluxCrds();
  const { namespace, policy, start, colour, enforcement, run, leaves } = await enforcing();
  await policy.apply({ mode: "Enforce", serviceAccountName: "fixer", sources: [{ discover: {} }] });
  await start();
  await policy.becomes("Clean");

  await (await helmIn(namespace))("install", "shop", chart([coloured("settings", "blue"), coloured("gone", "blue")]));
  await apply(releaseSecret("broken", "no JSON"), ["-n", namespace]);
  await expect
    .poll(async () => rows(await policy.reported()))
    .toEqual(expect.arrayContaining(["helmRelease shop", "helmRelease broken failed"]));
  await run("delete", "configmap", "gone");
  await apply(coloured("settings", "red"), ["-n", namespace]);
  await expect.poll(async () => (await enforcement())?.corrections).toMatchObject([{ name: "settings", live: "red" }]);
  expect(await colour("settings")).toBe("blue");
  // The broken release may declare it too.
  await leaves("gone waiting");
  await run("delete", "secret", "sh.helm.release.v1.broken.v1");
  await policy.becomes("Clean");
});
