/** From the worst to the least. */
export const SEVERITIES = ["critical", "high", "medium", "low"] as const;

export type Severity = (typeof SEVERITIES)[number];

/** Drift that an earlier release stored has no severity. */
const UNRATED: Severity = "medium";

/** Sorts the worst first. */
export function compareSeverity(a: Severity = UNRATED, b: Severity = UNRATED): number {
  return SEVERITIES.indexOf(a) - SEVERITIES.indexOf(b);
}

export function isAtLeast(severity: Severity | undefined, minimum: Severity): boolean {
  return compareSeverity(severity, minimum) <= 0;
}
