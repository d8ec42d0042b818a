import { createHash } from "node:crypto";
import { driftCount, isDrift } from "../api/category.ts";
import type { Episode } from "../api/episode.ts";
import type { Finding, ReportStatus } from "../api/report.ts";
import { equal } from "../json/value.ts";
import { findingIdentity } from "./summary.ts";

export type Transition = "started" | "changed" | "ended";

export interface Step {
  /** Unset when there is no news. */
  transition?: Transition;
  /** What to remember for the next check. Unset when no drift is known. */
  episode?: Episode;
}

type Seen = Pick<ReportStatus, "verdict" | "complete" | "checkedAt" | "findings" | "summary">;

const MEMBER_LENGTH = 8;
const MAX_MEMBERS = 256;

/** Stands for which objects and fields drifted, and how. No value goes into it: one that keeps moving is no news. */
function fingerprintOf({ findings, summary }: Pick<Seen, "findings" | "summary">): string {
  return fingerprint(membersOf(findings), driftCount(summary));
}

/** What a check means after the last known state. Only Clean ends drift: what was not seen has not gone. */
export function advance(known: Episode | undefined, report: Seen): Step {
  if (report.verdict === "Clean") return known ? { transition: "ended" } : {};
  if (report.verdict === "Incomplete") return { episode: known };
  const members = membersOf(report.findings);
  const seen = { since: known?.since ?? report.checkedAt, fingerprint: fingerprintOf(report), members: pack(members) };
  if (!known) return { transition: "started", episode: seen };
  const episode = report.complete ? seen : widened(known, members);
  return episode.fingerprint === known.fingerprint ? { episode: known } : { transition: "changed", episode };
}

/** A partial view can only add to what is known. Where too much is known to tell, a complete check decides. */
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

/** A masked part that starts to differ beside a visible change is news, since nothing else would show it. */
function memberOf(finding: Finding): string {
  const besideVisible = finding.maskedDiffers && !equal(finding.declared, finding.live);
  return findingIdentity(finding) + (besideVisible ? " masked" : "");
}

/** The count covers the findings that a full report leaves out. */
function fingerprint(members: string[], count: number): string {
  return sha256(`${count} ${members.join("")}`).toString("hex", 0, 16);
}

function pack(members: string[]): string | undefined {
  return members.length <= MAX_MEMBERS ? members.join("") : undefined;
}

function sha256(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}
