import { setTimeout as sleep } from "node:timers/promises";
import { listAt, member } from "../../src/json/value.ts";
import { listPages, patchObject } from "../../src/kube/objects.ts";
import { REPORTS } from "../../src/kube/own-kinds.ts";
import { watchObjects } from "../../src/kube/informer/watch.ts";
import { appName, appNamespace } from "./apps.ts";
import type { Bench, Row } from "./benchmark.ts";

export const DEPLOYMENTS = { apiVersion: "apps/v1", kind: "Deployment", plural: "deployments", namespaced: true };
const SECONDS = 20;
const RESTLESS = 998;
const BUSY = 999;

/** Scales Deployments, and times each edit from its sending until a watch shows its value in the report. */
export async function editRows({ transport }: Bench): Promise<Row[]> {
  const stop = new AbortController();
  const { signal } = stop;
  const awaited = new Map<string, () => void>();
  let restlessWrites = 0;

  const first = await listPages(transport, { resource: REPORTS, limit: 1 }, signal).next();
  const resourceVersion = first.done ? "" : first.value.resourceVersion;
  async function hear(): Promise<never> {
    const request = { resource: REPORTS, resourceVersion, timeoutSeconds: 3 * SECONDS };
    for await (const event of watchObjects(transport, request, signal)) {
      if (event.type !== "MODIFIED") continue;
      const { name } = event.object.metadata;
      if (name === appName(RESTLESS)) restlessWrites++;
      const live = member(listAt(event.object.status, "findings")[0], "live");
      if (typeof live === "number") awaited.get(`${name} ${live}`)?.();
    }
    throw new Error("an edit never showed in its report");
  }
  const scale = (index: number, replicas: number) => {
    const address = { resource: DEPLOYMENTS, namespace: appNamespace(index), name: appName(index) };
    return patchObject(transport, address, { type: "merge", body: { spec: { replicas } } }, signal);
  };
  async function timed(index: number, replicas: number): Promise<number> {
    const started = performance.now();
    const reported = new Promise<void>((resolve) => awaited.set(`${appName(index)} ${replicas}`, resolve));
    await Promise.all([scale(index, replicas), reported]);
    return (performance.now() - started) / 1000;
  }

  const edits = Promise.all([
    atRate(5, (i) => timed(500 + i, 5)),
    atRate(1, (i) => timed(BUSY, 3 + i)),
    atRate(10, (i) => scale(RESTLESS, 3 + i)),
  ]);
  const [spread, repeated, restless] = await Promise.race([edits, hear()]).finally(() => stop.abort());
  return [
    latencyRow("from an edit to its report, each in another policy", spread),
    latencyRow("the same, one policy edited every second", repeated),
    {
      what: "meanwhile, one object that changes ten times a second",
      result: `${restless.length} changes, ${restlessWrites} report writes`,
    },
  ];
}

function atRate<T>(perSecond: number, act: (index: number) => Promise<T>): Promise<T[]> {
  const later = (_: unknown, index: number) => sleep((index * 1000) / perSecond).then(() => act(index));
  return Promise.all(Array.from({ length: perSecond * SECONDS }, later));
}

export function latencyRow(what: string, seconds: number[], limit = 1): Row {
  const sorted = seconds.toSorted((a, b) => a - b);
  const at = (share: number) => sorted[Math.ceil(share * sorted.length) - 1] ?? NaN;
  const result = `median ${at(0.5).toFixed(2)} s, p95 ${at(0.95).toFixed(2)} s, of ${sorted.length} edits`;
  return { what, result, target: { text: `p95 under ${limit} s`, met: at(0.95) < limit } };
}
