import { Registry } from "prom-client";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { clusterPolicyStatusSchema } from "../../api/cluster-policy.ts";
import { systemClock } from "../../async/clock.ts";
import { summarize, summarizeSeverities } from "../../drift/summary.ts";
import { KubeError } from "../../kube/errors.ts";
import { issueBody, issueTitle } from "../../notify/github-text.ts";
import { PolicyMetrics, registerPolicyMetrics } from "../metrics.ts";
import { ClusterSummary } from "./summary.ts";
import { NamespaceEpisodes } from "./summary-episodes.ts";
import { sumReports } from "./summary-sum.ts";

const send = vi.hoisted(() => vi.fn());
vi.mock("../../net/request.ts", () => ({ send }));

beforeEach(() => {
  vi.useFakeTimers({ now: 0 });
  send.mockReset().mockResolvedValue({ status: 200, headers: {} });
});
afterEach(() => void vi.useRealTimers());

const wait = (ms = 0) => vi.advanceTimersByTimeAsync(ms);
const GAP = 62_000;
const teams = (count) => Array.from({ length: count }, (_, index) => `team-${index + 100}`);
const channel = (type, rest = {}) => ({ [type]: { url: `https://${type}.test`, ...rest } });
/** The bodies that were sent since the last call. */
function sent() {
  const bodies = send.mock.calls.map(([{ body }]) => JSON.parse(body));
  send.mockClear();
  return bodies;
}
const events = () => sent().map(({ event, cause }) => cause ?? event);
const alerts = () =>
  sent()
    .flat()
    .map(({ labels, endsAt, annotations }) =>
      [labels.namespace, labels.drift_severity, Date.parse(endsAt) <= Date.now() && annotations.summary]
        .filter(Boolean)
        .join(" "),
    );

/** A path may be followed by its severity: "a critical". */
function reportOf(namespace, paths = [], rest = {}) {
  const checkedAt = new Date().toISOString();
  const findings = paths.map((text) => {
    const [path, severity = "medium"] = text.split(" ");
    const object = { apiVersion: "v1", kind: "ConfigMap", namespace, name: "app" };
    return { ...object, category: "changed", path, severity, declared: "a", live: "b", since: checkedAt };
  });
  const { complete = true } = rest;
  const verdict = paths.length > 0 ? "Drifted" : complete ? "Clean" : "Incomplete";
  const counts = { summary: summarize(2, findings), ...summarizeSeverities(findings), omitted: 0 };
  return {
    verdict,
    complete,
    checkedAt,
    sources: [],
    provenance: { server: "s", credential: "token" },
    findings,
    ...counts,
    ...rest,
  };
}

/** Plays the controller's part for one policy. */
function scene(...notify) {
  const metadata = { name: "all", uid: "u", generation: 1 };
  const policy = { apiVersion: "v1", kind: "ClusterDriftPolicy", metadata, spec: { notify }, status: {} };
  const input = { results: new Map(), pending: [] };
  const it = { policy, input, writes: 0, deleted: false, events: [], requests: [], term: new AbortController() };
  it.update = async (change = {}) => {
    it.outcome = await it.summary.update(policy, Object.assign(input, change), it.term.signal);
    await wait();
  };
  it.check = (namespace, paths, rest) => {
    const report = reportOf(namespace, paths, rest);
    input.results.set(namespace, { report, settled: { report: rest?.settled ?? report } });
    return it.update({ pending: input.pending.filter((each) => each !== namespace) });
  };
  it.leave = (namespace) => (input.results.delete(namespace), it.update());
  it.restart = () => {
    it.term.abort();
    it.summary?.dispose();
    it.term = new AbortController();
    Object.assign(input, { pending: [...input.results.keys()], results: new Map() });
    const enqueue = () => queueMicrotask(() => void it.update());
    const request = async ({ path }) => {
      it.requests.push(path);
      if (path.includes("/secrets/")) return { metadata: { name: "hook" }, data: { url: btoa("https://secret.test") } };
      if (!it.deleted) return policy;
      throw Object.assign(new KubeError("not-found", "gone"), {
        reason: "NotFound",
        details: { name: "all", kind: "clusterdriftpolicies" },
      });
    };
    const updateStatus = async (_, status) => {
      it.writes++;
      policy.status = clusterPolicyStatusSchema.parse(JSON.parse(JSON.stringify(status)));
    };
    const reportIn = (key) => ({ metadata: { namespace: key.split("/")[0], ownerReferences: [{ uid: "u" }] } });
    const record = ({ metadata: { namespace = "" } }, { reason, message }) =>
      it.events.push(`${namespace} ${reason}: ${message}`.trim());
    const deps = {
      transport: { request },
      policies: { get: () => policy, updateStatus },
      reports: { get: reportIn },
      events: { record },
    };
    const log = { debug() {}, info() {}, warn() {}, error: (_, message) => expect.fail(message) };
    const rest = { engine: {}, clock: systemClock, log, signal: it.term.signal, homeNamespace: "ops" };
    it.summary = new ClusterSummary({ ...deps, ...rest, enqueue, enqueueDebounced: enqueue }, policy);
  };
  it.condition = (wanted) => {
    const { status, reason, message } = policy.status.conditions.find(({ type }) => type === wanted);
    return `${status} ${reason}: ${message}`;
  };
  it.restart();
  return it;
}

