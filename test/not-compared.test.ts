import { expect, test } from "vitest";
import { declaring } from "./support/applying.ts";
import { chart, helmIn } from "./support/helm.ts";
import { apply, freshNamespace, kubectl } from "./support/kubectl.ts";
import { configMap, manifests } from "./support/policy.ts";
import { diffReport, listed } from "./support/report.ts";

const job = (metadata, spec = {}) => ({
  apiVersion: "batch/v1",
  kind: "Job",
  metadata,
  spec: { template: { spec: { restartPolicy: "Never", containers: [{ name: "run", image: "run:1" }] } }, ...spec },
});
const generated = job({ generateName: "seed-" });
const expiring = job({ name: "migrate" }, { ttlSecondsAfterFinished: 600 });

test("hooks, generated names and Jobs past their TTL leave the read complete, and a later apply runs none of them", async () => {
  const namespace = await freshNamespace();
  const hook = job({ name: "smoke", annotations: { "argocd.argoproj.io/hook": "PostSync" } });
  const declared = [configMap("settings"), generated, expiring, hook];
  await apply(configMap("settings"), ["-n", namespace]);
  expect(await declaring(namespace, declared, ["apply", "--yes"])).toMatchObject({ code: 0 });
  expect(await kubectl(["get", "jobs", "-n", namespace, "-o", "name"])).toBe("");

  const report = await diffReport(["-f", "-", "-n", namespace], { stdin: manifests(...declared) });
  expect(report).toMatchObject({ verdict: "Clean", complete: true });
  expect(report.findings).toMatchObject(["seed-*", "migrate", "smoke"].map((name) => ({ name, reason: "filtered" })));
});

test.each([
  ["on a first deploy", [], []],
  ["when it is named", [configMap("settings")], ["Job/migrate"]],
  ["for a stack", [configMap("settings")], ["--stack=shop"]],
])("plan and apply create a Job with a TTL %s", async (_, live, args) => {
  const namespace = await freshNamespace();
  for (const object of live) await apply(object, ["-n", namespace]);
  const declared = [configMap("settings"), generated, expiring];
  expect((await declaring(namespace, declared, ["plan", ...args])).stdout).toMatch(/create +Job \S+migrate/);
  expect(await declaring(namespace, declared, ["apply", "--yes", ...args])).toMatchObject({ code: 0 });
  expect((await kubectl(["get", "jobs", "-n", namespace, "-o", "name"])).trim()).toBe("job.batch/migrate");
});

test("in a release, a Job past its TTL is not missing, and one with a generated name is no orphan", async () => {
  const namespace = await freshNamespace();
  const helm = await helmIn(namespace);
  await helm("install", "shop", chart([configMap("settings"), generated, expiring]), "--server-side=false");
  await Promise.all([
    kubectl(["delete", "job", "migrate", "-n", namespace]),
    apply(job({ name: "stray" }), ["-n", namespace]),
  ]);
  const report = await diffReport(["--helm", "shop", "-n", namespace, "--orphans", "--kinds", "jobs"]);
  expect(listed(report)).toEqual(["migrate unobserved", "seed-* unobserved", "stray orphan"]);
  expect(report.complete).toBe(true);
});
