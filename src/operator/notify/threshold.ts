import { isDrift } from "../../api/category.ts";
import type { ReportStatus } from "../../api/report.ts";
import { isAtLeast, SEVERITIES, type Severity } from "../../api/severity.ts";

/**
 * The check as a channel with this `minSeverity` follows it, for `advance` only. Without drift at that severity it
 * is Clean if everything was read, and otherwise Incomplete.
 */
export function atSeverity(report: ReportStatus, minimum: Severity = "low"): ReportStatus {
  if (minimum === "low" || report.verdict !== "Drifted") return report;
  const findings = report.findings.filter((finding) => isDrift(finding) && isAtLeast(finding.severity, minimum));
  const { omitted, severities, complete } = report;
  const count =
    omitted > 0 && severities
      ? SEVERITIES.reduce((sum, each) => sum + (isAtLeast(each, minimum) ? severities[each] : 0), 0)
      : findings.length;
  const summary = { ...report.summary, changed: count, undeclared: 0, absent: 0, missing: 0, orphan: 0 };
  return { ...report, verdict: count > 0 ? "Drifted" : complete ? "Clean" : "Incomplete", findings, summary };
}
