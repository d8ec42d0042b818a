import { setTimeout as sleep } from "node:timers/promises";
import * as own from "../../src/kube/own-kinds.ts";
import { createNamespaces, OBJECTS_PER_APP } from "./apps.ts";
import type { Bench, Benchmark, Row } from "./benchmark.ts";
import { editRows } from "./operator-edits.ts";
import { audit, chosenSize, installCrds, type Running } from "./operator-run.ts";
import { createPolicies, deleteAll, populate, startUp, writesAlone } from "./operator-start.ts";

const POLICIES = 1000;
const MANY_POLICIES = 10_000;
const IDLE_SECONDS = 60;
/** Longer than the pace of a restless policy's snapshots, so that its last write is not counted as idle. */
const SETTLING_MS = 35_000;

export const operatorBenchmark: Benchmark = async (bench) => {
  await Promise.all([installCrds(bench), createNamespaces(bench.transport)]);
  // A tenth of the policies, checked ten times as often, put the default interval's average load into one minute.
  await populate(bench, 0, POLICIES, (index) => (index < POLICIES / 10 ? "1m" : "10m"));
  const { operator, seconds, text } = await startUp(bench, POLICIES);
  bench.progress("editing");
  const edits = await editRows(bench);
  await sleep(SETTLING_MS);
  bench.progress("idling");
  const idle = await idleRows(bench, operator);
  const peak = await operator.megabytes("VmHWM");
  await operator.stop();
  const floor = await writesAlone(bench);
  return [
    { what: "1,000 policies, from the start to the last snapshot", result: text },
    {
      what: "its writes alone",
      result: `${floor.toFixed(1)} s; the operator takes ${(seconds / floor).toFixed(2)} times that`,
      target: { text: "within 2 times", met: seconds <= 2 * floor },
    },
    ...edits,
    ...idle,
    {
      what: "peak memory through all of this",
      result: `${Math.round(peak)} MB`,
      target: { text: "at most 220 MB", met: peak <= 220 },
    },
  ];
};

async function idleRows(bench: Bench, operator: Running): Promise<Row[]> {
  const [since, before] = await Promise.all([audit(bench), operator.cpuSeconds()]);
  await sleep(IDLE_SECONDS * 1000);
  const [events, after] = await Promise.all([since(), operator.cpuSeconds()]);
  const percent = (100 * (after - before)) / IDLE_SECONDS;
  const writes = events.filter(({ verb, objectRef }) => verb === "update" && objectRef?.resource !== "leases");
  const written = new Set(writes.map(({ objectRef }) => `${objectRef?.resource} ${objectRef?.name}`));
  const others = events.filter(({ verb }) => verb !== "update" && verb !== "watch");
  const named = others.map(({ verb, objectRef }) => `${verb} ${objectRef?.resource}`).join(", ") || "nothing";
  return [
    {
      what: "idle for a minute, in which 100 intervals end: requests",
      result: `${writes.length} writes to ${written.size} objects, and besides watches and the heartbeat ${named}`,
      target: {
        text: "one write an object, and only watches and the heartbeat",
        met: others.length === 0 && writes.length === written.size,
      },
    },
    {
      what: "the same: CPU",
      result: `${percent.toFixed(2)}% of a core`,
      target: { text: "under 2%", met: percent < 2 },
    },
  ];
}

export const operatorScaleBenchmark: Benchmark = async (bench) => {
  const chosen = chosenSize();
  await Promise.all([installCrds(bench), createNamespaces(bench.transport)]);
  await populate(bench, 0, chosen ?? POLICIES);
  const few = await startUp(bench, chosen ?? POLICIES);
  await few.operator.stop();
  if (chosen) return [{ what: `${chosen.toLocaleString("en")} policies`, result: few.text }];
  // New policies have no status, so the next start has all four writes to make.
  await deleteAll(bench, own.POLICIES, own.REPORTS, own.SNAPSHOTS);
  await createPolicies(bench, 0, POLICIES);
  await populate(bench, POLICIES, MANY_POLICIES);
  const many = await startUp(bench, MANY_POLICIES);
  await many.operator.stop();

  const perObject = (what: string, unit: string, small: number, large: number): Row => {
    const [before, after] = [small / POLICIES, large / MANY_POLICIES];
    const show = (perPolicy: number) => `${((1000 * perPolicy) / OBJECTS_PER_APP).toFixed(1)} ${unit}`;
    const result = `${show(after)} at 40,000; ${show(before)} at 4,000`;
    return { what, result, target: { text: "no worse", met: after <= before } };
  };
  return [
    { what: "4,000 objects in 1,000 policies", result: few.text },
    { what: "40,000 objects in 10,000 policies", result: many.text },
    perObject("time an object", "ms", few.seconds, many.seconds),
    perObject("memory an object", "kB", few.megabytes, many.megabytes),
    {
      what: "40,000 objects: peak memory",
      result: `${Math.round(many.megabytes)} MB`,
      target: { text: "at most 400 MB", met: many.megabytes <= 400 },
    },
  ];
};
