import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { readSnapshot } from "../../api/snapshot.ts";
import { KubeError } from "../../kube/errors.ts";
import { fitReport } from "../budget.ts";
import { summarize } from "../../drift/summary.ts";
import { SnapshotRecorder } from "./snapshot-recorder.ts";
import { fitSnapshot } from "./fit.ts";

const clock = {
  now: () => Date.now(),
  after(ms, run) {
    const timer = setTimeout(() => run(), ms);
    return () => clearTimeout(timer);
  },
};
const policy = { kind: "DriftPolicy", metadata: { name: "app", namespace: "shop", uid: "u" } };
const pass = (ms) => vi.advanceTimersByTimeAsync(ms);
const now = () => new Date().toISOString().replace(/\.\d+Z$/, "Z");
const id = (name) => ({ apiVersion: "v1", kind: "ConfigMap", namespace: "shop", name });

beforeEach(() => void vi.useFakeTimers({ now: new Date("2026-03-01") }));
afterEach(() => void vi.useRealTimers());

function setUp() {
  const world = { stored: [], calls: [], invalidations: 0, made: 0, refusal: undefined, report: undefined };
  const call =
    (verb, answer) =>
    async (...given) => {
      world.calls.push(verb);
      if (world.refusal) throw world.refusal;
      return answer(...given);
    };
  const client = {
    list: call("list", () => world.stored.map((entry) => ({ ...entry }))),
    read: call("read", (_, { spec }) => readSnapshot(spec)),
    add: call("add", (_, __, snapshot, fingerprint) => {
      const spec = JSON.parse(JSON.stringify(fitSnapshot(snapshot)));
      world.stored.push({
        name: `s-${++world.made}`,
        takenAt: Date.parse(spec.takenAt),
        version: 1,
        fingerprint,
        spec,
      });
      return world.stored.at(-1);
    }),
    remove: call("remove", (_, { name }) => (world.stored = world.stored.filter((each) => each.name !== name))),
  };
  const start = (inherited?, listShared = client.list) => {
    const deps = { snapshots: { ...client, listShared }, clock, log: { warn() {}, debug() {} } };
    const recorder = new SnapshotRecorder(deps, policy, inherited, () => world.invalidations++);
    return async (digest, { history, findings = [], objects = [{ ...id("a"), status: "clean", digest }] } = {}) => {
      const frame = { verdict: "Clean", complete: true, sources: [], provenance: { server: "s", credential: "c" } };
      const scanned = { ...frame, checkedAt: now(), summary: summarize(1, findings), findings, omitted: 0 };
      const seen = { objects, artifacts: [] };
      const aged = await recorder.addAges(scanned, seen, false);
      const report = { ...aged, ...recorder.changesOf({ report: aged, waiting: [] }, seen) };
      recorder.noteStoredReport(world.report);
      world.report = report;
      recorder.flush(report, history, false);
      await pass(0);
      return report;
    };
  };
  return { world, start, digests: () => world.stored.map(({ spec }) => spec.objects[0].digest) };
}

test("an idle policy sends nothing and keeps its changes, also over a restart", async () => {
  const { world, start } = setUp();
  const check = start();
  await check("a");
  const report = await check("b");
  world.calls = [];
  await pass(600_000);
  expect((await check("b")).changes).toEqual(report.changes);
  expect(world.calls).toEqual([]);
  expect((await start(report)("b")).changes).toEqual(report.changes);
  expect(world.calls).toEqual(["list"]);
});

test("a flapping object is bounded in rate and count, and its last state is stored with no further check", async () => {
  const { world, start, digests } = setUp();
  const check = start();
  for (let second = 0; second < 600; second++) {
    await check(`v${second}`);
    await pass(1000);
  }
  await pass(30_000);
  expect(world.made).toBe(30);
  expect(digests()).toHaveLength(20);
  expect(digests().at(-1)).toBe("v599");
  expect(world.stored.at(-1).spec.changes.drifted[0].attributes[0].before).toBe(digests().at(-2));
});

