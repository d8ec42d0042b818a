// What a Flux Kustomization's status says was applied. kustomize-controller applies, prunes, waits for health, and
// only if that passes sets lastAppliedRevision and observedGeneration. A health check may be waiting for our verdict.
import { dig, type Json, listAt, textAt } from "../json/value.ts";
import { conditionOf } from "./object.ts";

export type FluxApply = {
  revision?: string;
  /** Of the Kustomization's spec. Below 1 where the status gives none. */
  generation: number;
};

/** The only sign, while the checks run, of which revision they are for. */
const CHECKING_HEALTH = /^Running health checks for revision (\S+) /;
/** The outcomes of a reconcile that has applied every object. */
const AFTER_APPLY = ["ReconciliationSucceeded", "HealthCheckFailed", "PruneFailed"];

/** The latest apply that Flux completed, whether or not its objects became healthy. */
export function lastFluxApply(kustomization: Json): FluxApply {
  const status = dig(kustomization, "status");
  const [ready, healthy, reconciling] = ["Ready", "Healthy", "Reconciling"].map((type) =>
    conditionOf(kustomization, type),
  );
  const checkedIn = (condition?: Json) => CHECKING_HEALTH.exec(textAt(condition, "message") ?? "")?.[1];
  const isAfterApply = (outcome = "") => AFTER_APPLY.includes(outcome);
  const retried = listAt(status, "history").find((entry) => isAfterApply(textAt(entry, "lastReconciledStatus")));
  // Freshest first. The history, new in Flux 2.7, outlasts the conditions, which each retry resets.
  const signs: [revision: string | undefined, condition: Json | undefined][] = [
    [isAfterApply(textAt(ready, "reason")) ? textAt(status, "lastAttemptedRevision") : undefined, ready],
    [checkedIn(reconciling), reconciling],
    [checkedIn(healthy), healthy],
    [textAt(retried, "metadata", "revision"), healthy],
  ];
  const [revision = textAt(status, "lastAppliedRevision"), condition] = signs.find(([each]) => each) ?? [];
  const generations = [status, condition].map((each) => Number(dig(each, "observedGeneration") ?? 0));
  return { revision, generation: Math.max(...generations) };
}
