// The parts of a report that count findings instead of listing them.
import { driftCount } from "../api/category.ts";
import { objectKey } from "../api/object.ts";
import type { Finding, Summary } from "../api/report.ts";
import { SEVERITIES } from "../api/severity.ts";
import type { Remark } from "./finding.ts";
import { counted, type Formatter } from "./formatter.ts";

/** A report that lists more drift findings than this opens with a summary. */
const LONG_REPORT = 10;
const MAX_NAMED = 5;
const WRITERS_A_ROW = 4;

export interface Overview {
  heading: string;
  remarks: Remark[];
}

/** Unset for a short report. `drift` is what the report lists. */
export function driftOverview(drift: Finding[], summary: Summary, formatter: Formatter): Overview | undefined {
  if (drift.length <= LONG_REPORT) return undefined;
  const severities = [...SEVERITIES, undefined].flatMap((severity) => {
    const { length } = drift.filter((finding) => finding.severity === severity);
    return length > 0 ? [`${length} ${severity ?? "unrated"}`] : [];
  });
  const namespaces = drift.map(({ namespace }) => (namespace ? formatter.quote(namespace) : "cluster-scoped"));
  const writers = drift.flatMap(({ knownWriter, owners = [] }) => {
    const names = new Set(knownWriter ? [knownWriter] : owners.map(({ manager }) => manager));
    return names.size > 0 ? [...names].map((name) => formatter.quote(name)) : ["none recorded"];
  });
  const total = driftCount(summary);
  return {
    heading: `Summary of ${drift.length < total ? `${drift.length} of ` : ""}${total} findings`,
    remarks: [
      { text: `By severity: ${severities.join(", ")}` },
      { text: `By namespace: ${mostFrequent(namespaces)}` },
      { text: `By writer: ${mostFrequent(writers)}` },
    ],
  };
}

/**
 * The held findings that need no attention: a known writer's, and those of a hold that covers several objects.
 * A finding does not name its hold, so holds are told apart by `by` and `reason`.
 */
export function routineHolds(held: Finding[]): Set<Finding> {
  const holdOf = ({ by, reason }: Finding) => JSON.stringify([by, reason]);
  const objects = new Map<string, Set<string>>();
  for (const finding of held) {
    objects.set(holdOf(finding), (objects.get(holdOf(finding)) ?? new Set<string>()).add(objectKey(finding)));
  }
  const isGeneral = (finding: Finding) => (objects.get(holdOf(finding))?.size ?? 0) > 1;
  return new Set(held.filter((finding) => !finding.suspicious && (finding.knownWriter || isGeneral(finding))));
}

export function routineHoldRemarks(routine: Set<Finding>, formatter: Formatter): Remark[] {
  if (routine.size === 0) return [];
  const writers = tally([...routine].map(({ knownWriter, by = "" }) => formatter.quote(knownWriter ?? by)));
  const text = `${routine.size} routine, by writer; ${formatter.quote("--list-held")} lists them`;
  return [{ text, details: inRows(writers, WRITERS_A_ROW) }];
}

/** How many drift findings `holdKnown` would hold, and how to set it. Unset when there are none. */
export function routineHint(summary: Summary, how: string): string | undefined {
  const { routine } = summary;
  if (!routine) return undefined;
  const [verb, them] = routine === 1 ? ["is", "it"] : ["are", "them"];
  const share = `${routine} of ${counted(driftCount(summary), "finding")}`;
  return `${share} ${verb} routine, from known writers. To hold ${them}, ${how}.`;
}

export function inRows(items: string[], perRow: number): string[] {
  return Array.from({ length: Math.ceil(items.length / perRow) }, (_, row) =>
    items.slice(row * perRow, (row + 1) * perRow).join(", "),
  );
}

function mostFrequent(names: string[]): string {
  const all = tally(names);
  const shown = all.length > MAX_NAMED + 1 ? [...all.slice(0, MAX_NAMED), `and ${all.length - MAX_NAMED} more`] : all;
  return shown.join(", ");
}

/** Each name with its count, the most frequent first. */
function tally(names: string[]): string[] {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return [...counts].sort(([, a], [, b]) => b - a).map(([name, count]) => `${name} (${count})`);
}
