import { isDrift } from "../../api/category.ts";
import { hasFailedSource } from "../../api/failed-source.ts";
import { escapeControls } from "../../render/controls.ts";
import type { FilteredReport } from "../../render/filter.ts";
import { routineHint } from "../../render/overview.ts";
import {
  type Advice,
  adviceFor,
  adviceOn,
  type Invocation,
  isUnnameable,
  namingIn,
  shellLine,
} from "../../resolve/advice.ts";
import type { GlobalFlags } from "../flags/global.ts";
import type { SourceFlags } from "../flags/source.ts";
import { invocationOf, programName } from "../invocation.ts";
import { paintFor } from "./colour.ts";

/** What follows a text report: the commands that fit its findings, and how to hold the routine ones. */
export function adviceText(report: FilteredReport, flags: GlobalFlags & SourceFlags): string {
  const paint = paintFor(process.stdout, process.env);
  const invocation = invocationOf(flags);
  const commands = fittingAdvice(report, invocation).flatMap(({ purpose, words }) => [
    paint("dim", `To ${purpose}:`),
    `  ${programName()} ${escapeControls(shellLine(words))}`,
  ]);
  const how = invocation.hasPolicy ? "set holdKnown: {} in the policy's spec" : "add --hold-known";
  const blocks = [commands.join("\n"), routineHint(report.summary, how)];
  return blocks.map((block) => (block ? `\n${block}\n` : "")).join("");
}

/** Routine findings need no command. Beside hidden findings, the commands name one that is shown and touch no other. */
function fittingAdvice(report: FilteredReport, invocation: Invocation): Advice[] {
  const naming = namingIn(report);
  const findings = report.findings.filter((finding) => isDrift(finding) && !finding.knownWriter);
  if (!report.hidden) return adviceOn({ ...report, naming, findings }, invocation);
  const first = findings.find((finding) => !isUnnameable(finding));
  return first && !hasFailedSource(report.sources) ? adviceFor(first, naming, invocation) : [];
}
