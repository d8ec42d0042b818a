import type { KubeObject } from "../api/object.ts";
import { severityFields, summarySchema, verdictSchema } from "../api/report.ts";
import { dig } from "../json/value.ts";
import { type Heartbeats, type HeartbeatState, heartbeatWarning } from "../stored/heartbeat.ts";
import { isSuspended, notReadyMessage, operatorDown, type StoredReport, staleness } from "../stored/staleness.ts";
import type { CachedReport } from "./cached-report.ts";
import { stateOf } from "./row-state.ts";
import type { MissingAccess, PolicyRow } from "./views.ts";

/** A policy and the report of its name. At least one of them is there. */
export interface PolicyAndReport {
  namespace: string;
  name: string;
  policy: StoredReport["policy"];
  report: CachedReport | "gone" | "unreadable";
  heartbeat?: HeartbeatState;
}

type RowResult = Pick<PolicyRow, "verdict" | "summary" | "severity" | "severities" | "checkedAt" | "stale">;

export function rowOf(pair: PolicyAndReport, now: Date): PolicyRow {
  const { namespace, name, policy, report } = pair;
  const cached = typeof report === "string" ? undefined : report;
  const result =
    report === "unreadable" && typeof policy !== "string" ? fromPolicy(policy) : fromReport(pair, cached, now);
  const { verdict, stale } = result;
  const corrupt = cached?.corrupt && `its report is corrupt: ${cached.corrupt}`;
  const notReady = corrupt ?? notReadyMessage(policy) ?? (verdict ? undefined : stale[0]);
  return {
    namespace,
    name,
    clusterPolicy: cached?.clusterPolicy,
    standing: stateOf({ verdict, stale, notReady }),
    ...result,
    stale: verdict ? stale : [],
    operatorDown: stale.find((reason) => reason === operatorDown(pair)),
    notReady,
    writers: cached?.writers.map(([manager]) => manager) ?? [],
    findingsByWriter: cached?.writers.map(([manager, findings]) => ({ manager, findings })) ?? [],
    withoutWriter: cached?.withoutWriter,
  };
}

/** Adds the heartbeat that the report names. */
export async function withHeartbeat(pair: PolicyAndReport, heartbeats: Heartbeats): Promise<PolicyAndReport> {
  const { report } = pair;
  return typeof report === "string" ? pair : { ...pair, heartbeat: await heartbeats.read(report.status?.heartbeat) };
}

/** One notice for each heartbeat that the user may not read. */
export function unreadableHeartbeats(pairs: PolicyAndReport[]): MissingAccess[] {
  const messages = new Set(pairs.flatMap(({ heartbeat }) => heartbeatWarning(heartbeat) ?? []));
  return [...messages].map((message) => ({ what: "heartbeat", message }));
}

function fromReport(
  { namespace, name, policy, heartbeat }: PolicyAndReport,
  report: CachedReport | undefined,
  now: Date,
): RowResult {
  const { ownerUid, clusterPolicy, status } = report ?? {};
  const stale = staleness({ namespace, name, policy, clusterPolicy, ownerUid, status, heartbeat }, now);
  const { verdict, summary, severity, severities, checkedAt } = status ?? {};
  return { verdict, summary, severity, severities, checkedAt, stale };
}

/** A policy's status repeats the verdict, but not when it was reached. */
function fromPolicy(policy: KubeObject): RowResult {
  const verdict = verdictSchema.safeParse(dig(policy, "status", "verdict")).data;
  const summary = summarySchema.safeParse(dig(policy, "status", "summary")).data;
  const severity = severityFields.severity.safeParse(dig(policy, "status", "severity")).data;
  const severities = severityFields.severities.safeParse(dig(policy, "status", "severities")).data;
  const reason = verdict
    ? "you may not read its report, so the verdict in the policy's status may be overdue"
    : "the policy has no verdict yet (is the operator running, and watching this namespace?)";
  return { verdict, summary, severity, severities, stale: [isSuspended(policy) ? "the policy is suspended" : reason] };
}
