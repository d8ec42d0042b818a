import type { ChannelMemory, NoticeRecord, NotificationStatus } from "../../api/notify.ts";
import type { ReportStatus } from "../../api/report.ts";
import { toRfc3339 } from "../../api/time.ts";
import { equal } from "../../json/value.ts";
import { DeliveryError, type Notice } from "../../notify/channel.ts";
import type { Clock } from "../../async/clock.ts";
import { safeMessage } from "../../engine/log.ts";
import type { DeliveryAccess } from "./delivery.ts";
import {
  afterCheck,
  afterFailure,
  afterSuccess,
  changeDueAt,
  type DeliveryState,
  notice,
  withChange,
  withEnd,
} from "./delivery-state.ts";
import type { Route } from "./routes.ts";

export interface Post {
  policy: Notice["policy"];
  clock: Clock;
  reach(signal: AbortSignal): DeliveryAccess;
  /** The ledger has changed between passes. After a delivery that is urgent: until it is stored, a restart repeats it. */
  changed(urgent: boolean): void;
  attempted(route: Route, notice: NoticeRecord, error?: DeliveryError, thrown?: unknown): void;
}

/** A deleted policy has no status to wait in, so its last notices get only this many attempts in a row. */
const LAST_ATTEMPTS = 6;

/**
 * Delivers one channel's notices for one policy, one at a time and in order. A notice leaves only once it is in the
 * stored status: so its key outlives a crash, and an operator that may no longer write sends no news.
 */
export class Outbox {
  route: Route;
  readonly #post: Post;
  #ledger: DeliveryState;
  /** The report of each pending notice, so that a retry says the same. A restart loses these. */
  #reports = new Map<string, ReportStatus>();
  #latest: ReportStatus | undefined;
  #lastDrifted: ReportStatus | undefined;
  #stored = new Set<string>();
  #state: "running" | "suspended" | "held" | "closing" = "running";
  #lastSuccess = -Infinity;
  #attempt: AbortController | undefined;
  #cancelTimer: (() => void) | undefined;

  constructor(route: Route, ledger: DeliveryState, post: Post) {
    this.route = route;
    this.#ledger = ledger;
    this.#post = post;
  }

  get status(): NotificationStatus {
    const { type, index, id } = this.route;
    return { ...this.#ledger, type, index, id };
  }

  get idle(): boolean {
    return !this.#ledger.episode && !this.#ledger.pending;
  }

  /** A report that is no news, but that the notices of an earlier run may need. */
  recall(report: ReportStatus): void {
    this.#latest = report;
    if (report.verdict === "Drifted") this.#lastDrifted = report;
  }

  see(report: ReportStatus): void {
    this.recall(report);
    this.#update(afterCheck(this.#ledger, report));
    if (this.idle) this.#lastDrifted = undefined;
  }

  /** A suspended policy still delivers what it owes, but vouches for nothing more. */
  suspend(suspended: boolean): void {
    this.#state = suspended ? "suspended" : "running";
  }

  retryNow(): void {
    this.#ledger = { ...this.#ledger, retryAt: undefined };
  }

  /** These notices are in the stored status. */
  release(keys: string[]): void {
    this.#stored = new Set(keys);
    this.#next();
  }

  /** Nothing more is sent, unless `close` follows. */
  hold(): void {
    this.#state = "held";
    this.#cancelTimer?.();
    this.#attempt?.abort();
  }

  /** The policy was deleted. */
  close(): void {
    this.#state = "closing";
    this.#update({
      ...withEnd(this.#ledger, "deleted", toRfc3339(this.#post.clock.now())),
      attempts: 0,
      retryAt: undefined,
    });
    this.#next();
  }

  #update(ledger: DeliveryState): void {
    this.#ledger = ledger;
    const entries = (ledger.pending ?? []).flatMap(({ key, event }) => {
      const report = this.#reports.get(key) ?? this.#reportFor(event);
      return report ? [[key, report] as const] : [];
    });
    this.#reports = new Map(entries);
  }

  #reportFor(event: NoticeRecord["event"]): ReportStatus | undefined {
    return event === "ended" ? this.#latest : (this.#lastDrifted ?? this.#latest);
  }

  #next(): void {
    this.#cancelTimer?.();
    if (this.#attempt || this.#state === "held") return;
    const { clock } = this.#post;
    const task = this.#task();
    if (!task) return;
    if (task.at > clock.now()) this.#cancelTimer = clock.after(task.at - clock.now(), () => this.#next());
    else task.run();
  }

  #task(): { at: number; run(): void } | undefined {
    const { pending: [first] = [], episode, retryAt } = this.#ledger;
    const { gapMs, refreshMs = Infinity } = this.route;
    const allowedAt = retryAt ? Date.parse(retryAt) : 0;
    if (first) {
      const free = this.#state === "closing" || this.#stored.has(first.key);
      return free ? { at: allowedAt, run: () => void this.#send(first) } : undefined;
    }
    if (!episode || this.#state !== "running") return undefined;
    const changeAt = changeDueAt(this.#ledger, gapMs);
    if (changeAt !== undefined) return { at: changeAt, run: () => this.#announceChange() };
    if (refreshMs === Infinity) return undefined;
    const refresh = () => void this.#send(notice("refresh", episode, toRfc3339(this.#post.clock.now())));
    return { at: Math.max(allowedAt, this.#lastSuccess + refreshMs), run: refresh };
  }

  #announceChange(): void {
    this.#update(withChange(this.#ledger, this.#post.clock.now()));
    this.#post.changed(false);
  }

  async #send(record: NoticeRecord): Promise<void> {
    const { policy, clock } = this.#post;
    const report = this.#reports.get(record.key) ?? this.#reportFor(record.event);
    if (!report) return;
    const before = this.#ledger;
    const { signal } = (this.#attempt = new AbortController());
    const remember = (memory: ChannelMemory) => {
      this.#ledger = { ...this.#ledger, memory: Object.keys(memory).length > 0 ? memory : undefined };
    };
    const delivery = { ...this.#post.reach(signal), memory: before.memory ?? {}, remember, now: () => clock.now() };
    try {
      await this.route.deliver({ ...record, policy, report }, delivery);
      this.#lastSuccess = clock.now();
      this.#update(afterSuccess(this.#ledger, record, clock.now()));
      this.#post.attempted(this.route, record);
    } catch (thrown) {
      if (!signal.aborted) this.#fail(record, thrown);
    }
    this.#attempt = undefined;
    if (this.#state !== "held" && !equal(before, this.#ledger)) this.#post.changed(this.#ledger.error === undefined);
    this.#next();
  }

  #fail(record: NoticeRecord, thrown: unknown): void {
    const error = thrown instanceof DeliveryError ? thrown : new DeliveryError(safeMessage(thrown));
    this.#ledger = afterFailure(this.#ledger, error, this.#post.clock.now(), this.route.refreshMs);
    this.#post.attempted(this.route, record, error, thrown === error ? undefined : thrown);
    if (this.#state === "closing" && (error.permanent || this.#ledger.attempts === LAST_ATTEMPTS)) this.#update({});
  }
}
