import { beforeAll, expect, test } from "vitest";
import { applyAsFlux, fluxApp, installFluxCrds, setStatus } from "./support/flux.ts";
import { startOperator } from "./support/kubedrift.ts";
import { freshNamespace, kubectl } from "./support/kubectl.ts";
import { statusWrites } from "./support/kustomize-controller.ts";
import { configMap, manifests, policyIn } from "./support/policy.ts";
import { listed } from "./support/report.ts";

beforeAll(installFluxCrds);

test("a policy that its own Kustomization waits for becomes Clean, and sees through a failing health check", async () => {
  const namespace = await freshNamespace();
  const policy = policyIn(namespace);
  const { publish, build, server } = await fluxApp(namespace, { targetNamespace: namespace, wait: true });
  const own = {
    apiVersion: "kubedrift.dev/v1alpha1",
    kind: "DriftPolicy",
    metadata: { name: "app" },
    spec: { sources: [{ flux: { kind: "Kustomization", name: "*" } }] },
  };
  const commit = (revision: string) =>
    publish({ "all.yaml": manifests(own, configMap("a", { colour: revision })) }, { revision });
  let stored = {};
  const store = async (statuses: object[]) => {
    for (stored of statuses) await setStatus(namespace, "kustomization/app", stored);
  };
  /** Up to where the controller waits for the policy. */
  const reconcile = async (revision: string) => {
    const writes = statusWrites(stored, revision, 1);
    await store(writes.beforeApply());
    await applyAsFlux(await build());
    await store(writes.checkHealth());
    return writes;
  };
  const conditions = async () =>
    Object.fromEntries((await policy.status()).conditions.map(({ type, status }) => [type, status]));

  await commit("r1");
  await store((await reconcile("r1")).healthy());
  await startOperator(namespace, { args: ["--allow-host", server.host, "--trusted-namespace", namespace] });
  await policy.becomes("Clean");

  await commit("r2");
  const ahead = await policy.becomes("Incomplete");
  expect(ahead.findings).toMatchObject([{ deploying: true }, { deploying: true }]);
  // These are all that a bare `wait: true` reads.
  await expect
    .poll(conditions)
    .toMatchObject({ Drifted: "Unknown", Ready: "True", Reconciling: "False", Stalled: "False" });

  const second = await reconcile("r2");
  expect((await policy.becomes("Clean")).sources).toEqual([
    { type: "flux", name: "Kustomization/app", revision: "r2" },
  ]);

  await store(second.unhealthy());
  await store(statusWrites(stored, "r2", 1).beforeApply());
  await kubectl(["patch", "configmap/a", "-n", namespace, "-p", '{"data":{"colour":"edited"}}']);
  expect(listed(await policy.becomes("Drifted"))).toEqual(["a changed .data.colour"]);
});
