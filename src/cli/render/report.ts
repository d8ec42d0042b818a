import type { FilteredReport } from "../../render/filter.ts";
import { reportMarkdown } from "../../render/markdown.ts";
import type { Format, GlobalFlags } from "../flags/global.ts";
import type { SourceFlags } from "../flags/source.ts";
import type { TriageFlags } from "../flags/triage.ts";
import { invocationOf } from "../invocation.ts";
import { adviceText } from "./advice.ts";
import { dataText } from "./data.ts";
import { scanText } from "./scan.ts";
import { reportText, styleFor } from "./text.ts";

export function renderReport(
  report: FilteredReport,
  format: Format,
  flags: GlobalFlags & SourceFlags & TriageFlags,
): string {
  const { listHeld } = flags;
  if (format === "markdown") return reportMarkdown(report, { listHeld });
  if (format !== "text") return dataText(report, format);
  const style = styleFor(process.stdout);
  return reportText(report, style, { listHeld }) + adviceText(report, flags);
}

/** Only the text differs from that of `diff`. */
export function renderScan(
  report: FilteredReport,
  format: Format,
  flags: GlobalFlags & SourceFlags & TriageFlags & { listSources?: boolean },
): string {
  if (format !== "text") return renderReport(report, format, flags);
  return scanText(report, styleFor(process.stdout), { ...flags, invocation: invocationOf(flags) });
}
