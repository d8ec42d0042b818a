import { randomUUID } from "node:crypto";
import { isDrift } from "../../api/category.ts";
import type { NoticeRecord, NotificationStatus } from "../../api/notify.ts";
import type { ReportStatus } from "../../api/report.ts";
import { toRfc3339 } from "../../api/time.ts";
import { type Backoff, backoffMs } from "../../async/backoff.ts";
import { advance } from "../../drift/episode.ts";
import type { DeliveryError } from "../../notify/channel.ts";

/** One channel's delivered and pending notices. All of it is in the policy's status. */
export type DeliveryState = Omit<NotificationStatus, "type" | "index" | "id">;

/** Drift that flaps while a receiver is down must not fill the status. */
const MAX_PENDING = 10;
const RETRY: Backoff = { firstMs: 1000, maxMs: 5 * 60_000 };
const PERMANENT_RETRY_MS = 30 * 60_000;
/** A receiver cannot silence its channel for longer than this. */
const LONGEST_RETRY_AFTER_MS = 6 * 3_600_000;

/** A start or an end is pending at once. A change becomes pending through `withChange`, after the channel's gap. */
export function afterCheck(state: DeliveryState, report: ReportStatus): DeliveryState {
  const { transition, episode } = advance(state.episode, report);
  if (transition === "ended") return withEnd(state, "clean", report.checkedAt);
  if (transition !== "started" || !episode) return { ...state, episode };
  // A channel can be added in mid-drift.
  const [since = episode.since] = report.findings
    .flatMap((finding) => (isDrift(finding) && finding.since) || [])
    .sort();
  const start = notice("started", { ...episode, since }, report.checkedAt);
  return { ...state, episode: { ...episode, since }, pending: bounded([...(state.pending ?? []), start]) };
}

/** An end replaces a pending change, but never a pending start. */
export function withEnd(state: DeliveryState, cause: NoticeRecord["cause"], at: string): DeliveryState {
  const { episode, pending = [] } = state;
  if (!episode) return state;
  const end = { ...notice("ended", { since: episode.since }, at), cause };
  const kept = pending.filter(({ event }) => event !== "changed");
  return { ...state, episode: undefined, pending: bounded([...kept, end]) };
}

/** When a notice of change is due. Undefined if the receiver already has the present findings. */
export function changeDueAt(
  { episode, delivered, deliveredAt, pending }: DeliveryState,
  gapMs: number,
): number | undefined {
  if (!episode || pending || episode.fingerprint === delivered?.fingerprint) return undefined;
  // `deliveredAt` is in whole seconds, and the gap is a minimum.
  return gapMs > 0 && deliveredAt ? Date.parse(deliveredAt) + 1000 + gapMs : 0;
}

export function withChange(state: DeliveryState, now: number): DeliveryState {
  return state.episode ? { ...state, pending: [notice("changed", state.episode, toRfc3339(now))] } : state;
}

/** A successful refresh changes nothing, so an alert that keeps firing costs no status writes. */
export function afterSuccess(state: DeliveryState, sent: NoticeRecord, now: number): DeliveryState {
  const recovered = { ...state, attempts: undefined, error: undefined, retryAt: undefined };
  if (sent.event === "refresh") return recovered;
  const pending = state.pending?.filter(({ key }) => key !== sent.key);
  return { ...recovered, delivered: sent, deliveredAt: toRfc3339(now), pending: pending?.length ? pending : undefined };
}

/** A channel that needs refreshes is retried within its refresh period, unless Retry-After says otherwise. */
export function afterFailure(
  state: DeliveryState,
  error: DeliveryError,
  now: number,
  refreshMs = Infinity,
): DeliveryState {
  const attempts = (state.attempts ?? 0) + 1;
  const backoff = error.permanent ? PERMANENT_RETRY_MS : backoffMs(RETRY, attempts);
  const wait = Math.max(Math.min(backoff, refreshMs), Math.min(error.retryAfterMs ?? 0, LONGEST_RETRY_AFTER_MS));
  return { ...state, attempts, error: error.message, retryAt: toRfc3339(Math.ceil((now + wait) / 1000) * 1000) };
}

export function notice(
  event: NoticeRecord["event"],
  { since, fingerprint }: Pick<NoticeRecord, "since" | "fingerprint">,
  at: string,
): NoticeRecord {
  return { event, key: randomUUID(), since, at, fingerprint };
}

/** Leaves out the oldest whole episode behind the first notice, which the receiver may already have. */
function bounded(pending: NoticeRecord[]): NoticeRecord[] {
  if (pending.length <= MAX_PENDING) return pending;
  return pending.toSpliced(
    pending.findIndex(({ event }, index) => index > 0 && event === "started"),
    2,
  );
}
