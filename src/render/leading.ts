// Which drift a short message names, and in which order.
import { isDrift } from "../api/category.ts";
import type { Finding } from "../api/report.ts";
import { compareSeverity } from "../api/severity.ts";

/** The drift: what is new first, and within each part the worst and then the latest. */
export function newAndWorstFirst(findings: readonly Finding[], isNew = (_finding: Finding) => false): Finding[] {
  const drift = findings
    .filter(isDrift)
    .sort((a, b) => compareSeverity(a.severity, b.severity) || (b.since ?? "").localeCompare(a.since ?? ""));
  const fresh = new Set(drift.filter(isNew));
  return [...fresh, ...drift.filter((finding) => !fresh.has(finding))];
}

/** The first `count`. The last place goes to the worst finding, if lesser ones would leave it out. */
export function firstAndWorst(drift: readonly Finding[], count: number): Finding[] {
  const first = drift.slice(0, count);
  const [worst] = drift.toSorted((a, b) => compareSeverity(a.severity, b.severity));
  return worst && count > 1 && !first.includes(worst) ? first.with(-1, worst) : first;
}

/** Such as "critical: widens the role". Unset for drift that an earlier release stored. */
export function describeSeverity({ severity, risk }: Pick<Finding, "severity" | "risk">): string | undefined {
  return severity && risk ? `${severity}: ${risk}` : severity;
}
