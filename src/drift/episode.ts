import { createHash } from "node:crypto";
import { driftCount, isDrift } from "../api/category.ts";
import type { Episode } from "../api/episode.ts";
import type { Finding, ReportStatus } from "../api/report.ts";
import { equal } from "../json/value.ts";
import { findingIdentity } from "./summary.ts";

export type Transition = "started" | "changed" | "ended";

export interface EpisodeStep {
  /** Unset when nothing changed. */
  transition?: Transition;
  /** What to remember for the next check. Unset when no drift is known. */
  episode?: Episode;
}

type CheckResult = Pick<ReportStatus, "verdict" | "complete" | "checkedAt" | "findings" | "summary">;

const MEMBER_LENGTH = 8;
const MAX_MEMBERS = 256;

/**
 * A digest of which objects and fields drifted, and their categories. It leaves out values, so that a value that keeps
 * changing causes no new notice.
 */
function fingerprintOf({ findings, summary }: Pick<CheckResult, "findings" | "summary">): string {
  return fingerprint(membersOf(findings), driftCount(summary));
}

/** The next state of an episode after a check. Only Clean ends it, since drift that was not observed may remain. */
export function advance(known: Episode | undefined, report: CheckResult): EpisodeStep {
  if (report.verdict === "Clean") return known ? { transition: "ended" } : {};
  if (report.verdict === "Incomplete") return { episode: known };
  const members = membersOf(report.findings);
  const seen = { since: known?.since ?? report.checkedAt, fingerprint: fingerprintOf(report), members: pack(members) };
  if (!known) return { transition: "started", episode: seen };
  const episode = report.complete ? seen : widened(known, members);
  return episode.fingerprint === known.fingerprint ? { episode: known } : { transition: "changed", episode };
}

/** An incomplete check can only add findings. If there were too many to store, wait for a complete check. */
function widened(known: Episode, seen: string[]): Episode {
  const before = known.members?.match(new RegExp(`.{${MEMBER_LENGTH}}`, "g"));
  if (!before || seen.every((member) => before.includes(member))) return known;
  const members = [...new Set([...before, ...seen])].sort();
  return { since: known.since, fingerprint: fingerprint(members, members.length), members: pack(members) };
}

function membersOf(findings: readonly Finding[]): string[] {
  return findings
    .filter(isDrift)
    .map((finding) => sha256(memberOf(finding)).toString("base64url").slice(0, MEMBER_LENGTH))
    .sort();
}

/** A masked part that starts to differ beside a visible change counts as a change, since nothing else would show it. */
function memberOf(finding: Finding): string {
  const besideVisible = finding.maskedDiffers && !equal(finding.declared, finding.live);
  return findingIdentity(finding) + (besideVisible ? " masked" : "");
}

/** The count includes the findings that a truncated report omits. */
function fingerprint(members: string[], count: number): string {
  return sha256(`${count} ${members.join("")}`).toString("hex", 0, 16);
}

function pack(members: string[]): string | undefined {
  return members.length <= MAX_MEMBERS ? members.join("") : undefined;
}

function sha256(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}
