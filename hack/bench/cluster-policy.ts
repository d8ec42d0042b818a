// One ClusterDriftPolicy over a cluster of Helm releases.
import { setTimeout as sleep } from "node:timers/promises";
import { API_VERSION, REQUESTED_AT } from "../../src/api/names.ts";
import type { KubeObject } from "../../src/api/object.ts";
import { dig, listAt, member, textAt } from "../../src/json/value.ts";
import { watchObjects } from "../../src/kube/informer/watch.ts";
import { createObject, getObject, listPages, patchObject } from "../../src/kube/objects.ts";
import { CLUSTER_POLICIES, REPORTS } from "../../src/kube/own-kinds.ts";
import { waitUntil } from "../cluster/wait.ts";
import { createNamespaces } from "./apps.ts";
import type { Bench, Benchmark, Row } from "./benchmark.ts";
import { createHelmEstate, type HelmEstate, OBJECTS_PER_RELEASE } from "./helm-estate.ts";
import { DEPLOYMENTS, latencyRow } from "./operator-edits.ts";
import { type AuditEvent, audit, installCrds, openWatches, type Running, runOperator } from "./operator-run.ts";

const HOME = "kubedrift";
const POLICY = "all";
const EDITS = 100;
const EDITS_A_SECOND = 4;
const IDLE_SECONDS = 60;
/** The first snapshots and the policy's status are written after the reports. */
const QUIET_MS = 5000;

export const clusterPolicyBenchmark: Benchmark = async (bench) => {
  const { transport, progress } = bench;
  const stop = new AbortController();
  const [estate] = await Promise.all([
    createHelmEstate(bench),
    installCrds(bench),
    createNamespaces(transport, [HOME]),
  ]);
  const policy = { apiVersion: API_VERSION, kind: CLUSTER_POLICIES.kind, metadata: { name: POLICY }, spec: {} };
  await createObject(transport, CLUSTER_POLICIES, policy, stop.signal);

  progress("starting the operator");
  const reports = await watchReports(bench, stop.signal);
  const sinceStart = await audit(bench);
  const started = performance.now();
  const operator = await runOperator(bench, ["--home-namespace", HOME]);
  try {
    const objects = estate.releases.length * OBJECTS_PER_RELEASE;
    await waitUntil(`${objects} objects are Clean`, async () => cleanObjects(estate, reports) === objects, 900);
    const seconds = (performance.now() - started) / 1000;
    await untilQuiet(bench);
    const [cpu, events] = await Promise.all([operator.cpuSeconds(), sinceStart()]);
    progress("idling");
    const idle = await idleRows(bench, operator);
    progress("editing");
    const edits = await editRows(bench, estate, operator, reports, stop.signal);
    progress("requesting a check");
    const requested = await requestRow(bench, operator, stop.signal);
    const peak = await operator.megabytes("VmHWM");
    const what = `${estate.releases.length} releases in ${estate.namespaces.length} namespaces, from the start to the last report`;
    return [
      { what, result: `${seconds.toFixed(1)} s` },
      {
        what: "the same: the operator's work",
        result: `${cpu.toFixed(1)} s of CPU; ${requestsText(events)}; ${openWatches(events)} watches`,
      },
      ...idle,
      ...edits,
      requested,
      {
        what: "peak memory through all of this",
        result: `${Math.round(peak)} MB`,
        target: { text: "at most 300 MB", met: peak <= 300 },
      },
    ];
  } finally {
    stop.abort();
    await operator.stop();
  }
};

interface Reports {
  /** By namespace. */
  latest: Map<string | undefined, KubeObject>;
  onChange?: (report: KubeObject) => void;
  /** Rejects when the watch ends. */
  lost: Promise<never>;
}

async function watchReports({ transport }: Bench, signal: AbortSignal): Promise<Reports> {
  const first = await listPages(transport, { resource: REPORTS, limit: 1 }, signal).next();
  const request = { resource: REPORTS, resourceVersion: first.done ? "" : first.value.resourceVersion };
  async function hear(): Promise<never> {
    for await (const event of watchObjects(transport, { ...request, timeoutSeconds: 1200 }, signal)) {
      if (event.type !== "ADDED" && event.type !== "MODIFIED") continue;
      reports.latest.set(event.object.metadata.namespace, event.object);
      reports.onChange?.(event.object);
    }
    throw new Error("the watch of the reports ended before each edit had shown");
  }
  const reports: Reports = { latest: new Map(), lost: hear() };
  // It also ends when the benchmark does.
  reports.lost.catch(() => {});
  return reports;
}

function cleanObjects({ namespaces }: HelmEstate, { latest }: Reports): number {
  const clean = namespaces.map((name) => latest.get(name)).filter((each) => dig(each, "status", "verdict") === "Clean");
  return clean.reduce((sum, report) => sum + Number(dig(report, "status", "summary", "objects")), 0);
}

const isRoutine = ({ verb, objectRef }: AuditEvent) => verb === "watch" || objectRef?.resource === "leases";

function requestsText(events: AuditEvent[]): string {
  const requests = events.filter((event) => !isRoutine(event));
  const reads = requests.filter(({ verb }) => verb === "get" || verb === "list").length;
  return `${requests.length - reads} writes, ${reads} reads`;
}

