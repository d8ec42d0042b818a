import type { ClusterPolicyStatus, NamespaceStatus } from "../../api/cluster-policy.ts";
import type { ReportStatus } from "../../api/report.ts";
import { compareSeverity } from "../../api/severity.ts";
import { conclusion } from "../../render/conclusion.ts";
import { counted } from "../../render/formatter.ts";
import { cutText } from "../../render/lines.ts";
import {
  type ConditionValues,
  exceptionsValid,
  type HandledVersion,
  listProblems,
  NOT_STALLED,
  SETTLED,
  toConditions,
} from "../conditions.ts";

/** A selected namespace. With neither a report nor a failure, it is still to be checked. */
export interface NamespaceState {
  name: string;
  report?: ReportStatus;
  /** What Events and notices take in place of the report. */
  settled?: ReportStatus;
  failure?: string;
}

type Counts = NonNullable<ClusterPolicyStatus["namespaces"]>;

const NAMED = 10;
const MESSAGE_LENGTH = 256;
const NOTHING = "No selected namespace has declared objects.";

/** The status of a policy that is valid and not suspended, without what Events and notices keep there. */
export function checkedStatus(
  namespaces: readonly NamespaceState[],
  sum: ReportStatus,
  handled: HandledVersion,
  before: ClusterPolicyStatus,
): ClusterPolicyStatus {
  const counts = countsOf(namespaces);
  // A report that cannot be written must not leave every other team's request unanswered. `failed` marks it as stale.
  const answered = counts.pending === 0;
  return {
    observedGeneration: handled.generation,
    lastHandledReconcileAt: (answered ? handled.requestedAt : undefined) ?? before.lastHandledReconcileAt,
    verdict: sum.verdict,
    summary: sum.summary,
    severity: sum.severity,
    severities: sum.severities,
    namespaces: counts,
    conditions: toConditions(conditionsOf(namespaces, counts, sum), handled, before),
    unusedExceptions: sum.unusedExceptions,
  };
}

function countsOf(namespaces: readonly NamespaceState[]): Counts {
  const having = (verdict: string) => namespaces.filter(({ report }) => report?.verdict === verdict);
  const drifted = having("Drifted").sort(
    ({ report: a }, { report: b }) =>
      compareSeverity(a?.severity, b?.severity) || (b?.summary.drifted ?? 0) - (a?.summary.drifted ?? 0),
  );
  const failed = namespaces.filter(({ failure }) => failure !== undefined);
  const incomplete = [...failed, ...having("Incomplete")];
  const clean = having("Clean").length;
  const worst = [...drifted, ...incomplete].slice(0, NAMED).map(describe);
  return {
    total: namespaces.length,
    clean,
    drifted: drifted.length,
    incomplete: incomplete.length,
    pending: namespaces.length - clean - drifted.length - incomplete.length,
    failed: failed.length > 0 ? failed.map(({ name }) => name) : undefined,
    worst: worst.length > 0 ? worst : undefined,
  };
}

function describe({ name, report, failure = "" }: NamespaceState): NamespaceStatus {
  const message = cutText(report ? conclusion(report) : failure, MESSAGE_LENGTH);
  return { name, verdict: report?.verdict, severity: report?.severity, message };
}

/**
 * A source that fails in one namespace leaves the policy Ready, and only makes it Incomplete: any team can break a
 * release of its own, and a deployer that waits for this policy must not wait for that.
 */
function conditionsOf(namespaces: readonly NamespaceState[], counts: Counts, sum: ReportStatus): ConditionValues {
  const { total, pending } = counts;
  const failures = namespaces.flatMap(({ name, failure }) => (failure === undefined ? [] : `${name}: ${failure}`));
  const failed = failures.length > 0 && listProblems(failures);
  const waiting = pending > 0 && `${pending} of ${counted(total, "namespace")} still to be checked.`;
  const checked = `Checked ${counted(sum.summary.objects, "object")} in ${counted(total, "namespace")}.`;
  const errors = sum.sources.flatMap(({ error }) => error ?? []);
  const sourceError = sum.summary.objects === 0 && errors.length > 0 && listProblems(errors);
  const retrying = failed || sourceError;
  return {
    Ready: waiting
      ? ["Unknown", "Progressing", waiting]
      : retrying
        ? ["False", failed ? "CheckFailed" : "SourceError", retrying]
        : ["True", "Checked", total > 0 ? checked : NOTHING],
    Drifted: driftedCondition(namespaces, counts, sum),
    ExceptionsValid:
      waiting || failed ? ["Unknown", "Unchecked", "Not every namespace has a current check."] : exceptionsValid(sum),
    Reconciling: waiting ? ["True", "Progressing", waiting] : retrying ? ["True", "Retrying", retrying] : SETTLED,
    Stalled: NOT_STALLED,
  };
}

function driftedCondition(
  namespaces: readonly NamespaceState[],
  counts: Counts,
  sum: ReportStatus,
): ConditionValues["Drifted"] {
  const { total, drifted, worst = [] } = counts;
  const ofAll = (count: number) => `${count} of ${counted(total, "namespace")}`;
  const named = (names: string[], count: number) =>
    `${names.slice(0, 3).join(", ")}${count > 3 ? ` and ${count - 3} more` : ""}`;
  if (total === 0) return ["Unknown", "Incomplete", NOTHING];
  if (sum.verdict === "Clean") {
    return [
      "False",
      "Clean",
      `No drift in ${counted(sum.summary.objects, "object")} of ${counted(total, "namespace")}.`,
    ];
  }
  const unseen = namespaces.filter(({ report }) => !report?.complete).map(({ name }) => name);
  const gap = unseen.length > 0 ? `No complete check of ${ofAll(unseen.length)}: ${named(unseen, unseen.length)}.` : "";
  if (sum.verdict === "Incomplete") return ["Unknown", "Incomplete", gap];
  const names = worst.slice(0, drifted).map(({ name }) => name);
  return ["True", "Drifted", `Drift in ${ofAll(drifted)}: ${named(names, drifted)}. ${gap}`.trimEnd()];
}
