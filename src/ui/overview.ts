import type { PolicyListing } from "./policy-index.ts";
import { rowOf } from "./row.ts";
import { hasState, type RowState } from "./row-state.ts";
import type { Overview, Writer } from "./views.ts";

export function overviewOf({ pairs }: PolicyListing, now: Date): Omit<Overview, "scope"> {
  const rows = pairs.map((pair) => rowOf(pair, now));
  const count = (standing: RowState) => rows.filter((row) => hasState(row, standing)).length;
  return {
    policies: rows.length,
    clean: count("clean"),
    drifted: count("drifted"),
    incomplete: count("incomplete"),
    notReady: count("notReady"),
    stale: count("stale"),
    writers: writersOf(pairs),
  };
}

function writersOf(pairs: PolicyListing["pairs"]): Writer[] {
  const writers = new Map<string, Writer>();
  for (const [manager, findings] of pairs.flatMap(({ report }) => (typeof report === "string" ? [] : report.writers))) {
    const before = writers.get(manager) ?? { findings: 0, policies: 0 };
    writers.set(manager, { manager, findings: before.findings + findings, policies: before.policies + 1 });
  }
  return [...writers.values()].sort((a, b) => b.findings - a.findings || (a.manager < b.manager ? -1 : 1));
}
