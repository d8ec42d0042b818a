import type { Histogram, Registry } from "prom-client";
import type { KubeObject } from "../api/object.ts";
import { policyStatusSchema } from "../api/policy.ts";
import type { ReportStatus } from "../api/report.ts";
import { isRequested, requestOf } from "../api/requested-at.ts";
import { toRfc3339 } from "../api/time.ts";
import { ValidationError } from "../api/validate.ts";
import { onAbort } from "../async/abort.ts";
import { TimeSlice } from "../async/time-slice.ts";
import { type Announced, settle, settleMsOf } from "../drift/settle.ts";
import { safeMessage, stackFrames } from "../engine/log.ts";
import { intervalOf, watchModeOf } from "../engine/policy.ts";
import { equal } from "../json/value.ts";
import { failedWith } from "../kube/errors.ts";
import type { Outcome } from "../runtime/queue.ts";
import { fitReport } from "./budget.ts";
import { type Checked, policyStatus, type ReconcileResult } from "./conditions.ts";
import { hasNewRevision, latestRevisions } from "./dependencies.ts";
import { recordDriftEvent } from "./drift-events.ts";
import { registerPolicyMetrics } from "./metrics.ts";
import { type ActivePolicy, type OperatorDeps, PolicyState } from "./policy-state.ts";
import { storedReport, writeReport } from "./report.ts";

/** Timers stand still while a machine sleeps, and a schedule goes by the wall clock. */
const LONGEST_WAIT_MS = 3_600_000;

/** Brings a policy's report and status in line with the cluster as it is now. */
export class Reconciler {
  readonly #deps: OperatorDeps;
  readonly #states = new Map<string, PolicyState>();
  readonly #checkDuration: Histogram;

  constructor(deps: OperatorDeps, registry: Registry) {
    this.#deps = deps;
    this.#checkDuration = registerPolicyMetrics(registry, () =>
      Array.from(this.#states.values(), ({ metrics }) => metrics),
    );
    onAbort(deps.signal, () => this.#states.forEach((state) => state.dispose()));
  }

  async reconcile(key: string, signal: AbortSignal): Promise<Outcome> {
    const { policies, reports, dependents, clock, log } = this.#deps;
    const policy = policies.get(key);
    const state = this.#stateFor(key, policy);
    if (!policy || !state) {
      dependents.reportChanged(key, undefined);
      return {};
    }
    try {
      const previousReport = storedReport(reports, policy);
      const result = await this.#reconcileReport(state, policy, signal).catch((error: unknown) =>
        this.#failure(state, error, signal),
      );
      dependents.reportChanged(key, reports.get(key));
      this.#announce(state, policy, result, previousReport);
      const drifted =
        state.episode !== undefined || (result.state === "checked" && result.report.verdict === "Drifted");
      state.metrics.update(result, previousReport, drifted);
      await this.#writeStatus(state, policy, result, signal);
      // A notice is sent only once it is in the stored status.
      state.notifier?.sendStored(policies.get(key) ?? policy);
      return requeueAfter(result, policy, clock.now());
    } catch (error) {
      signal.throwIfAborted();
      // A write that lost a race is expected: the next reconcile starts from the newer object.
      const level = failedWith(error, "conflict", "not-found") ? "debug" : "error";
      const message = `the policy's status was not written: ${safeMessage(error)}`;
      log[level]({ policy: key, stack: stackFrames(error) }, message);
      return { againInMs: intervalOf(policy), retry: true };
    }
  }

  enqueueAll(): void {
    for (const key of this.#states.keys()) this.#deps.enqueue(key);
  }

  /** A CRD of this API group has changed. */
  invalidateGroup(group: string): void {
    for (const state of this.#states.values()) if (state.uses(group)) state.invalidate();
  }

  /** Checks the policy unless its last result is still good, and stores the report. */
  async #reconcileReport(state: PolicyState, policy: KubeObject, signal: AbortSignal): Promise<ReconcileResult> {
    const { heartbeat, clock } = this.#deps;
    const active = state.applySpec(policy);
    if (!active) return { state: "suspended" };
    const upstream = await active.dependencies?.resolve(policy, signal);
    const dependenciesValid = upstream?.condition;

    const last = active.lastResult;
    const isDue = !last || clock.now() >= last.dueAt || isRequested(policy) || hasNewRevision(last, upstream);
    if (!isDue && state.dirtyCount === 0 && last.report.complete) {
      if (!equal(last.report.heartbeat, heartbeat.ref)) last.report = { ...last.report, heartbeat: heartbeat.ref };
      // Restores a report that someone has edited or deleted.
      await this.#storeReport(active, policy, last.report, signal);
      return { ...last, dependenciesValid };
    }

    // The state stays dirty if this check fails, or is invalidated while it runs.
    const covered = ++state.dirtyCount;
    const began = clock.now();
    try {
      const checked = await this.#check(active, policy, state.announced(), signal);
      // A check that was not due and found nothing new keeps the old times, and so costs no write.
      const { report, settled, dueAt } = !isDue && equalIgnoringTimes(last.report, checked.report) ? last : checked;
      await this.#storeReport(active, policy, report, signal);
      active.history.flush(report, active.spec.history, isRequested(policy));
      active.lastResult = { ...checked, report, settled, dueAt, dependencies: latestRevisions(last, upstream) };
      state.dirtyCount -= covered;
      return { ...active.lastResult, dependenciesValid };
    } finally {
      this.#checkDuration.observe((clock.now() - began) / 1000);
    }
  }

  /** Records the drift Event and queues notices, both from the settled report. */
  #announce(state: PolicyState, policy: KubeObject, result: ReconcileResult, stored: ReportStatus | undefined): void {
    const previous = state.settled?.report ?? stored;
    if (result.state !== "checked") return state.notifier?.update(policy, result, previous);
    const { report } = result.settled;
    state.settled = result.settled;
    state.episode = recordDriftEvent(this.#deps.events, policy, state.episode, report);
    state.notifier?.update(policy, { ...result, report }, previous);
  }

  #storeReport({ history }: ActivePolicy, policy: KubeObject, report: ReportStatus, signal: AbortSignal) {
    const { reports } = this.#deps;
    history.noteStoredReport(storedReport(reports, policy));
    return writeReport(reports, policy, report, signal);
  }

