import type { Logger } from "pino";
import type { KubeObject } from "../api/object.ts";
import { type Dependency, type PolicySpec, parsePolicySpec, policyStatusSchema } from "../api/policy.ts";
import { isRequested, requestOf } from "../api/requested-at.ts";
import { toRfc3339 } from "../api/time.ts";
import { ValidationError } from "../api/validate.ts";
import { equal } from "../json/value.ts";
import { failedWith } from "../kube/errors.ts";
import type { Clock } from "../async/clock.ts";
import type { Schedule } from "../runtime/cron.ts";
import type { Outcome } from "../runtime/queue.ts";
import { Checker } from "../engine/checker.ts";
import { type Checked, policyStatus, type Result } from "./conditions.ts";
import { type Dependencies, hasMoved, lastKnown, type Upstream } from "./dependencies.ts";
import { type Authority, Enforcer } from "./enforce/enforcer.ts";
import type { Follower, Pass } from "./follower.ts";
import { stackFrames, safeMessage } from "../engine/log.ts";
import type { Finding, ReportStatus } from "../api/report.ts";
import { fitReport } from "./budget.ts";
import type { Historian } from "./history/historian.ts";
import { intervalOf, watchModeOf } from "../engine/policy.ts";
import { storedReport, writeReport } from "./report.ts";
import { resumedCheck, timetableOf } from "./schedule.ts";
import { keyOf, type Store } from "../engine/store.ts";
import type { Engine } from "../engine/engine.ts";

/** Timers stand still while a machine sleeps, and a schedule goes by the wall clock. */
const LONGEST_WAIT_MS = 3_600_000;

interface Surroundings {
  policies: Store;
  reports: Store;
  cluster: Engine;
  historian: Historian;
  authority: Authority;
  dependencies: Dependencies;
  followers: readonly Follower[];
  clock: Clock;
  log: Logger;
  /** Asks for another pass over a policy, which need not be a check. */
  wake(key: string): void;
}

interface Known {
  uid: string | undefined;
  generation: KubeObject["metadata"]["generation"];
  spec: PolicySpec;
  timetable: Schedule;
  checker: Checker;
  /** Only under `mode: Enforce`. */
  enforcer?: Enforcer;
  /** The last check of this generation, unless something that it read has changed since it began. */
  standing?: Checked;
  /** The upstream revisions that the last check followed. */
  seen: Dependency[];
  /** Counts the calls for another check. */
  stirs: number;
  findings: readonly Finding[];
  last?: { report: ReportStatus; dueAt: number };
}

/** Brings a policy's report and status in line with the world as it is now. */
export class Reconciler {
  readonly #around: Surroundings;
  readonly #checkers = new Map<string, Known>();

  constructor(around: Surroundings) {
    this.#around = around;
  }

  async reconcile(key: string, signal: AbortSignal): Promise<Outcome> {
    const { policies, reports, dependencies, followers, clock, log } = this.#around;
    const policy = policies.get(key);
    if (!policy || policy.metadata.deletionTimestamp) {
      this.#forget(key);
      dependencies.notice(key, undefined);
      for (const follower of followers) follower.forget?.(key);
      return {};
    }
    const began = clock.now();
    try {
      const before = storedReport(reports, policy);
      const { result, checked } = await this.#examine(policy, signal);
      dependencies.notice(key, reports.get(key));
      const seconds = (clock.now() - began) / 1000;
      for (const follower of followers) follower.follow({ policy, result, checked, before, seconds });
      await this.#writeStatus(policy, result, signal);
      for (const follower of followers) follower.stored?.(policies.get(key) ?? policy);
      if (result.state === "invalid" || result.state === "suspended") return {};
      if (result.state === "checked") {
        const retry = !result.report.complete || result.upstream?.[0] === "Unknown";
        return { againInMs: Math.min(result.dueAt - clock.now(), LONGEST_WAIT_MS), retry };
      }
    } catch (error) {
      signal.throwIfAborted();
      // A write that lost a race is no fault: the next pass starts from what won.
      const level = failedWith(error, "conflict", "not-found") ? "debug" : "error";
      log[level](
        { policy: key, stack: stackFrames(error) },
        `the policy's status was not written: ${safeMessage(error)}`,
      );
    }
    return { againInMs: intervalOf(policy), retry: true };
  }

  /** Something that the policy's last check read has changed, so its next pass is a check. */
  recheck(key: string): void {
    const known = this.#checkers.get(key);
    if (known) {
      known.standing = undefined;
      known.stirs++;
    }
    this.#around.wake(key);
  }

