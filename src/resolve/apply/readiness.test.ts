import { expect, test } from "vitest";
import { unready } from "./readiness.ts";

const rolled = { observedGeneration: 2, replicas: 2, updatedReplicas: 2, availableReplicas: 2, readyReplicas: 2 };
const says = (type: string, status: string, reason?: string) => ({ conditions: [{ type, status, reason }] });

test.each([
  ["apps/v1 Deployment", rolled, "ready"],
  ["apps/v1 Deployment", {}, "waiting"],
  ["apps/v1 Deployment", { ...rolled, observedGeneration: 1 }, "waiting"],
  ["apps/v1 Deployment", { ...rolled, replicas: 3 }, "waiting"],
  ["apps/v1 Deployment", { ...rolled, availableReplicas: 1 }, "waiting"],
  ["apps/v1 Deployment", { ...rolled, ...says("Progressing", "False", "ProgressDeadlineExceeded") }, "failed"],
  ["apps/v1 StatefulSet", rolled, "ready"],
  ["apps/v1 StatefulSet", { ...rolled, updatedReplicas: 1 }, "waiting"],
  ["apps/v1 DaemonSet", { observedGeneration: 2, desiredNumberScheduled: 1, updatedNumberScheduled: 1 }, "waiting"],
  ["batch/v1 Job", says("Complete", "True"), "ready"],
  ["batch/v1 Job", says("Failed", "True"), "failed"],
  ["v1 Pod", { phase: "Running", ...says("Ready", "False") }, "waiting"],
  ["v1 PersistentVolumeClaim", { phase: "Bound" }, "ready"],
  ["example.com/v1 Gizmo", {}, "ready"],
  ["example.com/v1 Gizmo", says("Ready", "Unknown"), "waiting"],
  ["example.com/v1 Gizmo", says("Stalled", "True"), "failed"],
])("%s with the status %j is %s", (type, status, expected) => {
  const [apiVersion = "", kind = ""] = type.split(" ");
  const reason = unready({ apiVersion, kind, metadata: { name: "a", generation: 2 }, spec: { replicas: 2 }, status });
  expect(reason ? (reason.final ? "failed" : "waiting") : "ready").toBe(expected);
});