test("snapshots expire, but not the latest", async () => {
  const { start, digests } = setUp();
  const check = start();
  for (const digest of ["a", "b", "c"]) await check(digest);
  await pass(89 * 86_400_000);
  await check("c");
  expect(digests()).toEqual(["a", "b", "c"]);
  await pass(2 * 86_400_000);
  await check("c");
  expect(digests()).toEqual(["c"]);
});

test("a corrupt snapshot is passed over, and a newer one stops history", async () => {
  const { world, start } = setUp();
  const check = start();
  for (const digest of ["a", "b"]) await check(digest);
  world.stored[1].spec = { version: 1 };
  expect((await start()("c")).changes.drifted[0].attributes).toEqual([{ name: "digest", before: "a", after: "c" }]);

  world.stored[2].spec.version = 2;
  const report = await start()("d", { history: { limit: 1 } });
  expect(report.warnings).toEqual([expect.stringContaining("s-3 has version 2")]);
  expect(world.stored).toHaveLength(3);
});

test.each([
  ["stays as it was", "c"],
  ["changes", "d"],
])("after a restore, history goes on from the snapshot that is left, when the result %s", async (_, digest) => {
  const { world, start, digests } = setUp();
  const check = start();
  await check("a");
  const backup = { report: world.report, stored: [...world.stored] };
  for (const later of ["b", "c"]) await pass(1000).then(() => check(later));
  Object.assign(world, backup);
  await check(digest);
  expect(world.invalidations).toBe(1);
  const { changes } = await check(digest);
  expect(digests()).toEqual(["a", digest]);
  expect(changes.from).toBe(world.stored[0].spec.takenAt);
  expect(changes.drifted[0].attributes).toEqual([{ name: "digest", before: "a", after: digest }]);
  expect(world.invalidations).toBe(1);
});

test("a refused write is reported once, and retried", async () => {
  const { world, start, digests } = setUp();
  const check = start();
  await check("a");
  world.refusal = new KubeError("forbidden", "no");
  await check("b");
  await pass(60_000);
  expect((await check("c")).warnings).toEqual(["History is not kept: no"]);
  expect(world.invalidations).toBe(1);
  world.refusal = undefined;
  await pass(600_000);
  expect(digests()).toEqual(["a", "c"]);
  expect((await check("c")).warnings).toBeUndefined();
});

test("a report does not wait for a stalled list, and is redone when that ends", async () => {
  const { world, start } = setUp();
  const list = Promise.withResolvers();
  const checking = start(undefined, () => list.promise)("a");
  await pass(1000);
  expect((await checking).changes).toBeUndefined();
  list.resolve([]);
  await pass(0);
  expect(world.invalidations).toBe(1);
});

test("a large result is cut to size and says so, and omitted findings keep their age over a restart", async () => {
  const { world, start } = setUp();
  const names = Array.from({ length: 6000 }, (_, at) => `object-${String(at).padStart(5, "0")}`);
  const objects = names.map((name) => ({ ...id(name), status: "drifted", uid: "u".repeat(36), digest: "d" }));
  const result = () => ({
    objects,
    findings: names.map((name) => ({ category: "changed", ...id(name), path: ".data.a", since: now() })),
  });
  const since = now();
  const report = fitReport(await start()("", result()));
  const [{ spec }] = world.stored;
  expect(JSON.stringify(spec).length).toBeLessThan(768 * 1024);
  expect([spec.omitted, spec.omittedObjects, spec.changes.omitted, report.omitted].every((count) => count > 0)).toBe(
    true,
  );
  expect([spec.findings.length + spec.omitted, spec.objects.length + spec.omittedObjects]).toEqual([6000, 6000]);

  await pass(3_600_000);
  const again = result();
  again.findings.splice(0, report.findings.length, ...report.findings);
  expect(new Set((await start(report)("", again)).findings.map((finding) => finding.since))).toEqual(new Set([since]));
  expect(world.made).toBe(1);
});
