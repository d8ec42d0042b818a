import { isDeepStrictEqual } from "node:util";
import type { Steps } from "../json/steps.ts";
import type { KubeObject } from "../api/object.ts";
import { type Exceptions, nextExpiry } from "../drift/exceptions.ts";
import type { ObjectFindings } from "../drift/findings.ts";
import type { Autoscaler } from "../drift/known-writers/autoscaler.ts";
import type { StructShape } from "../schema/shape.ts";
import type { Declaration } from "../sources/source.ts";

interface CachedComparison {
  declaration: Declaration;
  shape: StructShape | undefined;
  result: ObjectFindings;
  /** The second comparison of an object whose replicas differ, which also knew its autoscalers. */
  scaled?: { autoscalers: readonly Autoscaler[]; result: ObjectFindings };
}

/** The parts of a declaration that a comparison reads. */
const INPUTS = ["object", "substitution", "decryption", "createOnly", "holds"] as const;

/**
 * One policy's latest comparisons. Inputs are matched by reference: informers and sources return the same object until
 * it changes, so a check compares only what changed.
 */
export class ComparisonCache {
  #comparisons = new WeakMap<KubeObject, CachedComparison>();
  /** Those of the check before, while a check runs. */
  #previous = new WeakMap<KubeObject, CachedComparison>();
  #policy?: Exceptions;
  #expiry?: number;

  /** Clears the cache if the policy has changed, or a baseline entry has expired since the last call. */
  keepFor(policy: Exceptions, now: Date): void {
    const expiry = nextExpiry(policy, now)?.getTime();
    this.#previous = policy === this.#policy && expiry === this.#expiry ? this.#comparisons : new WeakMap();
    this.#comparisons = new WeakMap();
    this.#policy = policy;
    this.#expiry = expiry;
  }

  /** A live object can stay in the informer long after its declaration, perhaps a Secret's, has left the source. */
  dropUnused(): void {
    this.#previous = new WeakMap();
  }

  *recall(
    live: KubeObject,
    declaration: Declaration,
    shape: StructShape | undefined,
    compare: () => Steps<ObjectFindings>,
    autoscalers?: readonly Autoscaler[],
  ): Steps<ObjectFindings> {
    const last = this.#comparisons.get(live) ?? this.#previous.get(live);
    if (last && last.shape === shape && INPUTS.every((key) => last.declaration[key] === declaration[key])) {
      this.#comparisons.set(live, last);
      if (!autoscalers) return last.result;
      if (!last.scaled || !isDeepStrictEqual(last.scaled.autoscalers, autoscalers)) {
        last.scaled = { autoscalers, result: yield* compare() };
      }
      return last.scaled.result;
    }
    const result = yield* compare();
    if (!autoscalers) this.#comparisons.set(live, { declaration, shape, result });
    return result;
  }
}
