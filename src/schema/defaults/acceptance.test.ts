import { readFileSync } from "node:fs";
import { load } from "js-yaml";
import { expect, test } from "vitest";
import { compare } from "../../library/index.ts";

test.each([
  ["DriftPolicy", "driftpolicies"],
  ["ClusterDriftPolicy", "clusterdriftpolicies"],
])("a declared %s does not drift by who accepted, and its credentials are masked", (kind, plural) => {
  const crd = load(readFileSync(new URL(`../../../crds/${plural}.kubedrift.dev.yaml`, import.meta.url), "utf8"));
  const policy = (url: string, stamp: object) => ({
    apiVersion: "kubedrift.dev/v1alpha1",
    kind,
    metadata: { name: "all" },
    spec: { baseline: [{ target: {}, path: ".a", value: 1, ...stamp }], notify: [{ webhook: { url } }] },
  });
  const stamp = { acceptedBy: "bob", acceptedAt: "2030-01-01T00:00:00Z" };
  const findings = compare(
    policy("https://bot:old-password@example.com/in", {}),
    policy("https://bot:new-password@example.com/in", stamp),
    { crd },
  );
  expect(findings).toMatchObject([{ path: expect.stringContaining(".spec.notify"), masked: true }]);
  expect(JSON.stringify(findings)).not.toContain("-password");
});
