import { expect, test, vi } from "vitest";
import { writtenBy } from "../../../test/support/in-memory.ts";
import { configMap, inlinePolicy, memoryCluster, refusal } from "../../../test/support/memory-cluster.ts";
import { parsePolicySpec } from "../../api/policy.ts";
import { Checker } from "../../engine/checker.ts";
import { Enforcer } from "./enforcer.ts";

const declared = configMap("settings", { a: "1" });
const ENFORCE = { mode: "Enforce", serviceAccountName: "mender" };

/** The declared ConfigMap is missing. */
function setUp(spec = {}, allowed = true) {
  const cluster = memoryCluster();
  const { engine, clock, signal } = cluster.deps;
  let policy = cluster.put(inlinePolicy([declared], { ...ENFORCE, ...spec }));
  const checker = new Checker(engine, () => {});
  const invalidate = vi.fn();
  const deps = { ...cluster.deps, policies: { get: () => policy }, enforce: { allowed, graceMs: 30_000 } };
  const enforcer = new Enforcer(deps, checker, undefined, invalidate);
  async function enforce(afterCheck = () => {}) {
    const parsed = parsePolicySpec(policy.spec);
    const options = { now: new Date(clock.now()), fresh: false, watch: "nothing", previous: [] };
    const scanned = await checker.check(policy, parsed, options, signal);
    afterCheck();
    return enforcer.enforce(policy, parsed, scanned, signal);
  }
  const edit = (objects) => (policy = cluster.put(inlinePolicy(objects, ENFORCE, { generation: 2 })));
  return { cluster, enforce, edit, invalidate, clock };
}

test("a missing object is created as the service account, and another check is asked for", async () => {
  const { cluster, enforce, invalidate } = setUp();
  const { enforcement } = await enforce();
  expect(cluster.get("ConfigMap", "settings").data).toEqual({ a: "1" });
  expect(new Set(cluster.writes().map(({ as }) => as))).toEqual(new Set(["system:serviceaccount:shop:mender"]));
  expect(enforcement.corrections).toMatchObject([{ name: "settings", action: "created", count: 1 }]);
  expect(invalidate).toHaveBeenCalled();
});

test.each([
  ["NotAllowed", {}, false],
  ["NoServiceAccount", { serviceAccountName: undefined }, true],
  ["SourceError", { sources: [{ inline: JSON.stringify(declared) }, { inline: "{" }] }, true],
])("nothing is written under %s", async (reason, spec, allowed) => {
  const { cluster, enforce } = setUp(spec, allowed);
  expect((await enforce()).conditions.Enforcing.slice(0, 2)).toEqual(["False", reason]);
  expect(cluster.writes()).toEqual([]);
});

test.each([
  ["the object is back", declared],
  ["the policy has changed on the server", inlinePolicy([declared], {}, { generation: 2 })],
])("nothing is written if, since the check, %s", async (_, object) => {
  const { cluster, enforce } = setUp();
  await enforce(() => cluster.put(object));
  expect(cluster.writes()).toEqual([]);
});

test("a refused write is retried with backoff, and has one Event", async () => {
  const { cluster, enforce, clock } = setUp();
  cluster.onRequest = ({ method = "GET" }) => {
    if (method !== "GET") throw refusal(403);
  };
  for (const wait of [5000, 10_000, 20_000]) {
    expect((await enforce()).retryAt - clock.now()).toBe(wait);
    await enforce();
    cluster.advance(wait);
  }
  expect(cluster.writes()).toHaveLength(3);
  expect(cluster.events).toEqual(["NotCorrected"]);
});

test("a correction that is undone three times is a conflict, until the spec changes", async () => {
  const { cluster, enforce, edit } = setUp();
  for (let round = 0; round < 3; round++) {
    await enforce();
    cluster.delete("ConfigMap", "settings");
  }
  expect((await enforce()).conditions.Conflict[0]).toBe("True");
  expect(cluster.events).toEqual(["Corrected", "Corrected", "Corrected", "Conflict"]);
  edit([declared]);
  expect((await enforce()).conditions.Conflict[0]).toBe("False");
  expect(cluster.get("ConfigMap", "settings")).toBeDefined();
});

test("a new declaration is left to its deployer for the grace period", async () => {
  const { cluster, enforce, edit } = setUp();
  await enforce();
  edit([declared, configMap("added", {})]);
  expect((await enforce()).enforcement.uncorrected).toMatchObject([{ name: "added", reason: "waiting" }]);
  expect(cluster.get("ConfigMap", "added")).toBeUndefined();
  cluster.advance(30_000);
  await enforce();
  expect(cluster.get("ConfigMap", "added")).toBeDefined();
});

test("a known writer's field is declined without a write or an Event, until a person writes it", async () => {
  const { cluster, enforce } = setUp();
  const live = { ...declared, metadata: { ...declared.metadata, finalizers: ["example.com/cleanup"] } };
  const fields = JSON.stringify({ "f:metadata": { "f:finalizers": { 'v:"example.com/cleanup"': {} } } });
  cluster.put(writtenBy(live, "widget-operator", fields));
  const { enforcement, retryAt } = await enforce();
  expect(enforcement.uncorrected).toMatchObject([
    { reason: "declined", message: expect.stringContaining("the known writer finalizer") },
  ]);
  expect([cluster.writes(), cluster.events, retryAt]).toEqual([[], [], Infinity]);

  cluster.put(writtenBy(live, "kubectl-edit", fields));
  cluster.onRequest = ({ method = "GET" }) => {
    if (method !== "GET") throw refusal(403);
  };
  await enforce();
  expect(cluster.writes()).toMatchObject([{ method: "PATCH" }]);
});
