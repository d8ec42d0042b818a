import type { Histogram, Registry } from "prom-client";
import type { KubeObject } from "../api/object.ts";
import { policyStatusSchema } from "../api/policy.ts";
import type { ReportStatus } from "../api/report.ts";
import { requestOf } from "../api/requested-at.ts";
import { toRfc3339 } from "../api/time.ts";
import { onAbort } from "../async/abort.ts";
import { safeMessage, stackFrames } from "../engine/log.ts";
import { intervalOf } from "../engine/policy.ts";
import { equal } from "../json/value.ts";
import { failedWith } from "../kube/errors.ts";
import type { Outcome } from "../runtime/queue.ts";
import { policyStatus, type ReconcileResult } from "./conditions.ts";
import { recordDriftEvent } from "./drift-events.ts";
import { type PolicyMetrics, registerPolicyMetrics } from "./metrics.ts";
import { type OperatorDeps, PolicyState } from "./policy-state.ts";
import { storedReport } from "./report.ts";
import { ReportReconciler, requeueAfter } from "./report-reconciler.ts";

/** Brings a policy's report and status in line with the cluster as it is now. */
export class Reconciler {
  readonly #deps: OperatorDeps;
  readonly #states = new Map<string, PolicyState>();
  readonly #reports: ReportReconciler;
  readonly checkDuration: Histogram;

  /** `otherMetrics` are exported beside those of the DriftPolicies. */
  constructor(deps: OperatorDeps, registry: Registry, otherMetrics: () => PolicyMetrics[] = () => []) {
    this.#deps = deps;
    this.checkDuration = registerPolicyMetrics(registry, () => [
      ...Array.from(this.#states.values(), ({ metrics }) => metrics),
      ...otherMetrics(),
    ]);
    this.#reports = new ReportReconciler(deps, this.checkDuration);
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
      const result = await this.#reports.reconcile(state, policy, signal);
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

  /** Records the drift Event and queues notices, both from the settled report. */
  #announce(state: PolicyState, policy: KubeObject, result: ReconcileResult, stored: ReportStatus | undefined): void {
    const previous = state.settled?.report ?? stored;
    if (result.state !== "checked") return state.notifier?.update(policy, result, previous);
    const { report } = result.settled;
    state.settled = result.settled;
    state.episode = recordDriftEvent(this.#deps.events, policy, state.episode, report);
    state.notifier?.update(policy, { ...result, report }, previous);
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
