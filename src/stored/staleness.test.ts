import { expect, test } from "vitest";
import { staleness } from "./staleness.ts";

const at = (seconds) => new Date(seconds * 1000);
const policy = { metadata: { uid: "new", generation: 2 } };
const status = { policyGeneration: 2, checkedAt: at(0).toISOString() };
const notReady = (reason, observedGeneration) => ({
  ...policy,
  status: { observedGeneration, conditions: [{ type: "Ready", status: "False", reason, message: "it broke" }] },
});

test.each([
  [1, 10],
  [30, 30],
  [600, 60],
])("with an interval of %i s a report may be %i s late", (interval, grace) => {
  const report = { policy, status: { ...status, nextCheckAt: at(interval).toISOString() } };
  expect(staleness(report, at(interval + grace))).toEqual([]);
  expect(staleness(report, at(interval + grace + 1))).toEqual([expect.stringContaining("overdue")]);
});

test("a policy that was deleted and made again does not inherit the old report", () => {
  expect(staleness({ policy, status, ownerUid: "new" }, at(0))).toEqual([]);
  expect(staleness({ policy, status, ownerUid: "old" }, at(0))).toEqual([expect.stringContaining("earlier policy")]);
});

test("a failed check makes the report stale; a failed source, or a failure of an older spec, does not", () => {
  const reasons = (...ready) => staleness({ policy: notReady(...ready), status }, at(0));
  expect(reasons("CheckFailed", 2)).toEqual(["the policy cannot be checked: it broke"]);
  expect(reasons("SourceError", 2)).toEqual([]);
  expect(reasons("InvalidSpec", 1)).toEqual([]);
});

test.each([
  [{ state: "alive", unwatchedNamespaces: ["other"] }, []],
  [{ state: "forbidden" }, []],
  [{ state: "missing" }, [expect.stringContaining("home/beat, does not exist")]],
  [{ state: "failed", message: "timed out" }, ["the operator's heartbeat could not be read: timed out"]],
])("with the heartbeat %j", (heartbeat, reasons) => {
  const report = { namespace: "shop", policy, status, heartbeat: { lease: "home/beat", ...heartbeat } };
  expect(staleness(report, at(0))).toEqual(reasons);
});

test("a stopped operator is the only reason given for an overdue report", () => {
  const heartbeat = { lease: "home/beat", state: "expired", renewedAt: status.checkedAt };
  const report = { policy, heartbeat, status: { ...status, nextCheckAt: at(60).toISOString() } };
  expect(staleness(report, at(600))).toEqual([expect.stringContaining("the operator is not running")]);
});

test("a ClusterDriftPolicy's report needs no policy to be current, and only Stalled is true of each namespace", () => {
  const heartbeat = { lease: "home/beat", state: "alive", unwatchedNamespaces: [] };
  const reasons = (more) => staleness({ clusterPolicy: "all", policy: "unreadable", status, ...more }, at(0));
  expect(reasons({ heartbeat })).toEqual([]);
  expect(reasons({})).toEqual([expect.stringContaining("you may not read its policy")]);
  expect(reasons({ heartbeat: { ...heartbeat, state: "expired" } })).toEqual([expect.stringContaining("not running")]);

  const summed = { ...notReady("CheckFailed", 2), kind: "ClusterDriftPolicy" };
  expect(reasons({ policy: summed })).toEqual([]);
  summed.status.conditions.push({ type: "Stalled", status: "True", message: "bad spec" });
  expect(reasons({ policy: summed })).toEqual(["the policy cannot be checked: bad spec"]);
});

test("of a ClusterDriftPolicy's reports, only one that could not be written is stale", () => {
  const failing = { ...notReady("CheckFailed", 2), kind: "ClusterDriftPolicy" };
  failing.status.namespaces = { failed: ["full"] };
  const reasons = (namespace) => staleness({ namespace, policy: failing, status }, at(0));
  expect(reasons("full")).toEqual(["its last check was not stored: it broke"]);
  expect(reasons("shop")).toEqual([]);
});