test("it is Clean only when every namespace is, and is written only on change", async () => {
  const it = scene();
  it.policy.metadata.annotations = { "kubedrift.dev/requested-at": "now" };
  await it.update();
  expect(it.condition("Drifted")).toBe("Unknown Incomplete: No selected namespace has declared objects.");
  it.policy.metadata.annotations = { "kubedrift.dev/requested-at": "again" };
  await it.update({ pending: ["a", "b"] });
  await it.check("a");
  expect(it.policy.status).toMatchObject({
    verdict: "Incomplete",
    lastHandledReconcileAt: "now",
    namespaces: { clean: 1, pending: 1 },
  });
  expect(it.condition("Ready")).toBe("Unknown Progressing: 1 of 2 namespaces still to be checked.");
  await it.check("b", [], { complete: false });
  expect(it.condition("Drifted")).toBe("Unknown Incomplete: No complete check of 1 of 2 namespaces: b.");
  await it.check("b");
  expect(it.policy.status).toMatchObject({
    verdict: "Clean",
    lastHandledReconcileAt: "again",
    summary: { objects: 4 },
  });
  const { writes } = it;
  await wait(5000);
  await it.check("a");
  expect(it.writes).toBe(writes);
  it.policy.metadata.annotations = { "kubedrift.dev/requested-at": "last" };
  await it.update({ failed: new Map([["a", "over quota"]]), pending: ["a"] });
  expect(it.policy.status.lastHandledReconcileAt).toBe("again");
  await it.update({ pending: [] });
  expect(it.policy.status).toMatchObject({
    verdict: "Incomplete",
    lastHandledReconcileAt: "last",
    namespaces: { incomplete: 1, failed: ["a"], worst: [{ name: "a", message: "over quota" }] },
  });
  expect(it.condition("Ready")).toBe("False CheckFailed: a: over quota");
});

test("the worst namespaces are named, and the status of 400 stays small", async () => {
  const it = scene(channel("alertmanager"));
  const paths = Array.from({ length: 40 }, (_, index) => `p${index} ${index % 2 ? "high" : "low"}`);
  for (const name of teams(400))
    it.input.results.set(name, ((report) => ({ report, settled: { report } }))(reportOf(name, paths)));
  await it.check("zoo", ["a critical"]);
  const { status } = it.policy;
  expect(status).toMatchObject({ verdict: "Drifted", severity: "critical", severities: { critical: 1, low: 8000 } });
  expect(status.namespaces.worst.map(({ name }) => name)).toEqual(["zoo", ...teams(9)]);
  expect(it.condition("Drifted")).toMatch(/^True Drifted: Drift in 401 of 401 namespaces: zoo, .* and 398 more\.$/);
  expect(JSON.stringify(status).length).toBeLessThan(512 * 1024);
  expect(alerts()).toHaveLength(802);
  expect(status.episodes.filter(({ members }) => members)).toEqual([]);
  expect(new Set(status.episodes.map(({ namespace }) => namespace)).size).toBe(401);
});

test("no exception is unused until every namespace is checked", async () => {
  const unusedExceptions = [{ type: "baseline", index: 1, reason: "invalid-path", message: "no such field" }];
  const it = scene();
  await it.update({ pending: ["a", "b"], unusedExceptions });
  await it.check("a");
  expect(it.policy.status.unusedExceptions).toBeUndefined();
  await it.check("b");
  expect(it.policy.status.unusedExceptions).toEqual(unusedExceptions);
  expect(it.condition("ExceptionsValid")).toBe("False InvalidPath: spec.baseline[1]: no such field");
});

