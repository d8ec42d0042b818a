import { expect, test } from "vitest";
import { resumedCheck, scheduleOf } from "./schedule.ts";

const policy = { metadata: { namespace: "shop", name: "app", generation: 1 } };
const report = { policyGeneration: 1, checkedAt: "2026-01-05T06:30:00Z" };
const settled = { report, nextAt: Infinity };
const enforced = { schedule: "0 6 * * *", mode: "Enforce", serviceAccountName: "mender" };
const remote = { cluster: { kubeConfigSecretRef: { name: "far" } } };

test.each([
  ["True", "Enforcing", {}, true],
  ["False", "NotAllowed", {}, false],
  ["False", "NoServiceAccount", { serviceAccountName: undefined }, true],
  ["False", "RemoteCluster", remote, true],
  ["False", "RemoteCluster", remote, false],
])("after a restart, a scheduled policy's Enforcing is still %s, %s", (status, reason, more, mayEnforce) => {
  const spec = { ...enforced, ...more };
  const now = Date.parse("2026-01-05T12:00:00Z");
  const resumed = resumedCheck({ policy, spec, report, settled }, scheduleOf(policy, spec), { now, mayEnforce });
  expect(resumed.enforcing.Enforcing.slice(0, 2)).toEqual([status, reason]);
});
