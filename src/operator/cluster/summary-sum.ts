import type { ReportStatus, Summary, UnusedException } from "../../api/report.ts";
import { SEVERITIES } from "../../api/severity.ts";
import { summarize } from "../../drift/summary.ts";

const COUNTS = Object.keys(summarize(0, [])) as Exclude<keyof Summary, "routine">[];

/**
 * The namespaces' reports as one, which shares their findings. `whole` is false if a namespace has no report here.
 * With no report at all, nothing was seen, so the sum is not Clean.
 */
export function sumReports(
  reports: readonly ReportStatus[],
  whole: boolean,
  checkedAt: string,
  unusedExceptions: UnusedException[] = [],
): ReportStatus {
  const total = (count: (report: ReportStatus) => number | undefined) =>
    reports.reduce((sum, report) => sum + (count(report) ?? 0), 0);
  const complete = whole && reports.length > 0 && reports.every((report) => report.complete);
  const summary = { ...summarize(0, []), routine: total((report) => report.summary.routine) || undefined };
  for (const key of COUNTS) summary[key] = total((report) => report.summary[key]);
  const severities = { critical: 0, high: 0, medium: 0, low: 0 };
  for (const key of SEVERITIES) severities[key] = total((report) => report.severities?.[key]);
  const severity = SEVERITIES.find((key) => severities[key] > 0);
  const unused = whole ? unusedExceptions : [];
  return {
    verdict: reports.some(({ verdict }) => verdict === "Drifted") ? "Drifted" : complete ? "Clean" : "Incomplete",
    complete,
    checkedAt,
    sources: failedSources(reports),
    provenance: reports[0]?.provenance ?? { server: "", credential: "" },
    summary,
    ...(severity && { severity, severities }),
    naming: { withNamespace: true },
    unlistedKinds: total((report) => report.unlistedKinds) || undefined,
    findings: reports.flatMap(({ findings }) => findings),
    omitted: total(({ omitted }) => omitted),
    unusedExceptions: unused.length > 0 ? unused : undefined,
  };
}

/** A source that spans namespaces counts once. */
function failedSources(reports: readonly ReportStatus[]): ReportStatus["sources"] {
  const failed = reports.flatMap(({ sources }) => sources.filter(({ error }) => error !== undefined));
  return [...new Map(failed.map((source) => [`${source.type} ${source.name} ${source.error}`, source])).values()];
}
