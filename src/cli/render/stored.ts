import type { FilteredReport } from "../../render/filter.ts";
import { reportMarkdown } from "../../render/markdown.ts";
import { markdownFormatter } from "../../render/formatter.ts";
import type { StoredReport } from "../../stored/staleness.ts";
import type { Format, GlobalFlags } from "../flags/global.ts";
import type { TriageFlags } from "../flags/triage.ts";
import { invocationOf } from "../invocation.ts";
import { adviceText, clusterAdviceText } from "./advice.ts";
import { dataText } from "./data.ts";
import { reportText, styleFor } from "./text.ts";

export interface ShownReport {
  namespace: string;
  name: string;
  /** The ClusterDriftPolicy that yields it. */
  clusterPolicy?: string;
  /** Why the report is stale; unset when it is current. */
  stale?: string[];
  status?: FilteredReport;
  /** Unfiltered, which the advice needs. It is not printed. */
  stored: Pick<StoredReport, "policy" | "status">;
}

/** As data, a report that was asked for by name is its status, as from diff; the others are a list. */
export function renderStored(
  reports: ShownReport[],
  format: Format,
  byName: boolean,
  flags: GlobalFlags & TriageFlags,
): string {
  if (format === "markdown") return reports.map((each) => storedMarkdown(each, flags)).join("\n");
  if (format === "text") return reports.map((each) => storedText(each, flags) + storedAdvice(each, flags)).join("\n\n");
  const items = reports.map((report) => ({ ...report, stored: undefined }));
  const [first] = items;
  return dataText(byName ? { stale: first?.stale, ...first?.status } : { items }, format);
}

function storedText({ namespace, name, stale = [], status }: ShownReport, { listHeld }: TriageFlags): string {
  const { formatter, paint } = styleFor(process.stdout);
  const next = status?.nextCheckAt && stale.length === 0 ? `, next ${formatter.when(status.nextCheckAt)}` : "";
  const times = status ? `  checked ${formatter.when(status.checkedAt)}${next}` : "";
  const heading = [
    paint("bold", paint("cyan", `DriftReport ${formatter.quote(`${namespace}/${name}`)}`)) + paint("dim", times),
    ...stale.map((reason) => paint("yellow", `Stale: ${formatter.quote(reason)}`)),
  ];
  return `${heading.join("\n")}\n${status ? `\n${reportText(status, { formatter, paint }, { stale: stale.length > 0, listHeld })}` : ""}`;
}

function storedAdvice(report: ShownReport, flags: GlobalFlags): string {
  const { namespace, name, clusterPolicy, stored, stale, status } = report;
  if (!status || stale) return "";
  const scoped = { ...flags, allNamespaces: false, namespace };
  if (clusterPolicy === undefined) return adviceText(status, { ...scoped, policy: name });
  const { words } = invocationOf({ ...scoped, clusterPolicy });
  const policyReadable = stored.policy !== "unreadable";
  return clusterAdviceText(status, stored.status ?? status, { clusterPolicy, namespace, policyReadable, words });
}

function storedMarkdown({ namespace, name, stale = [], status }: ShownReport, { listHeld }: TriageFlags): string {
  const blocks = [
    `## DriftReport ${markdownFormatter.quote(`${namespace}/${name}`)}\n`,
    ...stale.map((reason) => `**Stale:** ${markdownFormatter.quote(reason)}\n`),
    ...(status ? [reportMarkdown(status, { stale: stale.length > 0, listHeld })] : []),
  ];
  return blocks.join("\n");
}
