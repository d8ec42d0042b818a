import { isDrift } from "../api/category.ts";
import type { Attribute, Changes } from "../api/changes.ts";
import type { Finding, ReportStatus, SourceStatus } from "../api/report.ts";
import { compareImportance } from "../drift/summary.ts";
import { stringifyJson } from "../json/text.ts";
import { cutPair, cutValues } from "../render/cut.ts";
import { cutText, MESSAGE_LENGTH } from "../render/lines.ts";

/** 512 KiB for the whole DriftReport, less room for its metadata. */
const STATUS_BYTES = 508 * 1024;
/** For each list beside the findings, so that findings always have most of the room. */
export const LIST_BYTES = 48 * 1024;
const ATTRIBUTE_LENGTH = 256;
/** Tried in turn, until all findings fit. */
const VALUE_LENGTHS = [Infinity, 16_384, 4096, 1024, 256];

/** The report as it can be stored: long values are cut first, then findings are left out, the worst drift last. */
export function fitReport(report: ReportStatus): ReportStatus {
  const changes = report.changes && fitChanges(report.changes);
  const omitted = report.omitted + report.findings.length;
  const frame = { ...report, ...fitLists(report), changes, findings: [], omitted };
  const findings = fitFindings(report.findings, STATUS_BYTES - storedBytes(frame));
  return { ...frame, findings, omitted: omitted - findings.length };
}

/** The rest gets only the room that drift leaves, so that no value of drift is cut to fit a held one. */
export function fitFindings(all: readonly Finding[], room: number): Finding[] {
  const ranked = all.toSorted(compareImportance);
  const drift = ranked.filter(isDrift);
  const kept = fitByCutting(drift, room);
  if (kept.length < drift.length || drift.length === ranked.length) return kept;
  return [...kept, ...fitByCutting(ranked.slice(drift.length), room - storedBytes(kept))];
}

function fitByCutting(ranked: readonly Finding[], room: number): Finding[] {
  let findings: Finding[] = [];
  for (const length of VALUE_LENGTHS) {
    findings = takeWhileFitting(ranked, room, (finding) => cutFinding(finding, length));
    if (findings.length === ranked.length) break;
  }
  return findings;
}

/** Six lists share the room of one. Fitting twice changes nothing. */
export function fitChanges(changes: Changes): Changes {
  let omitted = changes.omitted ?? 0;
  function fit<T>(items: T[], bytes: number, cut = (item: T) => item): T[] {
    const kept = takeWhileFitting(items, bytes, cut);
    omitted += items.length - kept.length;
    return kept;
  }
  const { artifacts } = changes;
  const fitted = {
    ...changes,
    newlyObserved: fit(changes.newlyObserved, LIST_BYTES / 6),
    disappeared: fit(changes.disappeared, LIST_BYTES / 6),
    drifted: fit(changes.drifted, LIST_BYTES / 2, (object) => ({
      ...object,
      attributes: fit(object.attributes, LIST_BYTES / 12, cutAttribute),
    })),
    artifacts: artifacts && {
      ...artifacts,
      added: fit(artifacts.added, LIST_BYTES / 18),
      removed: fit(artifacts.removed, LIST_BYTES / 18),
      changed: fit(artifacts.changed, LIST_BYTES / 18),
    },
  };
  return { ...fitted, omitted: omitted || undefined };
}

function cutAttribute(attribute: Attribute): Attribute {
  const name = cutText(attribute.name, ATTRIBUTE_LENGTH);
  const cut = cutPair(attribute.before, attribute.after, ATTRIBUTE_LENGTH);
  if (!cut && name === attribute.name) return attribute;
  const [before, after] = cut?.values ?? [attribute.before, attribute.after];
  return { ...attribute, name, before, after, truncated: true };
}

export function fitSources(sources: SourceStatus[]): SourceStatus[] {
  return fitLists({ sources }).sources;
}

export function cutFinding(finding: Finding, length: number): Finding {
  if (length === Infinity) return finding;
  const cut = { ...cutValues(finding, length) };
  for (const key of [
    "path",
    "message",
    "reason",
    "by",
    "origin",
    "source",
    "acceptedBy",
    "name",
    "namespace",
    "kind",
    "apiVersion",
  ] as const) {
    const text = finding[key];
    if (text === undefined || text.length <= Math.max(length, MESSAGE_LENGTH)) continue;
    cut[key] = cutText(text, Math.max(length, MESSAGE_LENGTH));
    cut.truncated = true;
  }
  return cut;
}

type Lists = Pick<ReportStatus, "sources" | "unusedExceptions" | "warnings">;

function fitLists(report: Lists): Lists {
  const notes: string[] = [];
  function fit<T>(name: string, items: T[], cut: (item: T) => T, urgent?: (item: T) => boolean | number): T[] {
    const inOrder = takeWhileFitting(items, LIST_BYTES, cut);
    if (inOrder.length === items.length) return inOrder;
    const ranked = urgent ? items.toSorted((a, b) => Number(urgent(b)) - Number(urgent(a))) : items;
    const kept = takeWhileFitting(ranked, LIST_BYTES, cut);
    notes.push(
      `${items.length - kept.length} of ${items.length} ${name} are left out to keep the report within its size`,
    );
    return kept;
  }
  const sources = fit(
    "sources",
    report.sources,
    (source) => ({
      ...source,
      name: cutText(source.name),
      message: source.message && cutText(source.message),
      error: source.error && cutText(source.error),
    }),
    ({ error, result }) => (error !== undefined ? 2 : Number(result !== undefined && result.verdict !== "Clean")),
  );
  const unusedExceptions = fit(
    "unusedExceptions",
    report.unusedExceptions ?? [],
    (unused) => ({ ...unused, path: unused.path && cutText(unused.path), message: cutText(unused.message) }),
    (unused) => unused.reason === "invalid-path",
  );
  const warnings = fit("warnings", report.warnings ?? [], (warning) => cutText(warning)).concat(notes);
  return {
    sources,
    unusedExceptions: unusedExceptions.length > 0 ? unusedExceptions : undefined,
    warnings: warnings.length > 0 ? warnings : undefined,
  };
}

export function takeWhileFitting<T>(items: readonly T[], bytes: number, cut: (item: T) => T): T[] {
  const kept: T[] = [];
  let left = bytes;
  for (const item of items) {
    const short = cut(item);
    left -= storedBytes(short) + ",".length;
    if (left < 0) break;
    kept.push(short);
  }
  return kept;
}

/** The server's JSON encoder spends six bytes on each of these characters. */
function storedBytes(value: unknown): number {
  return Buffer.byteLength(stringifyJson(value).replace(/[<>&\u2028\u2029]/g, "\\u0000"));
}
