import { expect, test } from "vitest";
import { statusWrites } from "../../../test/support/kustomize-controller.ts";
import { equalIgnoringStatus } from "../../kube/informer/ignore-status.ts";
import { lagOf } from "./lag.ts";

const PASSES = ["beforeApply", "checkHealth", "healthy"];
const FAILS = ["beforeApply", "checkHealth", "unhealthy"];

function reconcile(before: object[], revision: string, steps: string[], generation = 1) {
  const writes = statusWrites(before.at(-1) ?? { observedGeneration: -1 }, revision, generation);
  return steps.flatMap((step) => writes[step]());
}
const objectOf = (status, generation = 1, spec = {}) => ({
  apiVersion: "kustomize.toolkit.fluxcd.io/v1",
  metadata: { generation },
  spec,
  status,
});
/** For each stored status, whether the objects are compared (=) or wait (.). */
const story = (statuses: object[], revision: string, generation?: number) =>
  statuses.map((status) => (lagOf(objectOf(status, generation), revision) ? "." : "=")).join("");

const healthy = reconcile([], "r1", PASSES);
const unhealthy = reconcile(healthy, "r2", FAILS);

test("a revision or a spec counts as applied from the start of its health checks", () => {
  expect(story(reconcile(healthy, "r2", PASSES), "r2")).toBe("....====");
  expect(story(unhealthy, "r2")).toBe("....===");
  expect(story(reconcile(healthy, "r1", PASSES, 2), "r1", 2)).toBe("....====");
  expect(story(reconcile(unhealthy, "r2", FAILS, 2), "r2", 2)).toBe("....===");
});

test("it stays applied through every later reconcile", () => {
  expect(story(reconcile(healthy, "r1", PASSES), "r1")).toBe("========");
  expect(story(reconcile(unhealthy, "r2", FAILS), "r2")).toBe("=======");
});

test("a failed health check does not vouch for the next revision, nor for a return to the last healthy one", () => {
  expect(story(reconcile(unhealthy, "r3", ["beforeApply", "applyFails"]), "r3")).toBe("......");
  expect(story(reconcile(unhealthy, "r1", PASSES), "r1")).toBe("....====");
  expect(lagOf(objectOf(unhealthy.at(-1)), "r3")).toBe("Flux last applied r2, and the source is ahead at r3");
  const partial = reconcile(healthy, "r2", ["beforeApply", "applyFails"]).at(-1);
  expect(lagOf(objectOf(partial), "r1")).toBe("Flux last tried to apply r2, and the source is now at r1");
});

test("before Flux 2.7, which has no history, a retry waits until its health checks", () => {
  const statuses = reconcile(unhealthy, "r2", FAILS).map((status) => ({ ...status, history: undefined }));
  expect(story(statuses, "r2")).toBe("....===");
});

test("suspending an unhealthy Kustomization leaves it compared, and changing it further does not", () => {
  expect(lagOf(objectOf(unhealthy.at(-1), 2, { suspend: true }), "r2")).toBeUndefined();
  expect(lagOf(objectOf(unhealthy.at(-1), 3, { suspend: true }), "r2")).toContain("change to the spec");
});

test("the operator's cache sees the health checks begin, and nothing of a reconcile that changes nothing", () => {
  const changes = (statuses: object[]) => {
    const states = [healthy.at(-1), ...statuses].map((status) => ({ state: "present", object: objectOf(status) }));
    return statuses.map((_, at) => (equalIgnoringStatus(states[at], states[at + 1]) ? "." : "!")).join("");
  };
  expect(changes(reconcile(healthy, "r2", PASSES))).toBe("..!.!...");
  expect(changes(reconcile(healthy, "r1", PASSES))).toBe("........");
});
