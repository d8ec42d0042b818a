import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { KubeError } from "../../kube/errors.ts";
import { DeliveryError } from "../../notify/channel.ts";
import { systemClock } from "../../async/clock.ts";
import { Notifier } from "./notifier.ts";

const deliver = vi.hoisted(() => vi.fn());
vi.mock("../../notify/channels.ts", () => ({
  channels: { webhook: { deliver, gapMs: () => 60_000 }, alertmanager: { deliver, refreshMs: 60_000 } },
}));

beforeEach(() => {
  vi.useFakeTimers({ now: 0 });
  deliver.mockReset();
});
afterEach(() => void vi.useRealTimers());

const wait = (ms = 0) => vi.advanceTimersByTimeAsync(ms);
const events = () => deliver.mock.calls.map(([, { event }]) => event);
const hook = (name = "a", rest = {}) => ({ webhook: { url: `https://${name}.test`, ...rest } });
const lastNotice = () => deliver.mock.lastCall[1];
const newPaths = () =>
  lastNotice()
    .report.findings.filter(lastNotice().isNew)
    .map(({ path }) => path);
const alerts = { alertmanager: { url: "https://a.test" } };

/** A path may be followed by its severity and risk: "a critical widens". */
function reportOf(paths: string[], complete = true) {
  const checkedAt = new Date().toISOString();
  const object = { category: "changed", apiVersion: "v1", kind: "ConfigMap", name: "a" };
  const summary = { changed: paths.length, undeclared: 0, absent: 0, missing: 0, orphan: 0 };
  const verdict = paths.length > 0 ? "Drifted" : complete ? "Clean" : "Incomplete";
  return {
    verdict,
    complete,
    checkedAt,
    summary,
    findings: paths.map((text) => {
      const [path, severity, risk] = text.split(" ");
      return { ...object, path, severity, risk, since: checkedAt };
    }),
  };
}

/** Plays the reconciler's part for one policy. */
function scene(...notify) {
  const metadata = { namespace: "shop", name: "app", uid: "u", generation: 1 };
  const policy = { apiVersion: "v1", kind: "DriftPolicy", metadata, spec: { notify }, status: {} };
  const world = { writable: true, deleted: false, term: new AbortController() };
  const details = { name: "app", kind: "driftpolicies" };
  const request = async () => {
    if (world.deleted) throw Object.assign(new KubeError("not-found", "gone"), { reason: "NotFound", details });
    return policy;
  };
  let result, notifier;
  const reconcile = (next = result) => {
    result = next;
    notifier.update(policy, result, undefined);
    if (!world.writable) return wait();
    const status = {
      observedGeneration: metadata.generation,
      notifications: notifier.status(policy.status.notifications),
    };
    policy.status = JSON.parse(JSON.stringify(status));
    notifier.sendStored(policy);
    return wait();
  };
  const restart = () => {
    world.term.abort();
    world.term = new AbortController();
    const log = { debug() {}, info() {}, warn() {} };
    const enqueue = () => queueMicrotask(() => void reconcile());
    const deps = {
      transport: { request },
      clock: systemClock,
      log,
      engine: {},
      signal: world.term.signal,
      enqueue,
      enqueueDebounced: enqueue,
    };
    const created = (notifier = new Notifier(deps, policy, { countNotificationFailure() {} }));
    world.term.signal.addEventListener("abort", () => created.dispose());
  };
  restart();
  return {
    policy,
    world,
    reconcile,
    restart,
    check: (paths, complete) => reconcile({ state: "checked", report: reportOf(paths, complete) }),
    entry: () => policy.status.notifications[0],
    dispose: () => notifier.dispose(),
  };
}

test("changes wait for the gap and come as one, also across a restart; an end and a start do not wait", async () => {
  const { check, reconcile, restart } = scene(hook());
  for (const paths of [["a"], ["a", "b"], ["a", "b", "c"]]) await check(paths);
  await wait(30_000);
  restart();
  await reconcile();
  await wait(29_000);
  expect(events()).toEqual(["started"]);
  await wait(2000);
  expect(deliver.mock.lastCall[1].report.findings).toHaveLength(3);
  await check([]);
  await check(["a"]);
  expect(events()).toEqual(["started", "changed", "ended", "started"]);
});