test("drift in 40 namespaces is two notices, and new drift elsewhere leads, however much there is", async () => {
  const it = scene(channel("webhook"));
  const paths = Array.from({ length: 10 }, (_, index) => `p${index} high`);
  // It began before the last notice, and settles after it.
  const slight = reportOf("zoo", ["a low"]);
  for (const name of teams(40)) await it.check(name, paths);
  await wait(GAP);
  expect(sent().map(({ event, namespaces, newFindings }) => [event, namespaces.length, newFindings])).toEqual([
    ["started", 1, 10],
    ["changed", 40, 390],
  ]);
  await it.check("zoo", ["a low"], { settled: reportOf("zoo") });
  await wait(GAP);
  expect(it.policy.status.namespaces.drifted).toBe(41);
  expect(sent()).toEqual([]);
  await it.check("zoo", ["a low"], { settled: slight });
  const [notice] = sent();
  expect(notice).toMatchObject({ event: "changed", newFindings: 1, policy: { name: "all" } });
  expect(notice.namespaces.slice(0, 2)).toMatchObject([
    { name: "zoo", new: true },
    { name: "team-100", new: false },
  ]);
  expect(notice.report.findings[0].namespace).toBe("zoo");
});

test("the first notice waits for the first checks, but not for one that hangs", async () => {
  const it = scene(channel("webhook"));
  await it.update({ pending: [...teams(40), "slow"] });
  for (const name of teams(40)) await it.check(name, ["a"]);
  expect(sent()).toEqual([]);
  await wait(it.outcome.againInMs);
  await it.update();
  expect(sent().map(({ event, namespaces }) => [event, namespaces.length])).toEqual([["started", 40]]);
});

test("a restart repeats nothing, even if checks are slow or see less", async () => {
  const it = scene(channel("webhook"), channel("slack", { minSeverity: "high" }));
  await it.update({ pending: ["a", "b", "c"] });
  const all = async (rest) => {
    await it.check("a", ["x", "y critical"]);
    await wait(GAP);
    await it.check("b", rest ? ["x high"] : ["x high", "y high"], rest);
    await wait(GAP);
    await it.check("c", rest ? [] : ["x low"], rest);
    await wait(GAP);
  };
  await all();
  sent();
  it.events = [];
  it.restart();
  await all({ complete: false });
  expect([...sent(), ...it.events]).toEqual([]);
  await it.check("d", ["x low"]);
  expect(sent()).toMatchObject([{ event: "changed", newFindings: 1 }]);
});

test("a namespace that is never complete does not keep another's drift from ending and starting again", async () => {
  const it = scene(channel("webhook", { minGap: "0s" }));
  await it.check("blind", [], { complete: false });
  for (const paths of [["x"], [], ["x"]]) await it.check("a", paths);
  await it.check("a", [], { complete: false });
  expect(events()).toEqual(["started", "clean", "started"]);
});

test("each end says why, and an invalid or suspended policy ends nothing", async () => {
  const it = scene(channel("webhook", { minGap: "0s", minSeverity: "high" }));
  await it.check("a", ["x low"]);
  await it.check("a", ["x high"]);
  await it.check("a", ["x low"]);
  await it.leave("a");
  await it.check("b", ["x high"]);
  await it.leave("b");
  expect(events()).toEqual(["started", "below-min-severity", "started", "namespace-left"]);
  for (const name of ["c", "d"]) await it.check(name, ["x high"]);
  await it.leave("c");
  await it.check("d");
  expect(events()).toEqual(["started", "changed", "changed", "clean"]);
  await it.check("d", ["x high"]);
  await it.update({ results: new Map(), invalid: "spec.settle: bad" });
  expect(it.condition("Stalled")).toBe("True InvalidSpec: spec.settle: bad");
  expect(it.policy.status.verdict).toBeUndefined();
  await it.update({ invalid: undefined, error: "namespaces cannot be listed" });
  it.policy.spec.suspend = true;
  await it.update({ error: undefined });
  expect(it.condition("Ready")).toMatch(/^False Suspended/);
  it.deleted = true;
  it.summary.dispose();
  await wait();
  expect(events()).toEqual(["started", "deleted"]);
  expect(it.requests).toEqual(["/apis/kubedrift.dev/v1alpha1/clusterdriftpolicies/all"]);
});

