import { CLUSTER_POLICY_LABEL } from "../../api/names.ts";
import { selectorText } from "../../api/selector.ts";
import type { LabelSelector } from "../../api/target.ts";
import { AbortScope } from "../../async/abort.ts";
import { sleepUnlessAborted } from "../../async/sleep.ts";
import { safeMessage } from "../../engine/log.ts";
import { failedWith } from "../../kube/errors.ts";
import { reflect } from "../../kube/informer/reflector.ts";
import { INSTALL_CRDS } from "../../kube/own-kinds.ts";
import type { OperatorDeps } from "../policy-state.ts";

type WatchDeps = Pick<OperatorDeps, "transport" | "policies" | "reports" | "log" | "signal">;

/** As for the watches of DriftPolicies, unless the watch is refused. */
const LONGEST_DELAY_MS = 5000;

/**
 * The watches of ClusterDriftPolicies and their reports. Readiness does not depend on them: a cluster may lack the CRD,
 * and an older role the rights.
 */
export class ClusterWatches {
  readonly #deps: WatchDeps;
  readonly #labelSelector: string | undefined;
  readonly #onReports: () => void;
  #reports: "starting" | "listed" | { error: string } | undefined;
  #refused = false;
  #problem: string | undefined;
  /** The wait before the next attempt to watch the policies. */
  #pause: AbortController | undefined;

  /** `onReports` is called when `reports()` has another answer. */
  constructor(deps: WatchDeps, selector: LabelSelector | undefined, onReports: () => void) {
    this.#deps = deps;
    this.#labelSelector = selectorText(selector);
    this.#onReports = onReports;
  }

  /** Resolves after the signal aborts. */
  async run(): Promise<void> {
    const { transport, policies, log, signal } = this.#deps;
    const handler = {
      ...policies.eventHandler(undefined),
      watching: () => {
        if (this.#problem !== undefined) log.info("watching clusterdriftpolicies");
        [this.#problem, this.#refused] = [undefined, false];
      },
      lost: (error: Error, lasting: boolean) => this.#lost(error, lasting),
    };
    const selection = { resource: policies.resource, labelSelector: this.#labelSelector };
    await reflect(transport, selection, handler, signal, { wait: (ms) => this.#wait(ms) });
  }

  /** The CRD may have been installed. */
  retry(): void {
    this.#pause?.abort();
  }

  /** Whether the store has the reports. They are watched from the first call on. */
  reports(): "starting" | "listed" | { error: string } {
    if (this.#reports) return this.#reports;
    const { transport, reports, signal } = this.#deps;
    const set = (state: "listed" | { error: string }) => {
      if (this.#reports === "listed") return;
      this.#reports = state;
      this.#onReports();
    };
    const handler = {
      ...reports.eventHandler(undefined),
      watching: () => set("listed"),
      lost: (error: Error, lasting: boolean) =>
        lasting ? set({ error: `the DriftReports cannot be watched: ${safeMessage(error)}` }) : undefined,
    };
    const selection = { resource: reports.resource, labelSelector: CLUSTER_POLICY_LABEL };
    void reflect(transport, selection, handler, signal, { longestDelayMs: LONGEST_DELAY_MS });
    return (this.#reports = "starting");
  }

  async #wait(ms: number): Promise<void> {
    const scope = new AbortScope(this.#deps.signal);
    this.#pause = new AbortController();
    const delay = this.#refused ? ms : Math.min(ms, LONGEST_DELAY_MS);
    await sleepUnlessAborted(delay, AbortSignal.any([scope.signal, this.#pause.signal]));
    scope.end();
  }

  #lost(error: Error, lasting: boolean): void {
    this.#refused = failedWith(error, "forbidden", "not-found");
    if (!lasting) return;
    const cause = failedWith(error, "not-found")
      ? `their CRD is not installed; run: ${INSTALL_CRDS}`
      : safeMessage(error);
    const problem = `ClusterDriftPolicies are not watched: ${cause}`;
    // An installation that has never had any does not need them.
    if (problem !== this.#problem) this.#deps.log[this.#deps.policies.size > 0 ? "error" : "info"](problem);
    this.#problem = problem;
  }
}
