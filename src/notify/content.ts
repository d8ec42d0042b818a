// What the channels that people read say alike.
import type { Finding, ReportStatus } from "../api/report.ts";
import { isAtLeast, SEVERITIES } from "../api/severity.ts";
import { newAndWorstFirst } from "../render/leading.ts";
import type { Notice } from "./channel.ts";

/** The drift at the channel's `minSeverity` or above, with what is new and worst first. */
export function driftOf({ report, minSeverity = "low", isNew }: Notice): Finding[] {
  return newAndWorstFirst(report.findings, isNew).filter(({ severity }) => isAtLeast(severity, minSeverity));
}

/** Such as "By severity: 1 critical, 10 low." Unset for a report of an earlier release. */
export function severityTally({ severities }: ReportStatus): string | undefined {
  if (!severities) return undefined;
  const counts = SEVERITIES.flatMap((each) => (severities[each] > 0 ? `${severities[each]} ${each}` : []));
  return `By severity: ${counts.join(", ")}.`;
}