  /** The policies whose last check looked up a kind of this API group. */
  keysUsing(group: string): string[] {
    return [...this.#checkers].flatMap(([key, { checker }]) => (checker.uses(group) ? [key] : []));
  }

  async #examine(policy: KubeObject, signal: AbortSignal): Promise<Pick<Pass, "result" | "checked">> {
    const { reports, dependencies, clock, log } = this.#around;
    const key = keyOf(policy);
    let checked = false;
    try {
      const spec = this.#specOf(policy, this.#checkers.get(key));
      if (spec.suspend) {
        this.#forget(key);
        return { result: { state: "suspended" }, checked };
      }
      const known = this.#workersOf(policy, spec);
      const upstream = await dependencies.resolve(policy, signal);
      const { standing } = known;
      const called = isRequested(policy) || hasMoved(known.seen, upstream);
      if (standing?.report.complete && clock.now() < standing.dueAt && !called) {
        await writeReport(reports, policy, standing.report, signal);
        return { result: { ...standing, upstream: upstream.state }, checked };
      }
      checked = true;
      return { result: await this.#check(policy, known, { upstream, called }, signal), checked };
    } catch (error) {
      if (error instanceof ValidationError) {
        this.#forget(key);
        return { result: { state: "invalid", message: error.message }, checked };
      }
      if (signal.aborted || failedWith(error, "conflict") || lostReport(error)) throw error;
      const message = `no report was written: ${safeMessage(error)}`;
      log.error({ policy: key, stack: stackFrames(error) }, message);
      return { result: { state: "failed", message }, checked };
    }
  }

  async #check(
    policy: KubeObject,
    known: Known,
    { upstream, called }: { upstream: Upstream; called: boolean },
    signal: AbortSignal,
  ): Promise<Checked> {
    const { reports, clock } = this.#around;
    const { spec, timetable, checker, enforcer, stirs } = known;
    const began = clock.now();
    known.standing = undefined;
    const options = {
      now: new Date(began),
      fresh: isRequested(policy),
      watch: watchModeOf(spec),
      previous: known.findings,
    };
    const scanned = await this.#around.historian.review(policy, await checker.check(policy, spec, options, signal));
    known.findings = scanned.report.findings;
    const expiry = options.watch === "nothing" ? undefined : scanned.validUntil;
    const nextAt = Math.min(timetable(began), expiry?.getTime() ?? Infinity);
    const policyGeneration = policy.metadata.generation;
    const fitted = fitReport({ ...scanned.report, nextCheckAt: toRfc3339(nextAt), policyGeneration });
    const { last } = known;
    const same =
      last && equal(last.report, { ...fitted, checkedAt: last.report.checkedAt, nextCheckAt: last.report.nextCheckAt });
    known.last = same && began < last.dueAt && !called ? last : { report: fitted, dueAt: nextAt };
    const check = { ...known.last, details: scanned.details };
    const enforced = await enforcer?.enforce(policy, spec, check, signal);
    const { report, dueAt } = enforced ?? check;
    await writeReport(reports, policy, report, signal);
    known.seen = lastKnown(known.seen, upstream);
    // A check that takes most of its interval rests for as long as it took.
    const rested = clock.now() + (clock.now() - began);
    const result: Checked = {
      state: "checked",
      spec,
      report,
      dueAt: Math.max(dueAt, rested),
      enforcing: enforced?.states,
      dependencies: known.seen,
      upstream: upstream.state,
    };
    if (known.stirs === stirs) known.standing = result;
    return result;
  }

  async #writeStatus(policy: KubeObject, result: Result, signal: AbortSignal): Promise<void> {
    const { policies, followers, clock, log } = this.#around;
    const key = keyOf(policy);
    const latest = policies.get(key);
    if (!latest || latest.metadata.uid !== policy.metadata.uid) return;
    const handled = {
      generation: policy.metadata.generation,
      requestedAt: requestOf(policy),
      at: toRfc3339(clock.now()),
    };
    const before = policyStatusSchema.safeParse(latest.status).data ?? {};
    const status = policyStatus(result, handled, before);
    for (const follower of followers) Object.assign(status, follower.status?.(latest, before));
    const facts = { policy: key, generation: handled.generation, verdict: status.verdict, summary: status.summary };
    if (equal(latest.status, status)) return log.debug(facts, "status unchanged");
    await policies.updateStatus(latest, status, signal);
    const ready = status.conditions?.find(({ type }) => type === "Ready");
    log[ready?.status === "True" || result.state === "suspended" ? "info" : "warn"](facts, ready?.message);
  }

  /** The very same object while the generation stands: comparisons are reused only under the same spec. */
  #specOf({ metadata, spec }: KubeObject, known: Known | undefined): PolicySpec {
    const stands = known && known.uid === metadata.uid && known.generation === metadata.generation;
    return stands ? known.spec : parsePolicySpec(spec);
  }

  #workersOf(policy: KubeObject, spec: PolicySpec): Known {
    const { cluster, reports, authority, clock } = this.#around;
    const key = keyOf(policy);
    const { uid, generation } = policy.metadata;
    if (this.#checkers.get(key)?.uid !== uid) this.#forget(key);
    const before = this.#checkers.get(key);
    if (before && before.generation === generation) return before;
    const timetable = timetableOf(policy, spec);
    const report = storedReport(reports, policy);
    const wake = () => this.recheck(key);
    const checker = before?.checker ?? new Checker(cluster, wake);
    const enforcer =
      spec.mode === "Enforce" ? (before?.enforcer ?? new Enforcer(authority, checker, report, wake)) : undefined;
    const present = { now: clock.now(), mayEnforce: authority.allowed };
    const standing = resumedCheck({ policy, spec, report }, timetable, present);
    const seen = standing?.dependencies ?? [];
    const known = {
      uid,
      generation,
      spec,
      timetable,
      checker,
      enforcer,
      standing,
      seen,
      stirs: 0,
      findings: before?.findings ?? report?.findings ?? [],
    };
    this.#checkers.set(key, known);
    return known;
  }

  #forget(key: string): void {
    this.#checkers.get(key)?.checker.dispose();
    this.#checkers.delete(key);
    this.#around.dependencies.forget(key);
  }
}

/** The report was deleted under the write. A 404 for a kind that is not served names no object. */
function lostReport(error: unknown): boolean {
  return failedWith(error, "not-found") && error.details?.name !== undefined;
}
