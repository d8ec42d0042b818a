import { describeObject } from "../../api/object.ts";
import type { Finding, Uncorrected } from "../../api/report.ts";
import { listProblems, type State, type States } from "../conditions.ts";
import { CONFLICT } from "./correction-log.ts";

export const NOT_ALLOWED: State = [
  "False",
  "NotAllowed",
  "The operator runs without --allow-enforce, so this policy only observes.",
];
export const NO_ACCOUNT: State = [
  "False",
  "NoServiceAccount",
  "Enforce writes only as spec.serviceAccountName, which is not set, so this policy only observes.",
];
export const REMOTE: State = [
  "False",
  "RemoteCluster",
  "Enforce is refused for a remote cluster, so this policy only observes.",
];
export const SOURCE_FAILED: State = ["False", "SourceError", "Nothing is corrected while a source fails."];

export function describePlace(finding: Finding): string {
  return [describeObject(finding), finding.path].filter(Boolean).join(" ");
}

export function writersOf({ owners = [] }: Finding): string {
  return [...new Set(owners.map(({ manager }) => manager))].join(" and ");
}

export function conflictMessage(finding: Finding): string {
  const times = `${CONFLICT.corrections} times within ${CONFLICT.window}`;
  if (finding.category === "missing") {
    return `deleted again ${times}, so it is no longer recreated; stop whatever deletes it, or add it to exclude`;
  }
  const writer = writersOf(finding) || "a writer that the server does not record";
  return `changed back by ${writer} ${times}, so it is no longer corrected; if the field is theirs, add it to heldElsewhere`;
}

export function enforcingState(account: string, uncorrected: Uncorrected[]): State {
  const failed = listed(uncorrected, "failed");
  if (failed) return ["False", "WriteFailed", failed];
  const left = uncorrected.length > 0 ? ` ${uncorrected.length} left as found; the report says why.` : "";
  return ["True", "Enforcing", `Drift is corrected as the service account ${account}.${left}`];
}

export function enforceStates(enforcing: State, uncorrected: Uncorrected[]): States {
  const conflicts = listed(uncorrected, "conflict");
  return {
    Enforcing: enforcing,
    Conflict: conflicts
      ? ["True", "AnotherWriter", `${conflicts}. Any change of the policy's spec starts the corrections again.`]
      : ["False", "NoConflict", "No correction keeps being undone."],
  };
}

function listed(uncorrected: Uncorrected[], reason: Uncorrected["reason"]): string {
  const entries = uncorrected.filter((entry) => entry.reason === reason);
  return listProblems(entries.map((entry) => `${describePlace(entry)}: ${entry.message}`));
}
