import type { Finding } from "../api/report.ts";
import { differsInMaskedPart, MASKED_DIFFERS } from "../drift/mask/differs.ts";
import { equal } from "../json/value.ts";
import { type DiffLine, diffValues, inlineValue } from "./change.ts";
import { counted, describeOwners, type Voice } from "./voice.ts";

export interface Note {
  text: string;
  loud?: boolean;
  lines?: DiffLine[];
}

/** One finding in words, for either form of the report. */
export interface FindingView {
  /** Short values, not yet quoted; long ones are in `lines` instead. */
  declared?: string;
  live?: string;
  lines: DiffLine[];
  notes: Note[];
}

export function viewFinding(finding: Finding, checkedAt: string, voice: Voice): FindingView {
  const { category, owners, owned, message, since } = finding;
  const notes = [
    ...valueNotes(finding, voice),
    ...exceptionNotes(finding, voice),
    message && !finding.suspicious && { text: voice.quote(message) },
    owners?.length
      ? { text: `${category === "orphan" && !message ? "created" : "written"} by ${describeOwners(owners, voice)}` }
      : undefined,
    finding.path !== undefined && !owners?.length && { text: "no owner recorded" },
    owned && { text: "carries the marker of this stack" },
    since && since !== checkedAt && { text: `first seen ${voice.when(since)}` },
  ];
  return { ...viewValues(finding), notes: notes.filter((note) => typeof note === "object") };
}

function viewValues({ category, declared: stated, live, truncated }: Finding): Omit<FindingView, "notes"> {
  const agree = category === "held" && equal(stated, live);
  const declared = agree ? undefined : stated;
  const [before, after] = [declared, live].map((value) => (value === undefined ? "" : inlineValue(value)));
  if (before === undefined || after === undefined) {
    return { lines: agree ? diffValues(live, live) : diffValues(declared, live, !truncated) };
  }
  return { declared: before || undefined, live: after || (before ? "(unset)" : undefined), lines: [] };
}

function valueNotes(finding: Finding, voice: Voice): Note[] {
  const { declared, live, accepted, truncated } = finding;
  const notes: Note[] = [];
  if (differsInMaskedPart(finding)) notes.push({ text: MASKED_DIFFERS });
  if (truncated) notes.push({ text: cutNote(finding) });
  if (accepted === undefined) return notes;
  const digest = typeof accepted === "string" && /^sha256:[0-9a-f]{64}$/.test(accepted) ? accepted : undefined;
  const short = digest ?? inlineValue(accepted);
  // A cut live value was cut to match the declared one, so a diff with the accepted one would be wrong.
  if (short === undefined && truncated && declared !== undefined) {
    return [...notes, { text: "no longer the accepted value", loud: true }];
  }
  const mismatch: Note =
    short === undefined
      ? { text: "no longer the accepted value (- accepted, + live):", lines: diffValues(accepted, live, !truncated) }
      : { text: `no longer the accepted value, ${voice.quote(short)}` };
  return [...notes, { ...mismatch, loud: true }];
}

function cutNote({ category, declared, live, maskedDiffers, omittedChanges }: Finding): string {
  // Earlier versions stored only the start of each value.
  const isLost = category === "changed" && !maskedDiffers && equal(declared, live);
  const lost = isLost ? "the difference" : omittedChanges && counted(omittedChanges, "more change");
  return `value cut to fit the stored report${lost ? `, leaving out ${lost}` : ""}; diff prints it whole`;
}

function exceptionNotes(finding: Finding, voice: Voice): Note[] {
  const { category, by = "", reason, suspicious, acceptedBy, expiresAt, message } = finding;
  const why = reason ? `: ${voice.quote(reason)}` : "";
  if (category === "held") {
    const doubt = suspicious
      ? [{ text: message ? `suspicious: ${voice.quote(message)}` : "suspicious", loud: true }]
      : [];
    return [...doubt, { text: `held by ${voice.quote(by)}${why}` }];
  }
  if (category !== "accepted") return [];
  const who = acceptedBy ? ` by ${voice.quote(acceptedBy)}` : "";
  const expiry = expiresAt ? ` (expires ${voice.when(expiresAt)})` : "";
  return who || why || expiry ? [{ text: `accepted${who}${why}${expiry}` }] : [];
}

export function wholeObjectText({ category }: Finding): string {
  return category === "orphan" ? "in the cluster, but not declared" : "declared, but not in the cluster";
}