test("Alertmanager has an alert for each namespace, which ends with it, also across a restart", async () => {
  const it = scene({ alertmanager: { secretRef: { name: "hook" } } });
  await it.update({ pending: ["a", "b", "c"] });
  await it.check("a", ["x critical"]);
  for (const name of ["b", "c"]) await it.check(name, ["x"]);
  const [ofA, , ofB] = JSON.parse(send.mock.lastCall[0].body);
  expect(ofA.labels).toMatchObject({ namespace: "a", policy: "cluster.all", policy_uid: "u" });
  expect(ofB.annotations).toMatchObject({
    description: "changed ConfigMap b/app x [medium]",
    command: "kubedrift show cluster.all -n b",
  });
  expect(it.requests).toEqual(["/api/v1/namespaces/ops/secrets/hook"]);
  expect(alerts()).toEqual(["a", "a critical", "b", "c"]);
  await it.check("b");
  expect(alerts()).toEqual(["a", "a critical", "c", "b Namespace b of ClusterDriftPolicy all is Clean again."]);
  it.restart();
  await it.update({ pending: ["c"] });
  await it.check("c", ["x"]);
  const left = "Namespace a of ClusterDriftPolicy all is no longer checked; the drift may remain.";
  expect(alerts()).toEqual(["c", `a ${left}`, `a critical ${left}`]);
  await wait(60_000);
  expect(alerts()).toEqual(["c"]);
  it.deleted = true;
  it.summary.dispose();
  await wait();
  expect(alerts()).toEqual(["c ClusterDriftPolicy all was deleted; the drift may remain."]);
});

test("Slack and GitHub name the namespaces", async () => {
  const it = scene(channel("slack", { minGap: "0s" }));
  await it.check("bank", ["x high"]);
  await it.check("shop", ["x low"]);
  const { text, blocks } = sent().at(-1);
  expect(text).toBe("Drift changed: ClusterDriftPolicy all (high)");
  expect(JSON.stringify(blocks)).toMatch(
    /In 2 namespaces: shop \(new, low\), bank \(high\)\..*New: ConfigMap shop\/app.*kubedrift show cluster.all -n shop/,
  );

  const episodes = new NamespaceEpisodes([]);
  const reports = ["bank", "shop"].map((name) => reportOf(name, [".data.x"]));
  episodes.update("bank", reports[0]);
  episodes.update("shop", reports[1]);
  const report = { ...sumReports(reports, true, reports[0].checkedAt), cluster: episodes.forNotices() };
  const notice = { event: "started", since: report.checkedAt, policy: { name: "all", uid: "u" }, report };
  expect(issueTitle(notice)).toBe("Drift in the ClusterDriftPolicy `all`");
  expect(issueBody(notice)).toMatch(/In 2 namespaces: `bank` \(medium\), `shop` \(medium\)\.[^]*shop\/app/);
});

test("a namespace's Events are on its report, and the policy's name no namespace", async () => {
  const it = scene();
  for (const name of ["bank", "shop"]) await it.check(name, ["x"]);
  for (const name of ["bank", "shop"]) await it.check(name);
  expect(it.events.map((each) => each.split(":")[0])).toEqual([
    "bank DriftStarted",
    "DriftStarted",
    "shop DriftStarted",
    "bank DriftEnded",
    "shop DriftEnded",
    "DriftEnded",
  ]);
  expect(it.events[2]).toBe("shop DriftStarted: ConfigMap shop/app x: changed");
  expect(it.events.filter((each) => each.startsWith("Drift")).join()).not.toMatch(/bank|shop/);
});

test("each namespace has a policy's series, which a DriftPolicy of that name cannot replace", async () => {
  const it = scene();
  const registry = new Registry();
  const namesake = new PolicyMetrics({ metadata: { namespace: "a", name: "cluster.all" } });
  namesake.update({ state: "invalid" }, undefined, false);
  registerPolicyMetrics(registry, () => [namesake, ...it.summary.metrics()]);
  const series = async (name) =>
    (await registry.getSingleMetric(`kubedrift_${name}`).get()).values.map(
      ({ labels, value }) => `${labels.namespace}/${labels.policy} ${value}`,
    );
  await it.check("a", ["x"]);
  await it.check("b");
  await it.update({ pending: ["a"] });
  expect(await series("drifted")).toEqual(["a/cluster.all 1", "b/cluster.all 0"]);
  expect(await series("complete")).toEqual(["a/cluster.all 0", "b/cluster.all 1"]);
  await it.leave("b");
  expect(await series("drifted")).toEqual(["a/cluster.all 1"]);
  await it.update({ invalid: "bad" });
  expect(await series("complete")).toEqual(["ops/cluster.all 0", "a/cluster.all 0"]);
});
