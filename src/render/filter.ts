import { isDrift } from "../api/category.ts";
import type { Finding, ReportStatus } from "../api/report.ts";
import { isAtLeast, type Severity } from "../api/severity.ts";

export interface FindingFilter {
  /** The lowest severity to show. */
  severity?: Severity;
  /** Field managers, known writers, or the `by` of a hold. */
  writer?: string[];
  /** Milliseconds since the epoch. */
  since?: number;
}

/** The verdict and the counts are still those of the whole report. */
export type FilteredReport = ReportStatus & { hidden?: number };

/** The latest time at which a finding can have begun, if that is known. */
export type FindingTime = (finding: Finding) => number | undefined;

export const firstSeen: FindingTime = ({ since }) => (since === undefined ? undefined : Date.parse(since));

/** A manager's time is that of its last write to any field of the object, so the field is at least that old. */
export const lastWritten: FindingTime = ({ owners = [] }) => {
  const times = owners.flatMap(({ time }) => (time === undefined ? [] : [Date.parse(time)]));
  return times.length > 0 && times.length === owners.length ? Math.max(...times) : undefined;
};

/** Keeps what was not observed, and drift whose severity or time is unknown, since any of it may fit the filter. */
export function filterReport(report: ReportStatus, filter: FindingFilter, timeOf: FindingTime): FilteredReport {
  const { severity, writer, since } = filter;
  if (severity === undefined && writer === undefined && since === undefined) return report;
  const fits = (finding: Finding) =>
    (!severity || (isDrift(finding) && (!finding.severity || isAtLeast(finding.severity, severity)))) &&
    (!writer || namesOfWriters(finding).some((name) => name !== undefined && writer.includes(name))) &&
    (since === undefined || (timeOf(finding) ?? Infinity) >= since);
  const findings = report.findings.filter((finding) => finding.category === "unobserved" || fits(finding));
  return { ...report, findings, hidden: report.findings.length - findings.length };
}

function namesOfWriters({ knownWriter, by, owners = [] }: Finding): (string | undefined)[] {
  return [knownWriter, by, ...owners.map(({ manager }) => manager)];
}
