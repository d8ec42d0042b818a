import { isAtLeast } from "../../../api/severity.ts";
import { hasState } from "../../row-state.ts";
import type { PolicyRow } from "../../views.ts";
import { param } from "../address.tsx";
import { searchTest } from "../parts/filters.tsx";
import { minimumSeverity } from "../parts/severity.tsx";

export const FILTER_KEYS = ["q", "namespace", "verdict", "severity", "writer"];

/** A part of the page that sets a filter leaves that one out, or it could show no other choice. */
export function filterRows(rows: PolicyRow[], without?: "verdict" | "writer"): PolicyRow[] {
  const [verdict, writer] = ["verdict", "writer"].map((key) => (key === without ? "" : param(key)));
  const [namespace, minimum, matches] = [param("namespace"), minimumSeverity(), searchTest()];
  return rows.filter(
    (row) =>
      (!namespace || row.namespace === namespace) &&
      (!verdict || hasState(row, verdict)) &&
      // Drift that an earlier release stored may be of any severity.
      (!minimum || (row.standing === "drifted" && (!row.severity || isAtLeast(row.severity, minimum)))) &&
      (!writer || row.writers.includes(writer)) &&
      matches(`${row.namespace}/${row.name}`),
  );
}
