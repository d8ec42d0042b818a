import { describeObject } from "../api/object.ts";
import type { Correction, Enforcement, Finding, Uncorrected } from "../api/report.ts";
import { inlineValue } from "./change.ts";
import type { Note } from "./finding.ts";
import { describeOwners, type Voice } from "./voice.ts";

/** The sections on what `mode: Enforce` did, and on what it left. */
export function enforcementRemarks(enforcement: Enforcement | undefined, voice: Voice) {
  const { corrections = [], uncorrected = [], omitted = 0 } = enforcement ?? {};
  const more = omitted > 0 ? [{ text: `${omitted} more, corrected or not, did not fit in the stored report` }] : [];
  return [
    {
      heading: `Corrections (${corrections.length})`,
      remarks: [...corrections.map((entry) => corrected(entry, voice)), ...more],
    },
    { heading: `Not corrected (${uncorrected.length})`, remarks: uncorrected.map((entry) => left(entry, voice)) },
  ];
}

function corrected(entry: Correction, voice: Voice): Note & { details: string[] } {
  const { at, count, live, owners = [] } = entry;
  const action = entry.reset ? "reset to its default" : entry.action;
  const value = live === undefined ? undefined : inlineValue(live);
  const before = [
    value && `was ${voice.quote(value)}`,
    owners.length > 0 && `written by ${describeOwners(owners, voice)}`,
  ].filter(Boolean);
  return {
    text: `${placeOf(entry, voice)}: ${action} ${count > 1 ? `${count} times, last ` : ""}${voice.when(at)}`,
    details: before.length > 0 ? [before.join(", ")] : [],
  };
}

function left(entry: Uncorrected, voice: Voice): Note & { details: string[] } {
  const { reason, message, retryAt } = entry;
  return {
    text: `${placeOf(entry, voice)}: ${reason}${retryAt ? `, next try ${voice.when(retryAt)}` : ""}`,
    details: [voice.quote(message)],
    loud: reason !== "waiting",
  };
}

function placeOf(finding: Finding, voice: Voice): string {
  return voice.quote(describeObject(finding)) + (finding.path === undefined ? "" : ` ${voice.quote(finding.path)}`);
}
