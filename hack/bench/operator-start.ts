import { setTimeout as sleep } from "node:timers/promises";
import type { KubeObject } from "../../src/api/object.ts";
import { mapLimited } from "../../src/async/fair-limit.ts";
import { listAt, objectAt, textAt } from "../../src/json/value.ts";
import { createObject, listPages, replaceObject } from "../../src/kube/objects.ts";
import { POLICIES, REPORTS, SNAPSHOTS } from "../../src/kube/own-kinds.ts";
import { collectionPath } from "../../src/kube/paths.ts";
import type { Resource } from "../../src/kube/resource.ts";
import { waitUntil } from "../cluster/wait.ts";
import { applyAll, apps, NAMESPACES, WRITES_IN_FLIGHT } from "./apps.ts";
import type { Bench } from "./benchmark.ts";
import { type AuditEvent, audit, openWatches, policyOf, runOperator } from "./operator-run.ts";

const { signal } = new AbortController();

/** Creates the apps numbered `from` up to `to`, and a policy for each. */
export async function populate(bench: Bench, from: number, to: number, intervalOf?: (index: number) => string) {
  bench.progress(`creating ${to - from} apps and their policies`);
  await applyAll(bench.transport, apps(from, to));
  await createPolicies(bench, from, to, intervalOf);
}

export async function createPolicies(bench: Bench, from: number, to: number, intervalOf?: (index: number) => string) {
  const indexes = Array.from({ length: to - from }, (_, offset) => from + offset);
  await applyAll(
    bench.transport,
    indexes.map((index) => policyOf(index, undefined, intervalOf?.(index))),
  );
}

/** From the start of the process until every policy has its report, its status and its snapshot. The operator is left running. */
export async function startUp(bench: Bench, policies: number) {
  bench.progress(`starting the operator on ${policies} policies`);
  const since = await audit(bench);
  const started = Date.now();
  const operator = await runOperator(bench);
  await operator.untilClean(policies);
  const reported = (Date.now() - started) / 1000;
  const seconds = Math.max(reported, ((await lastSnapshotAt(since, policies)) - started) / 1000);
  const [cpuSeconds, megabytes, events] = await Promise.all([
    operator.cpuSeconds(),
    operator.megabytes("VmHWM"),
    since(),
  ]);
  const count = (...verbs: string[]) => events.filter(({ verb }) => verbs.includes(verb)).length;
  const text =
    `${seconds.toFixed(1)} s (the last report at ${reported.toFixed(1)} s), ` +
    `${cpuSeconds.toFixed(1)} s of CPU, ${Math.round(megabytes)} MB; ` +
    `${count("create", "update")} writes, ${count("get", "list")} reads, ${openWatches(events)} watches`;
  bench.progress(text);
  return { operator, seconds, megabytes, text };
}

/** Snapshots are written in the background. The time is the audit log's, so it can be read seldom and disturb little. */
async function lastSnapshotAt(since: () => Promise<AuditEvent[]>, count: number): Promise<number> {
  let created: AuditEvent[] = [];
  await waitUntil(
    `${count} snapshots exist`,
    async () => {
      await sleep(3000);
      created = (await since()).filter(
        ({ verb, objectRef }) => verb === "create" && objectRef?.resource === SNAPSHOTS.plural,
      );
      return created.length >= count;
    },
    900,
  );
  return Date.parse(created.at(-1)?.stageTimestamp ?? "");
}

/** Seconds to send the stopped operator's four writes for each policy again, with nothing to read or compare. */
export async function writesAlone(bench: Bench): Promise<number> {
  const { transport } = bench;
  const reports = new Map((await listAll(bench, REPORTS)).map((report) => [report.metadata.name, report]));
  const snapshots = new Map(
    (await listAll(bench, SNAPSHOTS)).map((each) => [
      textAt(listAt(each.metadata, "ownerReferences")[0], "name"),
      each,
    ]),
  );
  await deleteAll(bench, REPORTS, SNAPSHOTS);
  const policies = await listAll(bench, POLICIES);
  const setStatus = (resource: Resource, object: KubeObject) => {
    const { namespace, name } = object.metadata;
    const sent = { ...object, metadata: { ...object.metadata, managedFields: undefined } };
    return replaceObject(transport, { resource, namespace, name }, { object: sent, subresource: "status" }, signal);
  };
  const started = performance.now();
  await mapLimited(policies, WRITES_IN_FLIGHT, async (policy) => {
    const { namespace, name } = policy.metadata;
    const report = reports.get(name);
    const snapshot = snapshots.get(name);
    if (!report || !snapshot) throw new Error(`the policy ${name} had no report, or no snapshot`);
    const metadata = { namespace, name, ownerReferences: report.metadata.ownerReferences };
    const blank = await createObject(transport, REPORTS, { ...report, metadata, status: undefined }, signal);
    await setStatus(REPORTS, { ...blank, status: report.status });
    const named = { ...metadata, name: snapshot.metadata.name, labels: snapshot.metadata.labels };
    await createObject(transport, SNAPSHOTS, { ...snapshot, metadata: named }, signal);
    // The server does not store a write that changes nothing.
    await setStatus(POLICIES, { ...policy, status: { ...objectAt(policy.status), observedGeneration: 0 } });
  });
  return (performance.now() - started) / 1000;
}

export async function deleteAll({ transport }: Bench, ...kinds: Resource[]): Promise<void> {
  const paths = NAMESPACES.flatMap((namespace) => kinds.map((kind) => collectionPath(kind, namespace)));
  await Promise.all(paths.map((path) => transport.request({ method: "DELETE", path }, signal)));
}

async function listAll({ transport }: Bench, resource: Resource): Promise<KubeObject[]> {
  const objects: KubeObject[] = [];
  for await (const { items } of listPages(transport, { resource }, signal)) objects.push(...items);
  return objects;
}
