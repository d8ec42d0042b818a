import { driftCount } from "../api/category.ts";
import { hasFailedNamedSource } from "../api/failed-source.ts";
import type { ReportStatus } from "../api/report.ts";
import { isAtLeast, SEVERITIES, type Severity } from "../api/severity.ts";

export const EXIT = { clean: 0, error: 1, drift: 2, incomplete: 3 } as const;

export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

const WORST_FIRST: readonly ExitCode[] = [EXIT.error, EXIT.drift, EXIT.incomplete];

/** Drift below `failOn` exits as if there were none. */
export function exitCodeOf(report: ReportStatus, failOn?: Severity): ExitCode {
  const { verdict, complete, sources } = report;
  if (hasFailedNamedSource(sources)) return EXIT.error;
  if (verdict === "Drifted" && failOn && isAllBelow(report, failOn)) return complete ? EXIT.clean : EXIT.incomplete;
  return { Clean: EXIT.clean, Drifted: EXIT.drift, Incomplete: EXIT.incomplete }[verdict];
}

/** Goes by the counts, which include omitted findings. Drift without a severity is never below one. */
function isAllBelow({ summary, severities }: ReportStatus, minimum: Severity): boolean {
  if (!severities) return false;
  const lesser = SEVERITIES.filter((severity) => !isAtLeast(severity, minimum));
  return lesser.reduce((sum, severity) => sum + severities[severity], 0) === driftCount(summary);
}

export function worstOf(codes: readonly ExitCode[]): ExitCode {
  return WORST_FIRST.find((code) => codes.includes(code)) ?? EXIT.clean;
}
