import { objectKey } from "../../api/object.ts";
import type { Correction, Enforcement, Finding, Uncorrected } from "../../api/report.ts";
import { toRfc3339 } from "../../api/time.ts";
import { type Backoff, backoffMs } from "../../async/backoff.ts";
import { cutText } from "../../render/lines.ts";
import type { PlannedFinding } from "../../resolve/planned-finding.ts";
import { cutFinding, LIST_BYTES, takeWhileFitting } from "../budget.ts";

/** A field that is back after this many corrections within the window is a conflict. */
export const CONFLICT = { corrections: 3, windowMs: 3_600_000, window: "an hour" };
const KEPT_MS = 86_400_000;
const RETRY: Backoff = { firstMs: 5000, maxMs: 15 * 60_000 };
const VALUE_LENGTH = 256;
const REASONS: Uncorrected["reason"][] = ["conflict", "uncorrectable", "failed", "declined", "waiting"];

/** The same for a finding and for its stored entry, whose texts may be cut. */
export function placeOf(finding: Finding): string {
  return `${objectKey(finding)} ${cutText(finding.path ?? "")}`;
}

/** What Enforce remembers of one policy. Every finding that it is given is masked, names included. */
export class CorrectionLog {
  readonly #corrections: Map<string, Correction>;
  readonly #uncorrected: Map<string, Uncorrected>;

  constructor(stored?: Enforcement) {
    this.#corrections = new Map(stored?.corrections.map((entry) => [placeOf(entry), entry]));
    this.#uncorrected = new Map(stored?.uncorrected.map((entry) => [placeOf(entry), entry]));
  }

  get uncorrected(): Uncorrected[] {
    return [...this.#uncorrected.values()].sort((a, b) => REASONS.indexOf(a.reason) - REASONS.indexOf(b.reason));
  }

  /** Whether it may be tried now. Being `asked` cuts a backoff short, and nothing else. */
  isDue(finding: Finding, now: number, asked: boolean): boolean {
    const entry = this.#uncorrected.get(placeOf(finding));
    if (!entry) return true;
    if (entry.attempts === undefined) return entry.reason === "waiting";
    return asked || Date.parse(entry.retryAt ?? "") <= now;
  }

  isDeclinedForNow(finding: Finding): boolean {
    const entry = this.#uncorrected.get(placeOf(finding));
    return entry?.reason === "declined" && entry.attempts !== undefined;
  }

  isContested(finding: Finding, now: number): boolean {
    return this.#recent(finding, now).length >= CONFLICT.corrections;
  }

  corrected(finding: PlannedFinding, action: Correction["action"], now: number): void {
    const place = placeOf(finding);
    const count = (this.#corrections.get(place)?.count ?? 0) + 1;
    const recent = [...this.#recent(finding, now), toRfc3339(now)].slice(-CONFLICT.corrections);
    const reset = finding.defaultsTo !== undefined && { reset: true };
    this.#corrections.set(place, { ...subjectOf(finding), action, ...reset, at: toRfc3339(now), count, recent });
    this.#uncorrected.delete(place);
  }

  leave(finding: Finding, why: Pick<Uncorrected, "reason" | "message" | "retryAt" | "attempts">): void {
    this.#uncorrected.set(placeOf(finding), { ...subjectOf(finding), ...why, message: cutText(why.message) });
  }

  /** Leaves it for twice as long as the last time, and says which attempt this was. */
  backOff(finding: Finding, reason: Uncorrected["reason"], message: string, now: number): number {
    const attempts = (this.#uncorrected.get(placeOf(finding))?.attempts ?? 0) + 1;
    const retryAt = toRfc3339(now + backoffMs(RETRY, attempts));
    this.leave(finding, { reason, message, attempts, retryAt });
    return attempts;
  }

  /** Drops the entries of drift that is over. */
  settle(isOver: (entry: Uncorrected) => boolean): void {
    for (const [place, entry] of this.#uncorrected) if (isOver(entry)) this.#uncorrected.delete(place);
  }

  /** What is asked of these has changed, so their past counts for nothing. The record of corrections stays. */
  startAfresh(applies: (entry: Finding) => boolean): void {
    this.settle(applies);
    for (const [place, entry] of this.#corrections) {
      if (applies(entry)) this.#corrections.set(place, { ...entry, recent: [] });
    }
  }

  /** The part that fits in a report. */
  stored(now: number): Enforcement {
    for (const [place, { at }] of this.#corrections)
      if (now - Date.parse(at) > KEPT_MS) this.#corrections.delete(place);
    const newest = [...this.#corrections.values()].sort((a, b) => Date.parse(b.at) - Date.parse(a.at));
    const corrections = takeWhileFitting(newest, LIST_BYTES, (entry) => entry);
    const uncorrected = takeWhileFitting(this.uncorrected, LIST_BYTES, (entry) => entry);
    const omitted = newest.length + this.#uncorrected.size - corrections.length - uncorrected.length;
    return { corrections, uncorrected, omitted };
  }

  #recent(finding: Finding, now: number): string[] {
    const times = this.#corrections.get(placeOf(finding))?.recent ?? [];
    return times.filter((at) => now - Date.parse(at) < CONFLICT.windowMs);
  }
}

function subjectOf(finding: Finding) {
  const {
    category,
    apiVersion,
    kind,
    namespace,
    name,
    path,
    declared,
    live,
    masked,
    maskedDiffers,
    truncated,
    owners,
  } = cutFinding(finding, VALUE_LENGTH);
  return {
    category,
    apiVersion,
    kind,
    namespace,
    name,
    path,
    declared,
    live,
    masked,
    maskedDiffers,
    truncated,
    owners,
  };
}
