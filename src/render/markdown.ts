import type { Finding, ReportStatus } from "../api/report.ts";
import type { DiffLine } from "./change.ts";
import { conclusion } from "./conclusion.ts";
import { type Note, type Remark, viewFinding, wholeObjectText } from "./finding.ts";
import { type ObjectFindings, outlineReport } from "./outline.ts";
import { backticksBeyond, markdownFormatter as formatter, shortenBackticks } from "./formatter.ts";

/** For a pull request: the verdict comes first, and untrusted text is only ever in a code span or a fence. */
export function reportMarkdown(report: ReportStatus, stale = false): string {
  const { drift, exceptions, remarks } = outlineReport(report, formatter);
  const objectBlocks = ({ title, findings }: ObjectFindings) => [
    `#### ${title}`,
    findings.flatMap((finding) => findingLines(finding, report.checkedAt)).join("\n"),
  ];
  const blocks = [
    `**${stale ? "Stale; was " : ""}${report.verdict}:** ${conclusion(report)}`,
    ...(drift.length > 0 ? ["### Drift", ...drift.flatMap(objectBlocks)] : []),
    ...exceptions.flatMap(({ heading, objects }) => [`### ${heading}`, ...objects.flatMap(objectBlocks)]),
    ...remarks.flatMap((part) => [`### ${part.heading}`, part.remarks.flatMap(remarkLines).join("\n")]),
    `Checked ${formatter.when(report.checkedAt)} against ${formatter.quote(report.provenance.server)}.`,
  ];
  return `${blocks.join("\n\n")}\n`;
}

function findingLines(finding: Finding, checkedAt: string): string[] {
  const { declared, live, lines, notes } = viewFinding(finding, checkedAt, formatter);
  const subject = finding.path === undefined ? wholeObjectText(finding) : formatter.quote(finding.path);
  const values = [declared, live].flatMap((value) => (value ? [formatter.quote(value)] : [])).join(" → ");
  return item(`**${finding.category}** ${subject}${values && `: ${values}`}`, [
    ...fence(lines),
    ...notes.flatMap((note) => item(emphasised(note), fence(note.lines ?? []))),
  ]);
}

function remarkLines(remark: Remark): string[] {
  return item(
    emphasised(remark),
    (remark.details ?? []).map((detail) => `- ${detail}`),
  );
}

function emphasised({ text, loud }: Note): string {
  return loud ? `**${text}**` : text;
}

function item(head: string, body: string[]): string[] {
  return [`- ${head}`, ...body.map((line) => `  ${line}`)];
}

function fence(lines: DiffLine[]): string[] {
  if (lines.length === 0) return [];
  const body = lines.map(({ sign, text }) => shortenBackticks(sign === "@" ? `@@ ${text} @@` : `${sign} ${text}`));
  const ticks = backticksBeyond(body.join("\n"), 3);
  return [`${ticks}diff`, ...body, ticks];
}
