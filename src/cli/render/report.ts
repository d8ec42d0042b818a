import type { FilteredReport } from "../../render/filter.ts";
import { reportMarkdown } from "../../render/markdown.ts";
import type { Format, GlobalFlags } from "../flags/global.ts";
import type { SourceFlags } from "../flags/source.ts";
import type { TriageFlags } from "../flags/triage.ts";
import { adviceText } from "./advice.ts";
import { dataText } from "./data.ts";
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
