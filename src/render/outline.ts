import { isDrift } from "../api/category.ts";
import { EVERY } from "../api/names.ts";
import { describeObject, objectKey } from "../api/object.ts";
import type { Finding, ReportStatus, UnusedException } from "../api/report.ts";
import { changeRemarks } from "./changes.ts";
import { enforcementRemarks } from "./enforcement.ts";
import type { Note } from "./finding.ts";
import { coverageRemarks, sourceRemarks } from "./scope.ts";
import { counted, type Voice } from "./voice.ts";

const MAX_NAMED = 8;
const KINDS_A_ROW = 5;

export interface ObjectFindings {
  /** Already quoted. */
  title: string;
  findings: Finding[];
}

export interface Remark extends Note {
  details?: string[];
}

/** The sections of a report, in order and without the empty ones. Drift comes first, and has no heading. */
export interface Outline {
  drift: ObjectFindings[];
  exceptions: { heading: string; objects: ObjectFindings[] }[];
  remarks: { heading: string; remarks: Remark[] }[];
}

export function outlineReport(report: ReportStatus, voice: Voice): Outline {
  const { findings, sources, summary, unusedExceptions = [], warnings = [], omitted } = report;
  const of = (category: Finding["category"]) => findings.filter((finding) => finding.category === category);
  const excluded = of("unobserved").filter(({ reason }) => reason === "filtered");
  const gaps = of("unobserved").filter(({ reason }) => reason !== "filtered");
  const unseen = gaps.filter(({ name }) => name !== EVERY);
  const unlisted = gaps.filter(({ name }) => name === EVERY);
  const invalid = unusedExceptions.filter(({ reason }) => reason === "invalid-path");
  const unused = unusedExceptions.filter(({ reason }) => reason !== "invalid-path");
  const failures = sources.flatMap(({ type, name, error }) =>
    error === undefined
      ? []
      : [{ text: voice.quote(`${type} ${name}`), details: quoteLines(error, voice), loud: true }],
  );
  const cut = `${counted(omitted, "finding")} did not fit in the stored report. The counts are exact; diff prints them all.`;
  return {
    drift: byObject(findings.filter(isDrift), voice),
    exceptions: [
      { heading: `Held elsewhere (${summary.held})`, objects: byObject(of("held"), voice) },
      { heading: `Accepted (${summary.accepted})`, objects: byObject(of("accepted"), voice) },
    ].filter(({ objects }) => objects.length > 0),
    remarks: [
      ...enforcementRemarks(report.enforcement, voice),
      { heading: `Not compared (${excluded.length})`, remarks: byCause(excluded, voice) },
      { heading: `Unobserved (${unseen.length})`, remarks: byCause(unseen, voice) },
      { heading: `Kinds not listed (${unlisted.length})`, remarks: kindsByReason(unlisted, voice) },
      { heading: `Unused exceptions (${unused.length})`, remarks: unused.map((entry) => exception(entry, voice)) },
      { heading: `Invalid exceptions (${invalid.length})`, remarks: invalid.map((entry) => exception(entry, voice)) },
      ...changeSection(report, voice),
      { heading: "Sources", remarks: sourceRemarks(sources, voice) },
      { heading: "Coverage", remarks: coverageRemarks(report.coverage) },
      { heading: "Warnings", remarks: warnings.map((warning) => ({ text: voice.quote(warning) })) },
      { heading: `Failed sources (${failures.length})`, remarks: failures },
      { heading: "Omitted", remarks: omitted > 0 ? [{ text: cut, loud: true }] : [] },
    ].filter(({ remarks }) => remarks.length > 0),
  };
}

/** Against no snapshot every object is new, which is not worth a list. */
function changeSection({ changes }: ReportStatus, voice: Voice): Outline["remarks"] {
  if (!changes?.from) return [];
  return [
    { heading: `Changes since the snapshot taken ${voice.when(changes.from)}`, remarks: changeRemarks(changes, voice) },
  ];
}

export function grouped(findings: Finding[], keyOf: (finding: Finding) => string): [Finding, ...Finding[]][] {
  const groups = new Map<string, [Finding, ...Finding[]]>();
  for (const finding of findings) {
    const group = groups.get(keyOf(finding));
    if (group) group.push(finding);
    else groups.set(keyOf(finding), [finding]);
  }
  return [...groups.values()];
}

function byObject(findings: Finding[], voice: Voice): ObjectFindings[] {
  return grouped(findings, objectKey).map((group) => ({
    title: titleOf(group[0], voice),
    findings: group,
  }));
}

function titleOf(finding: Finding, voice: Voice): string {
  return voice.quote(describeObject(finding)) + (finding.release ? ` (release ${voice.quote(finding.release)})` : "");
}

/** A user who may list few kinds is refused dozens, in words that differ only by the kind. One refusal stands for all. */
function kindsByReason(findings: Finding[], voice: Voice): Remark[] {
  const causeOf = ({ reason, message }: Finding) => (reason === "no-credentials" ? reason : `${reason}/${message}`);
  return grouped(findings, causeOf).map((group) => {
    const { reason = "unobserved", message = "" } = group[0];
    const kinds = group.map(({ apiVersion, kind }) => voice.quote(kind === EVERY ? `all of ${apiVersion}` : kind));
    const rows = Array.from({ length: Math.ceil(kinds.length / KINDS_A_ROW) }, (_, row) =>
      kinds.slice(row * KINDS_A_ROW, (row + 1) * KINDS_A_ROW).join(", "),
    );
    const example = reason === "no-credentials" && group.length > 1 ? ", for example" : "";
    return { text: `${voice.quote(reason)}${example}: ${voice.quote(message)}`, loud: true, details: rows };
  });
}

function byCause(findings: Finding[], voice: Voice): Remark[] {
  // The server's refusal names the object, which would make each a cause of its own.
  const causeOf = ({ name, message }: Finding) => message?.replace(` "${name}" is forbidden`, " is forbidden");
  return grouped(findings, (finding) => `${finding.reason}/${causeOf(finding)}`).map((group) => {
    const { reason = "unobserved" } = group[0];
    const message = causeOf(group[0]);
    const named = group.length > MAX_NAMED + 1 ? group.slice(0, MAX_NAMED) : group;
    const rest = group.length - named.length;
    return {
      text: message ? `${voice.quote(reason)}: ${voice.quote(message)}` : voice.quote(reason),
      loud: reason !== "filtered",
      details: [
        ...named.map((finding) => titleOf(finding, voice)),
        ...(rest > 0 ? [`and ${rest} more; see -o yaml`] : []),
      ],
    };
  });
}

function exception({ type, index, path, reason, message }: UnusedException, voice: Voice): Remark {
  const entry = `${type}[${index}]${path === undefined ? "" : ` ${path}`}`;
  return {
    text: `${voice.quote(entry)} (${reason})`,
    details: [voice.quote(message)],
    loud: reason === "invalid-path",
  };
}

function quoteLines(text: string, voice: Voice): string[] {
  return text.split("\n").map((line) => voice.quote(line));
}
