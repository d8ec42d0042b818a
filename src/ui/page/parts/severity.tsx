import { type Severity, SEVERITIES } from "../../../api/severity.ts";
import { param } from "../address.tsx";
import { Choice } from "./filters.tsx";

const AT_LEAST = {
  critical: "critical",
  high: "high or worse",
  medium: "medium or worse",
  low: "low or worse",
} satisfies Record<Severity, string>;

export function SeverityLabel({ severity, count }: { severity: Severity; count?: number }) {
  return <span class={`severity ${severity}`}>{count === undefined ? severity : `${count} ${severity}`}</span>;
}

export function SeverityChoice() {
  return <Choice name="severity" label="Severity" options={AT_LEAST} />;
}

/** The lowest severity that the address asks for. */
export function minimumSeverity(): Severity | undefined {
  return SEVERITIES.find((severity) => severity === param("severity"));
}