test("neither a change that is undone within the gap nor a partial read causes a notice", async () => {
  const { check } = scene(hook());
  for (const paths of [["a", "b"], ["a"], ["a", "b"]]) await check(paths);
  await check(["a"], false);
  await wait(600_000);
  await check([], false);
  await wait(600_000);
  expect(events()).toEqual(["started"]);
});

test("nothing is sent that could not be stored, nor after the term", async () => {
  const { check, reconcile, world } = scene(hook());
  deliver.mockRejectedValue(new DeliveryError("down"));
  world.writable = false;
  await check(["a"]);
  await wait(600_000);
  expect(events()).toEqual([]);
  world.writable = true;
  await reconcile();
  world.term.abort();
  await wait(600_000);
  expect(events()).toEqual(["started"]);
});

test.each([
  ["doubles", {}, [1, 2, 4, 8, 16, 32, 64, 128, 256, 300]],
  ["obeys Retry-After", { retryAfterMs: 10_000 }, [10, 10, 10, 10, 16]],
  ["is long for a permanent failure", { permanent: true }, [1800, 1800]],
])("the wait between attempts %s", async (_, options, seconds) => {
  const times = [];
  deliver.mockImplementation(async () => {
    times.push(Date.now() / 1000);
    throw new DeliveryError("down", options);
  });
  await scene(hook()).check(["a"]);
  await wait(3_600_000);
  expect(seconds.map((_gap, i) => times[i + 1] - times[i])).toEqual(seconds);
});

test("a change of the spec retries at once, and a restart does not", async () => {
  const { check, reconcile, restart, policy, entry } = scene(hook());
  deliver.mockRejectedValueOnce(new DeliveryError("no", { permanent: true }));
  await check(["a"]);
  restart();
  await reconcile();
  expect(entry()).toMatchObject({ attempts: 1, error: "no" });
  policy.metadata.generation++;
  await reconcile();
  expect(entry()).toMatchObject({ delivered: { event: "started" } });
});

test("flapping while the receiver is down keeps a short queue, in which starts and ends alternate", async () => {
  const { check, entry } = scene(alerts);
  deliver.mockRejectedValueOnce(new DeliveryError("down"));
  for (let i = 0; i < 100; i++) await check(i % 2 ? [] : ["a"]);
  const owed = Array.from({ length: 5 }, () => ["started", "ended"]).flat();
  expect(entry().pending.map(({ event }) => event)).toEqual(owed);
  await wait(1000);
  expect(events()).toEqual(["started", ...owed]);
});

test("a channel added in mid-drift hears of the start, and no other hears again", async () => {
  const { check, reconcile, policy } = scene(hook("a"));
  await check(["a"]);
  await wait(5000);
  policy.spec.notify = [hook("b"), hook("a"), hook("b")];
  await reconcile();
  const since = new Date(0).toISOString();
  expect(deliver.mock.calls.map(([{ url }, notice]) => [url, notice.since])).toEqual([
    ["https://a.test", since],
    ["https://b.test", since],
  ]);
});

test("refreshes go on through an incomplete check, and pause while the policy is suspended", async () => {
  const { check, reconcile } = scene(alerts);
  await check(["a"]);
  await check([], false);
  await wait(60_000);
  expect(deliver.mock.lastCall[1]).toMatchObject({ event: "refresh", report: { verdict: "Drifted" } });
  await reconcile({ state: "suspended" });
  await wait(600_000);
  expect(events()).toEqual(["started", "refresh"]);
  await check(["a"]);
  await check([]);
  await wait(600_000);
  expect(events()).toEqual(["started", "refresh", "refresh", "ended"]);
});

test("a channel's memory outlives a failure and a restart, and a stray error's words are not shown", async () => {
  const { check, reconcile, restart, entry } = scene(hook());
  deliver.mockImplementationOnce(async (_spec, _notice, { remember }) => {
    remember({ number: 7 });
    throw new SyntaxError("the answer's body");
  });
  await check(["a"]);
  expect(entry().error).toMatch(/^internal error \(SyntaxError\)/);
  restart();
  await reconcile();
  await wait(1000);
  expect(deliver.mock.lastCall[2].memory).toEqual({ number: 7 });
});

test.each([
  ["left this shard gets no notice of an end", false, 0],
  ["was deleted has six attempts at its end", true, 6],
])("a policy that %s", async (_, deleted, attempts) => {
  const { check, world, dispose } = scene(alerts);
  await check(["a"]);
  deliver.mockRejectedValue(new DeliveryError("down"));
  world.deleted = deleted;
  dispose();
  await wait(3_600_000);
  expect(events()).toEqual(["started", ...Array(attempts).fill("ended")]);
});

