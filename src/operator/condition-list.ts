// What the conditions of a DriftPolicy and of a ClusterDriftPolicy have in common.
import type { Condition, ConditionType } from "../api/policy.ts";
import type { ReportStatus } from "../api/report.ts";
import { cutText } from "../render/lines.ts";
import { type ConditionValue, type HandledVersion, listProblems } from "./conditions.ts";

export const SETTLED: ConditionValue = ["False", "Settled", "No retry is pending."];
export const NOT_STALLED: ConditionValue = ["False", "SpecUsable", "The spec can be acted on."];

export function toConditions(
  values: Partial<Record<ConditionType, ConditionValue>>,
  handled: HandledVersion,
  before: { conditions?: Condition[] },
): Condition[] {
  return Object.entries(values).map(([type, [status, reason, message]]) => {
    const same = before.conditions?.find((old) => old.type === type && old.status === status);
    const lastTransitionTime = same?.lastTransitionTime ?? handled.at;
    return {
      type,
      status,
      reason,
      message: cutText(message, 4096),
      lastTransitionTime,
      observedGeneration: handled.generation,
    };
  });
}

export function exceptionsValid({ unusedExceptions = [] }: Pick<ReportStatus, "unusedExceptions">): ConditionValue {
  const invalidPaths = unusedExceptions
    .filter(({ reason }) => reason === "invalid-path")
    .map(({ type, index, message }) => `spec.${type}[${index}]: ${message}`);
  return invalidPaths.length > 0
    ? ["False", "InvalidPath", listProblems(invalidPaths)]
    : ["True", "NoInvalidPath", "No exception names a field that its target is known to lack."];
}
