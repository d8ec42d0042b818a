import { conditionOf, type KubeObject } from "../api/object.ts";
import type { ReportStatus } from "../api/report.ts";
import { dig, listAt, textAt } from "../json/value.ts";
import { CLUSTER_POLICIES } from "../kube/own-kinds.ts";
import type { HeartbeatState } from "./heartbeat.ts";

const MIN_GRACE_MS = 10_000;
const MAX_GRACE_MS = 60_000;

/** All that staleness needs of a report's status. */
export type ReportFreshness = Pick<ReportStatus, "checkedAt" | "nextCheckAt" | "policyGeneration" | "heartbeat">;

/** A report and its policy, either of which may be missing. */
export interface StoredReport<Status extends ReportFreshness = ReportStatus> {
  namespace: string;
  name: string;
  policy: KubeObject | "gone" | "unreadable";
  /** The name of `policy`, if that is a ClusterDriftPolicy. */
  clusterPolicy?: string;
  /** The uid of the policy that owns the report. */
  ownerUid?: string;
  status?: Status;
  /** Of the operator that the status names. */
  heartbeat?: HeartbeatState;
}

/** Why the report may not describe the cluster as it is now; empty when it is current. */
export function staleness(report: StoredReport<ReportFreshness>, now: Date): string[] {
  if (isSuspended(report.policy)) return ["the policy is suspended"];
  const failure = checkFailure(report.policy);
  if (failure !== undefined) return [`the policy cannot be checked: ${failure}`];
  if (listAt(report.policy, "status", "namespaces", "failed").includes(report.namespace)) {
    return [`its last check was not stored: ${textAt(conditionOf(report.policy, "Ready"), "message")}`];
  }
  const late = operatorDown(report) ?? operatorUnconfirmed(report) ?? overdue(report, now);
  return [behindPolicy(report), late].filter((reason) => reason !== undefined);
}

/** The reason that all reports of a stopped operator share. */
export function operatorDown({ heartbeat }: Pick<StoredReport, "heartbeat">): string | undefined {
  const lease = `its heartbeat, the Lease ${heartbeat?.lease},`;
  if (heartbeat?.state === "missing") return `the operator is not running: ${lease} does not exist`;
  if (heartbeat?.state !== "expired") return undefined;
  return `the operator is not running, or cannot reach the cluster: ${lease} was last renewed at ${heartbeat.renewedAt}`;
}

function operatorUnconfirmed({ heartbeat, namespace }: StoredReport<ReportFreshness>): string | undefined {
  if (heartbeat?.state === "failed") return `the operator's heartbeat could not be read: ${heartbeat.message}`;
  if (heartbeat?.state !== "alive" || !heartbeat.unwatchedNamespaces.includes(namespace)) return undefined;
  return `the operator cannot watch the policies or reports in namespace ${namespace}; its log says why`;
}

export function isSuspended(policy: StoredReport["policy"]): boolean {
  return dig(policy, "spec", "suspend") === true;
}

/** The operator's message on why the current spec gave no report. A failed source still gives one. */
export function checkFailure(policy: StoredReport["policy"]): string | undefined {
  if (typeof policy === "string" || isSuspended(policy)) return undefined;
  if (dig(policy, "status", "observedGeneration") !== policy.metadata.generation) return undefined;
  return textAt(conditionOf(policy, "Ready"), "reason") === "SourceError" ? undefined : notReadyMessage(policy);
}

/** A ClusterDriftPolicy's Ready sums up all namespaces. Only Stalled is true of each. */
export function notReadyMessage(policy: StoredReport["policy"]): string | undefined {
  const [type, status] = dig(policy, "kind") === CLUSTER_POLICIES.kind ? ["Stalled", "True"] : ["Ready", "False"];
  const condition = conditionOf(policy, type);
  return textAt(condition, "status") === status ? textAt(condition, "message") : undefined;
}

function behindPolicy(report: StoredReport<ReportFreshness>): string | undefined {
  const { policy, clusterPolicy, ownerUid, status, heartbeat } = report;
  if (!status) return "there is no result yet (is the operator running, and watching this namespace?)";
  if (policy === "gone") return "its policy no longer exists";
  if (policy === "unreadable") {
    // No team is meant to read a ClusterDriftPolicy, so the heartbeat and `nextCheckAt` decide.
    const isDated = clusterPolicy !== undefined && (heartbeat !== undefined || status.nextCheckAt !== undefined);
    return isDated ? undefined : "you may not read its policy, so it may be behind that or suspended";
  }
  const { uid, generation } = policy.metadata;
  if (ownerUid !== undefined && ownerUid !== uid) return "it belongs to an earlier policy of the same name";
  if (status.policyGeneration === generation) return undefined;
  return `it is for generation ${status.policyGeneration ?? "unknown"} of the policy, which is now at ${generation}`;
}

/** A check takes time and clocks differ, so a report may be late by one interval, within bounds. */
function overdue({ status, policy }: StoredReport<ReportFreshness>, now: Date): string | undefined {
  if (status?.nextCheckAt === undefined) return undefined;
  const due = Date.parse(status.nextCheckAt);
  const grace = Math.min(MAX_GRACE_MS, Math.max(MIN_GRACE_MS, due - Date.parse(status.checkedAt)));
  if (now.getTime() <= due + grace) return undefined;
  const next = textAt(policy, "status", "nextCheckAt");
  if (next !== undefined && Date.parse(next) > now.getTime()) {
    return `it is overdue: the check due at ${status.nextCheckAt} was missed, and the next is at ${next}`;
  }
  return `it is overdue: the next check was due at ${status.nextCheckAt} (is the operator running?)`;
}
