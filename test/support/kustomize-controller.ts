// The status writes of kustomize-controller 1.9 (`reconcile`, `checkHealth` and `finalizeStatus`), in its order.
// Each of its patches is two requests, the conditions first.

/** Every status that is stored from the start of a reconcile to its end, by the step that stores it. */
export function statusWrites(before: object, revision: string, generation: number) {
  let status = before;
  const set = (marks: Record<string, [string, string, string] | null>) => {
    const kept = (status.conditions ?? []).filter(({ type }) => !(type in marks));
    const common = { observedGeneration: generation, lastTransitionTime: "2026-01-01T00:00:00Z" };
    const marked = Object.entries(marks).flatMap(([type, mark]) =>
      mark ? { type, status: mark[0], reason: mark[1], message: mark[2], ...common } : [],
    );
    return write({ conditions: [...kept, ...marked] });
  };
  const write = (fields: object) => (status = { ...status, ...fields });
  const doing = (what: string) => `${what} for revision ${revision} with a timeout of 5m0s`;
  const progress = (what: string) => ({ Reconciling: ["True", "Progressing", doing(what)] });
  const history = (lastReconciledStatus: string) => {
    const time = { firstReconciled: "2026-01-01T00:00:00Z", lastReconciled: "2026-01-01T00:00:00Z" };
    const entry = { ...time, digest: revision, lastReconciledDuration: "1s", totalReconciliations: 1 };
    return [{ ...entry, lastReconciledStatus, metadata: { revision } }, ...(status.history ?? [])].slice(0, 5);
  };
  const checking = doing("Running health checks");
  const failed = (reason: string) => ["False", reason, "timeout waiting for: [Deployment/shop/web]"];
  return {
    beforeApply: () => [
      set({ Ready: ["Unknown", "Progressing", "Reconciliation in progress"], ...progress("Fetching manifests") }),
      set(progress("Building manifests")),
      write({ lastAttemptedRevision: revision }),
      set(progress("Detecting drift")),
    ],
    applyFails: () => [
      set({ Ready: failed("ReconciliationFailed") }),
      write({ history: history("ReconciliationFailed") }),
    ],
    checkHealth: () => [set({ ...progress("Running health checks"), Healthy: ["Unknown", "Progressing", checking] })],
    unhealthy: () => [
      set({
        Ready: failed("HealthCheckFailed"),
        Healthy: failed("HealthCheckFailed"),
        Reconciling: ["True", "ProgressingWithRetry", checking],
      }),
      write({ history: history("HealthCheckFailed") }),
    ],
    healthy: () => [
      set({ Healthy: ["True", "Succeeded", "Health check passed in 5s"] }),
      set({ Ready: ["True", "ReconciliationSucceeded", `Applied revision: ${revision}`], Reconciling: null }),
      write({
        lastAppliedRevision: revision,
        observedGeneration: generation,
        history: history("ReconciliationSucceeded"),
      }),
    ],
  };
}
