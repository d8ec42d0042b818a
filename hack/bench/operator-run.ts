import { createReadStream } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { untilEstablished } from "../cluster/established.ts";
import { API_VERSION } from "../../src/api/names.ts";
import type { KubeObject } from "../../src/api/object.ts";
import { output } from "../cluster/process.ts";
import { waitUntil } from "../cluster/wait.ts";
import { launchOperator } from "../operator.ts";
import { app, appName, appNamespace, toYaml } from "./apps.ts";
import type { Bench } from "./benchmark.ts";

/** Linux counts CPU time in these, whatever its timer does. */
const TICKS_A_SECOND = 100;

export type Running = Awaited<ReturnType<typeof runOperator>>;

export interface AuditEvent {
  auditID: string;
  stage: string;
  stageTimestamp: string;
  verb: string;
  userAgent?: string;
  objectRef?: { resource: string; name?: string };
}

export async function installCrds({ env }: Bench): Promise<void> {
  const crds = join(import.meta.dirname, "../../crds");
  await output("kubectl", ["apply", "--server-side", "-f", crds], { env });
  await untilEstablished([], env);
}

/** The number of policies that the user asked for, if any. */
export function chosenSize(): number | undefined {
  const text = process.env.KUBEDRIFT_BENCH_POLICIES;
  if (!text) return undefined;
  if (!/^[1-9]\d*$/.test(text)) throw new Error(`KUBEDRIFT_BENCH_POLICIES is not a number of policies: ${text}`);
  return Number(text);
}

export function policyOf(
  index: number,
  namespace = appNamespace(index),
  interval = "10m",
  objects = app(index, namespace),
): KubeObject {
  const spec = { sources: [{ inline: toYaml(objects) }], interval };
  return { apiVersion: API_VERSION, kind: "DriftPolicy", metadata: { name: appName(index), namespace }, spec };
}

/** Starts the operator. Its memory and CPU time are read from /proc, so this needs Linux. */
export async function runOperator({ command, node, env }: Bench, args: string[] = []) {
  const operator = await launchOperator(command, args, env, { node, probe: "/healthz" });
  let read = 0;
  let clean = 0;
  const countClean = () => {
    const lines = operator.logs().slice(read, operator.logs().lastIndexOf("\n") + 1);
    read += lines.length;
    return (clean += lines.split('"verdict":"Clean"').length - 1);
  };
  return {
    stop: operator.stop,
    metrics: async () => (await fetch(`${operator.url}/metrics`)).text(),
    /** The operator logs a verdict after both of its writes. `count` is since the start. */
    untilClean: (count: number) => waitUntil(`${count} policies are Clean`, async () => countClean() >= count, 900),
    megabytes: (which: "VmHWM" | "VmRSS") => megabytesOf(operator.pid, which),
    async cpuSeconds() {
      const [user, system] =
        (await readFile(`/proc/${operator.pid}/stat`, "utf8")).split(") ")[1]?.split(" ").slice(11, 13) ?? [];
      return (Number(user) + Number(system)) / TICKS_A_SECOND;
    },
  };
}

export async function megabytesOf(pid: number | undefined, which: "VmHWM" | "VmRSS"): Promise<number> {
  const status = await readFile(`/proc/${pid}/status`, "utf8");
  return (Number(new RegExp(`${which}:\\s*(\\d+)`).exec(status)?.[1]) * 1024) / 1e6;
}

/** The result gives the audit events since this call. The benchmark's own requests are among them. */
export async function audit({ plane }: Bench): Promise<() => Promise<AuditEvent[]>> {
  const { size: start } = await stat(plane.auditLog);
  return async () => {
    const events: AuditEvent[] = [];
    for await (const line of createInterface(createReadStream(plane.auditLog, { start }))) {
      // The last line may be half written.
      if (line.endsWith("}}")) events.push(JSON.parse(line) as AuditEvent);
    }
    return events.filter(({ userAgent }) => userAgent?.startsWith("kubedrift/"));
  };
}

/** The watches that these events began and did not end. */
export function openWatches(events: AuditEvent[]): number {
  const open = new Set<string>();
  for (const { verb, stage, auditID } of events) {
    if (verb === "watch" && stage === "ResponseStarted") open.add(auditID);
    else open.delete(auditID);
  }
  return open.size;
}
