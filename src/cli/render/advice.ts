import { isDrift } from "../../api/category.ts";
import type { ReportStatus } from "../../api/report.ts";
import { escapeControls } from "../../render/controls.ts";
import type { FilteredReport } from "../../render/filter.ts";
import { routineHint } from "../../render/overview.ts";
import {
  type Advice,
  adviceOn,
  adviceOnFirst,
  type Invocation,
  isUnnameable,
  namingIn,
  shellLine,
} from "../../resolve/advice.ts";
import {
  blocksCommands,
  type ClusterReader,
  clusterAdviceFor,
  clusterAdviceOn,
  clusterObstacle,
} from "../../resolve/cluster-advice.ts";
import type { GlobalFlags } from "../flags/global.ts";
import type { SourceFlags } from "../flags/source.ts";
import { invocationOf, programName } from "../invocation.ts";
import { paintFor } from "./colour.ts";

/** What follows a text report: the commands that fit its findings, and how to hold the routine ones. */
export function adviceText(report: FilteredReport, flags: GlobalFlags & SourceFlags): string {
  const invocation = invocationOf(flags);
  const how = invocation.hasPolicy ? "set holdKnown: {} in the policy's spec" : "add --hold-known";
  return blocksText([commandsText(fittingAdvice(report, invocation)), routineHint(report.summary, how)]);
}

/** The same for a ClusterDriftPolicy's report. `shown` is what the filters leave of `whole`. */
export function clusterAdviceText(shown: FilteredReport, whole: ReportStatus, reader: ClusterReader): string {
  if (blocksCommands(whole)) return "";
  const findings = shown.findings.filter((each) => isDrift(each) && !each.knownWriter && !isUnnameable(each));
  const first = findings.find((finding) => !clusterObstacle(finding, whole, reader));
  const advice =
    shown.hidden && first ? clusterAdviceFor(first, whole, reader) : clusterAdviceOn(findings, whole, reader);
  const obstacles = new Set(findings.flatMap((finding) => clusterObstacle(finding, whole, reader) ?? []));
  return blocksText([commandsText(advice), escapeControls([...obstacles].join(" "))]);
}

export function commandsText(advice: Advice[]): string {
  const paint = paintFor(process.stdout, process.env);
  const lines = advice.flatMap(({ purpose, words }) => [
    paint("dim", escapeControls(`To ${purpose}:`)),
    `  ${programName()} ${escapeControls(shellLine(words))}`,
  ]);
  return lines.join("\n");
}

function blocksText(blocks: (string | undefined)[]): string {
  return blocks.map((block) => (block ? `\n${block}\n` : "")).join("");
}

/** Routine findings need no command. Beside hidden findings, the commands name one that is shown and touch no other. */
function fittingAdvice(report: FilteredReport, invocation: Invocation): Advice[] {
  const naming = namingIn(report);
  const findings = report.findings.filter((finding) => isDrift(finding) && !finding.knownWriter);
  return (report.hidden ? adviceOnFirst : adviceOn)({ ...report, naming, findings }, invocation);
}
