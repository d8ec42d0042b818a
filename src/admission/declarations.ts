import type { Logger } from "pino";
import type { KubeObject } from "../api/object.ts";
import { type PolicySpec, parsePolicySpec } from "../api/policy.ts";
import { requestOf } from "../api/requested-at.ts";
import { ValidationError } from "../api/validate.ts";
import { Checker } from "../engine/checker.ts";
import { intervalOf } from "../engine/policy.ts";
import type { Store } from "../engine/store.ts";
import type { Engine } from "../engine/engine.ts";
import type { Clock } from "../async/clock.ts";
import type { Outcome } from "../runtime/queue.ts";
import type { DeclarationIndex } from "./declaration-index.ts";

interface Surroundings {
  policies: Pick<Store, "get">;
  covers: DeclarationIndex;
  cluster: Engine;
  clock: Clock;
  log: Logger;
  wake(key: string): void;
}

interface Known {
  checker: Checker;
  version?: string;
  spec?: PolicySpec;
  /** The last request for a check that was followed here. The policy's status tells only of the operator. */
  handled?: string;
  /** What was last logged. */
  said?: string;
}

/** Keeps the covers in step with the policies, through the operator's own check. It writes nothing to the cluster. */
export class Declarations {
  readonly #around: Surroundings;
  readonly #known = new Map<string, Known>();

  constructor(around: Surroundings) {
    this.#around = around;
  }

  async refresh(key: string, signal: AbortSignal): Promise<Outcome> {
    const { policies, covers, cluster, clock, log } = this.#around;
    const policy = policies.get(key);
    const before = this.#known.get(key);
    const spec = policy && before?.version === versionOf(policy) ? before?.spec : this.#specOf(key, policy);
    if (!policy || !spec) return this.#forget(key);
    const known = before ?? { checker: new Checker(cluster, [], () => this.#around.wake(key)) };
    this.#known.set(key, Object.assign(known, { spec, version: versionOf(policy) }));

    const [now, againInMs] = [clock.now(), intervalOf(policy)];
    const asked = { ...policy, status: { lastHandledReconcileAt: known.handled } };
    const occasion = { now: new Date(now), nextAt: now + againInMs, called: false };
    const { report, details } = await known.checker.check(asked, spec, occasion, signal);
    known.handled = requestOf(policy);
    // The policy has changed meanwhile, and is in the queue again.
    if (versionOf(policies.get(key)) !== versionOf(policy)) return {};
    const { namespace = "", name, generation } = policy.metadata;
    const objects = covers.set({ namespace, name, spec, ...details() });
    const sources = report.sources.map(({ type, revision, error }) => ({ type, revision, error }));
    const facts = { policy: key, generation, objects, sources };
    if (known.said !== JSON.stringify(facts)) log[report.complete ? "info" : "warn"](facts, "reviewing writes");
    known.said = JSON.stringify(facts);
    return { againInMs, retry: !report.complete };
  }

  /** The policies whose last check looked up a kind of this API group. */
  keysUsing(group: string): string[] {
    return [...this.#known].flatMap(([key, { checker }]) => (checker.uses(group) ? [key] : []));
  }

  /** Undefined for a policy that has nothing to say of writes to this cluster. */
  #specOf(key: string, policy: KubeObject | undefined): PolicySpec | undefined {
    if (!policy || policy.metadata.deletionTimestamp) return undefined;
    try {
      const spec = parsePolicySpec(policy.spec);
      if (spec.suspend || spec.cluster?.kubeConfigSecretRef) return undefined;
      // Whenever the operator checks, a write is to be weighed against the sources as they are now.
      return { ...spec, watch: true, schedule: undefined, orphans: undefined };
    } catch (error) {
      if (!(error instanceof ValidationError)) throw error;
      this.#around.log.warn({ policy: key }, `the policy is passed over: ${error.message}`);
      return undefined;
    }
  }

  #forget(key: string): Outcome {
    this.#known.get(key)?.checker.release();
    this.#known.delete(key);
    this.#around.covers.delete(key);
    return {};
  }
}

/** Differs whenever what the policy says may differ. */
export function versionOf(policy: KubeObject | undefined): string {
  const { uid, generation } = policy?.metadata ?? {};
  return JSON.stringify([uid, generation, policy?.metadata.deletionTimestamp]);
}