  /** Compares, sets aside what has not settled, adds the changes since the last snapshot, corrects drift, and cuts the report to size. */
  async #check(active: ActivePolicy, policy: KubeObject, announced: Announced, signal: AbortSignal): Promise<Checked> {
    const { clock } = this.#deps;
    const { spec, generation, schedule, checker, history, enforcer } = active;
    const began = clock.now();
    const [fresh, watch] = [isRequested(policy), watchModeOf(spec)];
    const options = { now: new Date(began), fresh, watch, previous: active.findings };
    const scanned = await checker.check(policy, spec, options, signal);
    const seen = scanned.observedState();
    const found = await history.addAges(scanned.report, seen, fresh);
    active.findings = found.findings;
    const settled = settle(found, settleMsOf(spec), announced);
    const changes = history.changesOf(settled, seen);
    const slice = new TimeSlice();
    if (slice.isOver) await slice.yield(signal);
    const enforced = await enforcer?.enforce(policy, spec, { ...scanned, report: found }, signal);

    const baselineExpiry = watch === "nothing" ? undefined : scanned.validUntil?.getTime();
    const nextCheckAt = Math.min(schedule(began), baselineExpiry ?? Infinity);
    const added = {
      ...changes,
      nextCheckAt: toRfc3339(nextCheckAt),
      policyGeneration: generation,
      heartbeat: this.#deps.heartbeat.ref,
      ...(enforced && { enforcement: enforced.enforcement }),
    };
    const report = fitReport({ ...found, ...added });
    const settledReport = settled.report === found ? report : fitReport({ ...settled.report, ...added });
    // After a slow check, the policy waits for at least as long as it took.
    const earliest = clock.now() + (clock.now() - began);
    const dueAt = Math.max(Math.min(nextCheckAt, settled.nextAt, enforced?.retryAt ?? Infinity), earliest);
    return {
      state: "checked",
      spec,
      report,
      settled: { report: settledReport, announced: settled.announced },
      dueAt,
      enforcing: enforced?.conditions,
    };
  }

  /** The result to put in the status. An abort or a lost race is thrown on, since it says nothing of the policy. */
  #failure(state: PolicyState, error: unknown, signal: AbortSignal): ReconcileResult {
    if (error instanceof ValidationError) {
      state.deactivate();
      return { state: "invalid", message: error.message };
    }
    // A 404 that names no object means that the kind is not served.
    const reportDeleted = failedWith(error, "not-found") && error.details?.name !== undefined;
    if (signal.aborted || reportDeleted || failedWith(error, "conflict")) throw error;
    const message = `no report was written: ${safeMessage(error)}`;
    this.#deps.log.error({ policy: state.key, stack: stackFrames(error) }, message);
    return { state: "failed", message };
  }

  async #writeStatus(state: PolicyState, policy: KubeObject, result: ReconcileResult, signal: AbortSignal) {
    const { policies, clock, log } = this.#deps;
    const latest = policies.get(state.key);
    if (!latest || !state.belongsTo(latest)) return;
    const { generation } = policy.metadata;
    const handled = { generation, requestedAt: requestOf(policy), at: toRfc3339(clock.now()) };
    const before = policyStatusSchema.safeParse(latest.status).data ?? {};
    const notifications = state.notifier?.status(before.notifications);
    const status = { ...policyStatus(result, handled, before), drift: state.episode, notifications };
    const fields = { policy: state.key, generation, verdict: status.verdict, summary: status.summary };
    if (equal(latest.status, status)) return log.debug(fields, "status unchanged");
    await policies.updateStatus(latest, status, signal);
    const ready = status.conditions?.find(({ type }) => type === "Ready");
    log[ready?.status === "True" || result.state === "suspended" ? "info" : "warn"](fields, ready?.message);
  }

  /** Disposes of the state of a policy that is gone or was recreated. Undefined if there is nothing to reconcile. */
  #stateFor(key: string, policy: KubeObject | undefined): PolicyState | undefined {
    const exists = policy !== undefined && !policy.metadata.deletionTimestamp && !this.#deps.signal.aborted;
    const existing = this.#states.get(key);
    if (exists && existing?.belongsTo(policy)) return existing;
    existing?.dispose();
    this.#states.delete(key);
    if (exists) this.#states.set(key, new PolicyState(this.#deps, policy));
    return this.#states.get(key);
  }
}

function requeueAfter(result: ReconcileResult, policy: KubeObject, now: number): Outcome {
  if (result.state === "failed") return { againInMs: intervalOf(policy), retry: true };
  if (result.state !== "checked") return {};
  const retry = !result.report.complete || result.dependenciesValid?.[0] === "Unknown";
  return { againInMs: Math.min(result.dueAt - now, LONGEST_WAIT_MS), retry };
}

function equalIgnoringTimes(a: ReportStatus, b: ReportStatus): boolean {
  return equal(a, { ...b, checkedAt: a.checkedAt, nextCheckAt: a.nextCheckAt });
}