/** Gives up after a minute, so that an operator that is never quiet shows in the idle row. */
async function untilQuiet(bench: Bench): Promise<void> {
  for (let waited = 0; waited < 60_000; waited += QUIET_MS) {
    const since = await audit(bench);
    await sleep(QUIET_MS);
    if ((await since()).every(isRoutine)) return;
  }
}

async function idleRows(bench: Bench, operator: Running): Promise<Row[]> {
  const [since, before] = await Promise.all([audit(bench), operator.cpuSeconds()]);
  await sleep(IDLE_SECONDS * 1000);
  const [events, after] = await Promise.all([since(), operator.cpuSeconds()]);
  const counts = new Map<string, number>();
  for (const { verb, objectRef } of events.filter(({ verb }) => verb !== "watch")) {
    const request = `${verb} ${objectRef?.resource ?? "discovery"}`;
    counts.set(request, (counts.get(request) ?? 0) + 1);
  }
  return [
    {
      what: "idle for a minute: requests besides watches",
      result: [...counts].map(([request, count]) => `${count} ${request}`).join(", ") || "none",
      target: { text: "only the heartbeat", met: events.every(isRoutine) },
    },
    { what: "the same: CPU", result: `${((100 * (after - before)) / IDLE_SECONDS).toFixed(2)}% of a core` },
  ];
}

/** Edits every other namespace, so that a check of the rest is one too many. */
async function editRows(
  { transport }: Bench,
  { namespaces, releases }: HelmEstate,
  operator: Running,
  reports: Reports,
  signal: AbortSignal,
): Promise<Row[]> {
  const edited = namespaces.filter((_, index) => index % 2 === 0);
  const awaited = new Map<string, () => void>();
  reports.onChange = ({ metadata, status }) => {
    for (const finding of listAt(status, "findings"))
      awaited.get(JSON.stringify([metadata.namespace, member(finding, "live")]))?.();
  };
  async function timed(index: number): Promise<number> {
    await sleep((index * 1000) / EDITS_A_SECOND);
    const namespace = edited[index % edited.length];
    const objects = releases.find((release) => release.namespace === namespace)?.objects;
    const name = objects?.find(({ kind }) => kind === DEPLOYMENTS.kind)?.metadata.name ?? "";
    const replicas = 10 + index;
    const started = performance.now();
    const reported = new Promise<void>((resolve) => awaited.set(JSON.stringify([namespace, replicas]), resolve));
    const patch = { type: "merge", body: { spec: { replicas } } } as const;
    await Promise.all([patchObject(transport, { resource: DEPLOYMENTS, namespace, name }, patch, signal), reported]);
    return (performance.now() - started) / 1000;
  }

  const [before, cpuBefore] = await Promise.all([checksOf(operator), operator.cpuSeconds()]);
  const edits = Promise.all(Array.from({ length: Math.min(EDITS, 4 * edited.length) }, (_, index) => timed(index)));
  const seconds = await Promise.race([edits, reports.lost]);
  await sleep(QUIET_MS);
  const cpuMs = (1000 * ((await operator.cpuSeconds()) - cpuBefore)) / seconds.length;
  const after = await checksOf(operator);
  const checks = after.count - before.count;
  // Otherwise a metric that is not exported would pass for no check at all.
  if (!(checks > 0) || !namespaces.every((namespace) => after.lastAt.has(namespace)))
    throw new Error("the operator's metrics do not show the checks of each namespace");
  const others = namespaces.filter(
    (each) => !edited.includes(each) && after.lastAt.get(each) !== before.lastAt.get(each),
  );
  return [
    latencyRow("from an edit to its report", seconds, 0.5),
    { what: "the same: the operator's CPU", result: `${cpuMs.toFixed(0)} ms an edit` },
    {
      what: "checks for these edits",
      result: `${checks} in all; ${others.length} of the ${namespaces.length - edited.length} other namespaces were checked`,
      target: {
        text: "one an edit, and none of another namespace",
        met: checks <= seconds.length && others.length === 0,
      },
    },
  ];
}

/** It reads every object from the server again, and so takes the most memory. */
async function requestRow({ transport }: Bench, operator: Running, signal: AbortSignal): Promise<Row> {
  const address = { resource: CLUSTER_POLICIES, name: POLICY };
  const at = new Date().toISOString();
  const [started, before] = [performance.now(), await operator.cpuSeconds()];
  const body = { metadata: { annotations: { [REQUESTED_AT]: at } } };
  await patchObject(transport, address, { type: "merge", body }, signal);
  const handled = async () => textAt(await getObject(transport, address, signal), "status", "lastHandledReconcileAt");
  await waitUntil("the requested check has ended", async () => (await handled()) === at, 900);
  const [seconds, cpu] = [(performance.now() - started) / 1000, (await operator.cpuSeconds()) - before];
  return { what: "a requested check of all of them", result: `${seconds.toFixed(1)} s, ${cpu.toFixed(1)} s of CPU` };
}

/** How many checks have run, and when the last of each namespace did. */
async function checksOf(operator: Running) {
  const text = await operator.metrics();
  const samples = text.matchAll(/^kubedrift_last_successful_check_timestamp_seconds\{namespace="([^"]+)".* (\S+)$/gm);
  return {
    count: Number(/^kubedrift_check_duration_seconds_count (\d+)$/m.exec(text)?.[1]),
    lastAt: new Map([...samples].map(([, namespace, time]) => [namespace, time])),
  };
}
