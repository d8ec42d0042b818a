import { Registry } from "prom-client";
import { expect, test, vi } from "vitest";
import { configMap, inlinePolicy, memoryCluster } from "../../test/support/memory-cluster.ts";
import { Checker } from "../engine/checker.ts";
import { Store } from "../engine/store.ts";
import { POLICIES, REPORTS } from "../kube/own-kinds.ts";
import { DependentIndex } from "./dependencies.ts";
import { SnapshotClient } from "./history/snapshot-client.ts";
import { Outbox } from "./notify/outbox.ts";
import { Reconciler } from "./reconciler.ts";

const data = { a: "1", b: "1" };
const declared = configMap("settings", data);
const critical = { severities: [{ target: {}, path: ".data.b", severity: "critical" }] };

/** A policy with `settle: 1m` and one channel, after its first check. */
async function setUp(more = {}) {
  const cluster = memoryCluster(declared);
  const { transport, clock, signal } = cluster.deps;
  const [policies, reports] = [POLICIES, REPORTS].map((resource) => new Store(transport, resource, () => {}));
  const enqueue = () => {};
  const start = () =>
    new Reconciler(
      {
        ...cluster.deps,
        policies,
        reports,
        snapshots: new SnapshotClient({ transport, clock, clusterWide: true }, signal),
        dependents: new DependentIndex(policies, enqueue),
        enforce: { allowed: true, graceMs: 0 },
        heartbeat: { ref: undefined },
        enqueue,
        enqueueDebounced: enqueue,
      },
      new Registry(),
    );
  // Notices stay pending in the status, where the tests read them.
  vi.spyOn(Outbox.prototype, "sendStored").mockReturnValue();
  let [reconciler, generation] = [start(), 0];
  const status = () => cluster.get("DriftPolicy", "app")?.status;
  const apply = (changes = {}) => {
    const spec = { settle: "1m", notify: [{ webhook: { url: "http://127.0.0.1/" } }], ...more, ...changes };
    const policy = { ...inlinePolicy([declared], spec, { generation: ++generation }), status: status() };
    policies.eventHandler(undefined).changed(cluster.put(policy));
  };
  /** Reconciles after this many seconds, and gives the seconds until the next reconcile. */
  const after = async (seconds: number) => {
    cluster.advance(seconds * 1000);
    const { againInMs } = await reconciler.reconcile("shop/app", signal);
    await new Promise(setImmediate);
    return againInMs / 1000;
  };
  const changed = () => {
    const uses = vi.spyOn(Checker.prototype, "uses").mockReturnValue(true);
    reconciler.invalidateGroup("");
    uses.mockRestore();
    return after(1);
  };
  apply();
  await after(0);
  return {
    cluster,
    apply,
    after,
    status,
    restart: () => void (reconciler = start()),
    set: (values = {}, metadata = {}) => {
      const live = configMap("settings", { ...data, ...values });
      cluster.put({ ...live, metadata: { ...live.metadata, ...metadata } });
      return changed();
    },
    remove: () => (cluster.delete("ConfigMap", "settings"), changed()),
    report: () => cluster.get("DriftReport", "app").status,
    notices: () => (status().notifications[0].pending ?? []).map(({ event }) => event),
    snapshots: () =>
      cluster
        .writes()
        .filter(({ body }) => body.kind === "DriftSnapshot")
        .map(({ body: { spec } }) => [spec.verdict, ...spec.findings.map(({ path }) => path)].join(" ")),
  };
}

test("drift that passes is in the report at once, and nowhere else", async () => {
  const { cluster, set, after, report, status, notices, snapshots } = await setUp();
  for (let flap = 0; flap < 8; flap++) {
    await set({ a: "2" });
    expect([report().verdict, status().verdict]).toEqual(["Drifted", "Drifted"]);
    await after(50);
    await set();
  }
  await after(600);
  expect([cluster.events, notices(), snapshots()]).toEqual([[], [], ["Clean"]]);
});

test("a flap that only raises the generation stores no snapshot, and another rise does", async () => {
  const { set, after, snapshots } = await setUp();
  await set({}, { generation: 1 });
  await set({ a: "2" }, { generation: 2 });
  await set({}, { generation: 3 });
  await after(600);
  expect(snapshots()).toHaveLength(2);
  await set({}, { generation: 4 });
  expect(snapshots()).toHaveLength(3);
});

test.each([
  ["an interval", {}],
  ["a schedule", { schedule: "0 6 1 1 *" }],
])("under %s, lasting drift is announced on time and once, across restarts", async (_, spec) => {
  const { cluster, set, after, restart, status, notices, snapshots } = await setUp(spec);
  expect(await set({ a: "2" })).toBe(61);
  restart();
  expect(await after(40)).toBe(21);
  expect(await after(20)).toBe(1);
  expect(cluster.events).toEqual([]);
  expect(await after(1)).toBeGreaterThan(500);
  expect(snapshots()).toEqual(["Clean", "Drifted .data.a"]);
  restart();
  await after(1);
  expect([cluster.events, notices()]).toEqual([["DriftStarted"], ["started"]]);
  expect(status().drift.since).toBe("2026-03-01T00:00:01Z");
});

test("a flapping field neither delays another nor is carried along with it", async () => {
  const { cluster, set, after, notices, snapshots } = await setUp();
  await set({ a: "2" });
  await after(50);
  expect(await set({ a: "2", b: "2" })).toBe(10);
  await after(10);
  await set({ a: "2" });
  await set({ a: "2", b: "2" });
  await set({ b: "2" });
  expect(cluster.events).toEqual(["DriftStarted", "DriftEnded"]);
  expect(notices()).toEqual(["started", "ended"]);
  expect(snapshots().at(-1)).toMatch(/^Drifted/);
  expect(snapshots().join()).not.toContain(".data.b");
});

test("critical drift does not wait, and takes no other along", async () => {
  const { cluster, set, snapshots } = await setUp(critical);
  await set({ a: "2", b: "2" });
  expect([cluster.events, snapshots()]).toEqual([["DriftStarted"], ["Clean", "Drifted .data.b"]]);
});

test("announced drift stays so when settle is raised, and after it was not seen across a restart", async () => {
  const { cluster, set, after, apply, restart, report } = await setUp();
  await set({ a: "2" });
  await after(61);
  apply({ settle: "1h" });
  await after(1);
  apply({ sources: [{ inline: "{" }] });
  await after(1);
  expect(report().verdict).toBe("Incomplete");
  restart();
  apply();
  await after(1);
  expect(report().findings[0].since).toBe(report().checkedAt);
  expect(cluster.events).toEqual(["DriftStarted"]);
});

test("announced drift does not end when its field is removed, or its object deleted", async () => {
  const { cluster, set, after, remove } = await setUp();
  await set({ a: "2" });
  await after(61);
  await set({ a: undefined });
  await remove();
  await set({ a: "2" });
  expect(cluster.events).toEqual(["DriftStarted", "DriftChanged", "DriftChanged"]);
});

test("Enforce waits for the finding to settle, and says until when", async () => {
  const { cluster, remove, after, report } = await setUp({ mode: "Enforce", serviceAccountName: "mender" });
  expect(await remove()).toBe(61);
  expect(report().enforcement.uncorrected).toMatchObject([{ reason: "waiting", retryAt: "2026-03-01T00:01:02Z" }]);
  await after(60);
  expect(cluster.get("ConfigMap", "settings")).toBeUndefined();
  await after(1);
  expect(cluster.get("ConfigMap", "settings").data).toEqual(data);
});
