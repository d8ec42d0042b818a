import { Registry } from "prom-client";
import { expect, test, vi } from "vitest";
import { configMap, inlinePolicy, memoryCluster, refusal } from "../../test/support/memory-cluster.ts";
import { Checker } from "../engine/checker.ts";
import { Store } from "../engine/store.ts";
import { POLICIES, REPORTS } from "../kube/own-kinds.ts";
import { DependentIndex } from "./dependencies.ts";
import { SnapshotClient } from "./history/snapshot-client.ts";
import { Reconciler } from "./reconciler.ts";

const declared = configMap("settings", { a: "1" });
const edited = configMap("settings", { a: "2" });

function setUp(spec = {}) {
  const cluster = memoryCluster(declared);
  const { transport, clock, signal } = cluster.deps;
  const [policies, reports] = [POLICIES, REPORTS].map((resource) => new Store(transport, resource, () => {}));
  const enqueued = [];
  const enqueue = (key) => enqueued.push(key);
  const deps = {
    ...cluster.deps,
    policies,
    reports,
    snapshots: new SnapshotClient({ transport, clock, clusterWide: true }, signal),
    dependents: new DependentIndex(policies, enqueue),
    enforce: { allowed: false, graceMs: 0 },
    heartbeat: { ref: undefined },
    enqueue,
    enqueueDebounced: enqueue,
  };
  const registry = new Registry();
  const reconciler = new Reconciler(deps, registry);
  const apply = (policy) => policies.eventHandler(undefined).changed(cluster.put(policy));
  apply(inlinePolicy([declared], spec));
  const check = vi.spyOn(Checker.prototype, "check").mockClear();
  return {
    cluster,
    registry,
    enqueued,
    apply,
    check,
    reconcile: (name = "app") => reconciler.reconcile(`shop/${name}`, signal),
    /** As a watch does when something that the last check read has changed. */
    invalidate: () => {
      const uses = vi.spyOn(Checker.prototype, "uses").mockReturnValue(true);
      reconciler.invalidateGroup("");
      uses.mockRestore();
    },
    remove: (kind) => {
      (kind === "DriftPolicy" ? policies : reports).eventHandler(undefined).deleted(cluster.get(kind, "app"));
      cluster.delete(kind, "app");
    },
    status: () => cluster.get("DriftPolicy", "app").status,
    report: () => cluster.get("DriftReport", "app").status,
    ownWrites: () => cluster.writes().filter(({ body }) => body.kind !== "DriftSnapshot"),
  };
}

test("a reconcile writes the report, then the status once, and requeues at the interval", async () => {
  const { reconcile, ownWrites, status } = setUp({ interval: "5m" });
  expect(await reconcile()).toEqual({ againInMs: 300_000, retry: false });
  expect(ownWrites().map(({ body }) => body.kind)).toEqual(["DriftReport", "DriftReport", "DriftPolicy"]);
  expect(status()).toMatchObject({ verdict: "Clean", observedGeneration: 1 });
});

test("a current result is not checked again, but its deleted report is restored", async () => {
  const { reconcile, check, remove, report } = setUp();
  await reconcile();
  const first = report();
  remove("DriftReport");
  await reconcile();
  expect(check).toHaveBeenCalledTimes(1);
  expect(report()).toEqual(first);
});

test("a check that finds nothing new writes nothing, unless it is due or requested", async () => {
  const { cluster, reconcile, invalidate, check, ownWrites, report, apply, status } = setUp();
  await reconcile();
  cluster.advance(60_000);
  invalidate();
  expect(await reconcile()).toMatchObject({ againInMs: 540_000 });
  expect(check).toHaveBeenCalledTimes(2);
  expect(ownWrites()).toHaveLength(3);

  cluster.advance(540_000);
  await reconcile();
  expect(report().checkedAt).toBe("2026-03-01T00:10:00Z");

  cluster.advance(1000);
  apply(inlinePolicy([declared], {}, { annotations: { "kubedrift.dev/requested-at": "now" } }));
  await reconcile();
  expect(report().checkedAt).toBe("2026-03-01T00:10:01Z");
  expect(status().lastHandledReconcileAt).toBe("now");
});

test("an invalidation during a check causes another check", async () => {
  const { cluster, reconcile, invalidate, status } = setUp();
  cluster.onRequest = ({ body }) => {
    if (body?.kind !== "DriftReport") return;
    cluster.onRequest = () => {};
    cluster.put(edited);
    invalidate();
  };
  await reconcile();
  expect(status().verdict).toBe("Clean");
  await reconcile();
  expect(status().verdict).toBe("Drifted");
});

test("a result whose report was refused gives no verdict, and the retry does not fall back to the last Clean", async () => {
  const { cluster, reconcile, invalidate, status } = setUp();
  await reconcile();
  cluster.put(edited);
  invalidate();
  cluster.onRequest = ({ body }) => {
    if (body?.kind === "DriftReport") throw refusal(403);
  };
  expect(await reconcile()).toMatchObject({ retry: true });
  expect(status().verdict).toBeUndefined();
  cluster.onRequest = () => {};
  await reconcile();
  expect(status().verdict).toBe("Drifted");
});

test.each([
  ["Suspended", { suspend: true }],
  ["InvalidSpec", { schedule: "never" }],
])("a policy that is %s is not checked, and keeps its drift episode", async (reason, spec) => {
  const { cluster, reconcile, apply, check, status } = setUp();
  cluster.put(edited);
  await reconcile();
  const { drift } = status();
  apply(inlinePolicy([declared], spec, { generation: 2 }));
  expect(await reconcile()).toEqual({});
  expect(check).toHaveBeenCalledTimes(1);
  expect(status().conditions).toContainEqual(expect.objectContaining({ type: "Ready", reason }));
  expect(status().drift).toEqual(drift);
  apply(inlinePolicy([declared], {}, { generation: 3 }));
  await reconcile();
  expect(cluster.events).toEqual(["DriftStarted"]);
});

test("a recreated policy inherits nothing, and a deleted one leaves no series", async () => {
  const { cluster, reconcile, apply, remove, report, registry } = setUp();
  const dispose = vi.spyOn(Checker.prototype, "dispose").mockClear();
  cluster.put(edited);
  await reconcile();
  cluster.advance(5000);
  apply(inlinePolicy([declared], {}, { uid: "uid-2" }));
  await reconcile();
  expect(report().findings[0].since).toBe("2026-03-01T00:00:05Z");
  expect(cluster.events).toEqual(["DriftStarted", "DriftStarted"]);
  expect(await registry.metrics()).toContain('kubedrift_drifted{namespace="shop",policy="app"} 1');
  remove("DriftPolicy");
  await reconcile();
  expect(await registry.metrics()).not.toContain('policy="app"');
  expect(dispose).toHaveBeenCalledTimes(2);
});

test("policies that depend on each other come to rest", async () => {
  const { reconcile, apply, enqueued, status } = setUp({ dependsOn: [{ name: "other" }] });
  apply(inlinePolicy([declared], { dependsOn: [{ name: "app" }] }, { name: "other", uid: "uid-2" }));
  enqueued.push("shop/app", "shop/other");
  for (let runs = 0; runs < 20 && enqueued.length > 0; runs++) await reconcile(enqueued.shift().split("/")[1]);
  expect(enqueued).toEqual([]);
  expect(status().dependencies).toEqual([{ name: "other", revision: expect.any(String) }]);
  expect(status().conditions).toContainEqual(expect.objectContaining({ type: "DependenciesValid", reason: "Cycle" }));
});
