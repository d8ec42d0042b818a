import { expect, test } from "vitest";
import { untilEstablished } from "../hack/cluster/established.ts";
import { sharedData } from "./support/files.ts";
import { freshNamespace, getJson, kubectl } from "./support/kubectl.ts";
import { privateCluster } from "./support/private-cluster.ts";
import { diffReport, listed } from "./support/report.ts";

const boutique = sharedData("estates/online-boutique");
const prometheus = sharedData("estates/kube-prometheus");

const styles = [
  { style: "a client-side apply", verb: ["apply"] },
  { style: "a server-side apply", verb: ["apply", "--server-side"] },
  { style: "a create", verb: ["create"] },
];

async function controllersHaveActed(namespace, env) {
  const revisions = async () =>
    (await getJson(["deployments", "-n", namespace], { env })).items.map(
      ({ metadata }) => metadata.annotations?.["deployment.kubernetes.io/revision"],
    );
  await expect.poll(async () => new Set(await revisions())).toEqual(new Set(["1"]));
}

test.skipIf(!boutique).each(styles)("Online Boutique is clean after $style", async ({ verb }) => {
  const namespace = await freshNamespace("boutique");
  const estate = ["-f", boutique, "-n", namespace];
  await kubectl([...verb, "--validate=false", ...estate]);
  await controllersHaveActed(namespace);
  const report = await diffReport(estate);
  expect(listed(report)).toEqual([]);
  expect(report).toMatchObject({ verdict: "Clean", summary: { objects: 35 } });
  expect(report.warnings).toBeUndefined();
});

// It names its namespaces and has cluster-scoped objects, so each style needs a cluster.
test.skipIf(!prometheus).each(styles)("kube-prometheus is clean after $style", async ({ verb }) => {
  const { env } = await privateCluster();
  const [setup, manifests] = [`${prometheus}/setup`, `${prometheus}/manifests`];
  const write = async (how, path) =>
    (await kubectl([...how, "--validate=false", "-f", path, "-o", "name"], { env })).trim().split("\n");
  // The CRDs are too large for the annotation of a client-side apply.
  const first = await write(verb[0] === "create" ? verb : ["apply", "--server-side"], setup);
  await untilEstablished([], env);
  const rest = await write(verb, manifests);
  await controllersHaveActed("monitoring", env);
  await expect
    .poll(() => kubectl(["get", "--raw", "/openapi/v3/apis/monitoring.coreos.com/v1"], { env }))
    .toContain("com.coreos.monitoring.v1.ThanosRuler");

  const report = await diffReport(["-f", setup, "-f", manifests], { env });
  expect(listed(report)).toEqual([]);
  expect(report).toMatchObject({ verdict: "Clean", summary: { objects: first.length + rest.length } });
  expect(report.warnings).toBeUndefined();
});