test.each(["a", "a critical"])(
  "eight flaps of %j make four notices, the last once it has stayed away",
  async (path) => {
    const { check, restart, reconcile } = scene(hook());
    for (let flap = 0; flap < 8; flap++) {
      await check([path]);
      await wait(10_000);
      await check([]);
      await wait(10_000);
    }
    restart();
    await reconcile();
    await check([], false);
    await wait(49_000);
    expect(events()).toEqual(["started", "ended", "started"]);
    await wait(1000);
    expect(events()).toEqual(["started", "ended", "started", "ended"]);
    expect(lastNotice()).toMatchObject({ cause: "clean", report: { verdict: "Clean" } });
    await wait(60_000);
    for (const paths of [[path], []]) await check(paths);
    expect(events().slice(4)).toEqual(["started", "ended"]);
  },
);

test("a policy that is deleted while its end waits sends that end", async () => {
  const { check, world, dispose } = scene(hook());
  for (const paths of [["a"], [], ["a"], []]) await check(paths);
  world.deleted = true;
  dispose();
  await wait();
  expect(events()).toEqual(["started", "ended", "started", "ended"]);
  expect(lastNotice().cause).toBe("clean");
});

test.each([
  ["a new critical finding", ["a"], ["a", "b critical"], true],
  ["a finding that becomes critical", ["a critical", "b"], ["a critical", "b critical"], true],
  ["another risk at a critical path", ["a", "b critical reads"], ["a", "b critical writes"], true],
  ["a finding that becomes critical in a partial read", ["a", "b"], ["b critical"], false],
])("%s is announced as new without waiting for the gap", async (_, before, after, complete) => {
  const { check, restart } = scene(hook());
  await check(before);
  restart();
  await check(after, complete);
  await wait(6000);
  expect(events()).toEqual(["started", "changed"]);
  expect(newPaths()).toEqual(["b"]);
  await check(after, complete);
  await wait(600_000);
  expect(events()).toHaveLength(2);
});

test("other drift waits for the gap, also beside critical drift that was announced", async () => {
  const { check } = scene(hook());
  await check(["a critical", "b"]);
  await check(["a critical", "b high", "c low"]);
  await wait(59_000);
  expect(events()).toEqual(["started"]);
  await wait(2000);
  expect(newPaths()).toEqual(["b", "c"]);
});

test("among more findings than an episode lists, the one seen since the last notice is new", async () => {
  const { reconcile } = scene(hook());
  const report = reportOf(Array.from({ length: 300 }, (_, n) => `p${n}`));
  await reconcile({ state: "checked", report });
  await wait(61_000);
  const later = reportOf(["b low"]);
  const findings = [...report.findings, ...later.findings];
  await reconcile({ state: "checked", report: { ...later, findings, summary: { ...later.summary, changed: 301 } } });
  expect(newPaths()).toEqual(["b"]);
});

test("a channel hears only of drift at its minSeverity: when it rises to it, and when it is seen below it", async () => {
  const { check } = scene(hook("a", { minSeverity: "high" }));
  for (const paths of [["a low"], [], ["a medium"]]) await check(paths);
  expect(events()).toEqual([]);
  await check(["a high"]);
  await check(["a high", "b low"]);
  await check(["b low"], false);
  await wait(600_000);
  expect(events()).toEqual(["started"]);
  await check(["a medium", "b low"]);
  expect(lastNotice()).toMatchObject({ event: "ended", cause: "below-min-severity", report: { verdict: "Drifted" } });
  await check([]);
  await wait(600_000);
  expect(events()).toEqual(["started", "ended"]);
});

test("drift that an earlier release announced gains its severity without a notice, and can then get worse", async () => {
  const { check, restart, entry } = scene(alerts);
  await check(["a", "b"]);
  delete entry().told;
  delete entry().episode.ratings;
  restart();
  await check(["a critical", "b"]);
  await check(["a critical", "b"]);
  expect(events()).toEqual(["started", "refresh"]);
  expect(lastNotice().severity).toBe("critical");
  await check(["a critical", "b high"]);
  expect(newPaths()).toEqual(["b"]);
});
