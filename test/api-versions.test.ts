import { expect, test } from "vitest";
import { declaring } from "./support/applying.ts";
import { enforcing } from "./support/enforce.ts";
import { kubedrift } from "./support/kubedrift.ts";
import { apply, freshNamespace, getJson, kubectl } from "./support/kubectl.ts";
import { manifests } from "./support/policy.ts";
import { listed } from "./support/report.ts";

const AUTOSCALER = `apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  maxReplicas: 3
  targetCPUUtilizationPercentage: 50
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
`;

test("an autoscaler declared in v1 and edited in v2 names the editor", async () => {
  const namespace = await freshNamespace();
  await apply(AUTOSCALER, ["-n", namespace]);
  const patch = [{ op: "replace", path: "/spec/metrics/0/resource/target/averageUtilization", value: 90 }];
  await kubectl(["patch", "hpa", "web", "-n", namespace, "--type=json", "-p", JSON.stringify(patch)]);

  const { stdout } = await kubedrift(["diff", "-f", "-", "-n", namespace, "-o", "json"], { stdin: AUTOSCALER });
  expect(JSON.parse(stdout).findings).toMatchObject([
    { path: ".spec.targetCPUUtilizationPercentage", declared: 50, live: 90, owners: [{ manager: "kubectl-patch" }] },
  ]);
});

test("the operator sees a field of another CRD version and a removed part of a default, and revert mends both", async () => {
  const { namespace, policy, start } = await enforcing();
  const group = `${namespace}.example.com`;
  const tls = { type: "object", default: { verify: true }, properties: { verify: { type: "boolean" } } };
  const version = (name, more) => {
    const spec = { type: "object", properties: { host: { type: "string" }, tls, ...more } };
    return {
      name,
      served: true,
      storage: name === "v1",
      schema: { openAPIV3Schema: { type: "object", properties: { spec } } },
    };
  };
  await apply({
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `relays.${group}` },
    spec: {
      group,
      scope: "Namespaced",
      names: { kind: "Relay", plural: "relays" },
      versions: [version("v1beta1", {}), version("v1", { account: { type: "string" } })],
    },
  });
  const published = async () => (await kubectl(["get", "--raw", "/openapi/v3"])).split(`"apis/${group}/`).length - 1;
  await expect.poll(published).toBe(2);
  const relay = { apiVersion: `${group}/v1beta1`, kind: "Relay", metadata: { name: "main" }, spec: { host: "shop" } };
  await apply(relay, ["-n", namespace]);
  await Promise.all([
    policy.apply({ sources: [{ inline: manifests(relay) }] }),
    start(["--trusted-namespace", namespace]),
  ]);
  await policy.becomes("Clean");

  const edit = (spec) =>
    kubectl(["patch", `relays.v1.${group}`, "main", "-n", namespace, "--type=merge", "-p", JSON.stringify({ spec })]);
  await edit({ account: "admin" });
  expect(listed(await policy.becomes("Drifted"))).toEqual(["main undeclared .spec.account"]);
  await edit({ tls: { verify: null } });
  expect((await declaring(namespace, [relay], ["apply", "--yes"])).stdout).toContain("revert puts it back");
  expect(await declaring(namespace, [relay], ["revert", "--yes"])).toMatchObject({ code: 0 });
  expect((await getJson([`relays.v1.${group}`, "main", "-n", namespace])).spec).toEqual({
    host: "shop",
    tls: { verify: true },
  });
  await policy.becomes("Clean");
});
