import type { Finding, ReportStatus } from "../../api/report.ts";
import type { Snapshot } from "../../api/snapshot.ts";
import { findingIdentity } from "../summary.ts";
import { shortDigest } from "./trace.ts";

/** 48 bits: among ten thousand findings, two share a key once in five million snapshots. */
export function ageKey(finding: Finding): string {
  return shortDigest(findingIdentity(finding)).slice(0, 12);
}

export function agesOf(findings: readonly Finding[]): NonNullable<Snapshot["ages"]> {
  const groups = new Map<string, string[]>();
  for (const finding of findings) {
    if (finding.since === undefined) continue;
    const keys = groups.get(finding.since) ?? [];
    groups.set(finding.since, keys);
    keys.push(ageKey(finding));
  }
  return [...groups].map(([since, keys]) => ({ since, findings: keys }));
}

/** Copies `since` from the snapshot to each finding that it also has, except the findings in `known`. */
export function withAges(report: ReportStatus, snapshot: Snapshot, known: readonly Finding[] = []): ReportStatus {
  const groups = [...agesOf(snapshot.findings), ...(snapshot.ages ?? [])];
  const ages = new Map(groups.flatMap(({ since, findings }) => findings.map((key) => [key, since] as const)));
  for (const finding of known) ages.delete(ageKey(finding));
  const findings = report.findings.map((each) => ({ ...each, since: ages.get(ageKey(each)) ?? each.since }));
  return { ...report, findings };
}
