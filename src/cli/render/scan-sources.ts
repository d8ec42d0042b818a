// The table of `scan`: a row for each release, application or Kustomization.
import type { SourceResult, SourceStatus } from "../../api/report.ts";
import { compareSeverity, SEVERITIES } from "../../api/severity.ts";
import { counted } from "../../render/formatter.ts";
import { cutText } from "../../render/lines.ts";
import { SEVERITY_COLOURS, VERDICT_COLOURS } from "./colour.ts";
import type { TextStyle } from "./text.ts";

const MAX_ROWS = 10;
const MAX_NOTE = 70;
const HEADINGS = ["VERDICT", "SEVERITY", "DEPLOYED BY", "NAME", "OBJECTS"];
const DEPLOYERS: Record<string, string> = { helmRelease: "Helm", argocd: "Argo CD", lastApplied: "kubectl apply" };

type Row = SourceStatus & { result: SourceResult };

/** It saw no object, so its row must not say Clean. */
const isEmpty = ({ result }: Row) => result.verdict === "Clean" && result.objects === 0;
const rank = (row: Row) => (isEmpty(row) ? 3 : ["Drifted", "Incomplete", "Clean"].indexOf(row.result.verdict));

/** Such as "Flux Kustomization" and "flux-system/apps". Not yet quoted. */
export function describeSource({ type, name }: SourceStatus): [deployer: string, name: string] {
  const [kind, ...rest] = name.split("/");
  return type === "flux" ? [`Flux ${kind}`, rest.join("/")] : [DEPLOYERS[type] ?? type, name];
}

/** The worst first. Of many, the clean ones and those past the limit are counted, unless `all` is set. */
export function sourceTable(sources: readonly SourceStatus[], style: TextStyle, all = false): string[] {
  const rows = sources
    .filter((source): source is Row => source.result !== undefined && source.type !== "discover")
    // What kubectl applied there is all another deployer's.
    .filter((row) => row.type !== "lastApplied" || !isEmpty(row))
    .sort(
      (a, b) =>
        rank(a) - rank(b) ||
        compareSeverity(a.result.severity, b.result.severity) ||
        (b.result.drifted ?? 0) - (a.result.drifted ?? 0),
    );
  const fits = all || rows.length <= MAX_ROWS + 1;
  const shown = fits ? rows : rows.filter(({ result }) => result.verdict !== "Clean").slice(0, MAX_ROWS);
  const rest = rows.slice(shown.length);
  const folded = `${shown.length > 0 ? "and " : ""}${tally(rest)}; --list-sources lists all ${rows.length}`;
  return [...(shown.length > 0 ? table(shown, style) : []), ...(rest.length > 0 ? [folded] : [])];
}

function table(rows: Row[], { formatter, paint }: TextStyle): string[] {
  const cellsOf = (row: Row) =>
    [isEmpty(row) ? "-" : row.result.verdict, row.result.severity ?? "-", ...describeSource(row), objectsOf(row)].map(
      (cell) => formatter.quote(cell),
    );
  const widths = [HEADINGS, ...rows.map(cellsOf)].reduce(
    (most, cells) => most.map((width, column) => Math.max(width, cells[column]?.length ?? 0)),
    HEADINGS.slice(0, -1).map(() => 0),
  );
  const padded = (cells: string[]) => cells.map((cell, column) => cell.padEnd(widths[column] ?? 0));
  const line = (row: Row) => {
    const [verdict = "", severity = "", ...others] = padded(cellsOf(row));
    const { result } = row;
    const rated = result.severity ? paint(SEVERITY_COLOURS[result.severity], severity) : severity;
    return [paint(VERDICT_COLOURS[result.verdict], verdict), rated, ...others].join("  ");
  };
  return [paint("bold", padded(HEADINGS).join("  ")), ...rows.map(line)];
}

/** With the source's own note, such as that it is suspended. That of kubectl apply is always the same. */
function objectsOf({ type, error, message, result: { objects, drifted, unobserved } }: Row): string {
  if (objects === 0 && error !== undefined) return "not read";
  const parts = [drifted && `${drifted} drifted`, unobserved && `${unobserved} not compared`].filter(Boolean);
  const note = message && type !== "lastApplied" ? `; ${cutText(message, MAX_NOTE)}` : "";
  return `${objects || "none"}${parts.length > 0 ? ` (${parts.join(", ")})` : ""}${note}`;
}

function tally(rows: Row[]): string {
  const count = (fits: (row: Row) => boolean) => rows.filter(fits).length;
  const severities = SEVERITIES.flatMap((severity) => {
    const found = count(({ result }) => result.severity === severity);
    return found > 0 ? `${found} ${severity}` : [];
  });
  const words = [`more drifted (${severities.join(", ")})`, "incomplete", "clean", "without objects"];
  const parts = words.flatMap((word, at) => {
    const found = count((row) => rank(row) === at);
    return found > 0 ? `${found} ${word}` : [];
  });
  return rows.every((row) => rank(row) === 2) ? counted(rows.length, "clean source") : parts.join(", ");
}
