import { runInSlices } from "../async/time-slice.ts";
import type { Document } from "../yaml/document.ts";
import { type Budget, newBudget, spend } from "../yaml/limits.ts";
import { documentsOf } from "../yaml/read.ts";
import type { Steps } from "../json/steps.ts";
import { declarationsOf } from "./manifest/objects.ts";
import { MEASURES, noCost, type ParseCost, type PolicyBudget } from "./policy-budget.ts";
import type { Declaration } from "./source.ts";

type Content = Uint8Array | string;

/**
 * Parses for one load of one source, and lets other work run between documents. With a `policy`, which only the
 * operator and admission give, each document is limited too, and all of it counts against that budget.
 */
export class SourceParser {
  readonly signal: AbortSignal;
  readonly policy: PolicyBudget | undefined;
  /** So far. */
  readonly cost = noCost();
  readonly #budget: Budget;

  constructor(signal: AbortSignal, policy?: PolicyBudget) {
    this.signal = signal;
    this.policy = policy;
    this.#budget = this.newBudget();
  }

  /** For text that is limited apart from the source's manifests. */
  newBudget(): Budget {
    return newBudget({ limitDocuments: this.policy !== undefined });
  }

  /** As `readManifests`. The objects are appended to `into` as they are parsed. */
  async manifests(content: Content, origin: string, budget = this.#budget, into: Declaration[] = []) {
    await this.eachDocument(content, origin, budget, (document) => {
      for (const declaration of this.declarationsOf(document)) into.push(declaration);
    });
    return into;
  }

  declarationsOf(document: Document): Declaration[] {
    const declarations = declarationsOf(document);
    this.#spend({ ...noCost(), objects: declarations.length });
    return declarations;
  }

  eachDocument(content: Content, origin: string, budget: Budget, take: (document: Document) => void): Promise<void> {
    return runInSlices(this.#steps(content, origin, budget, take), this.signal);
  }

  /** Counts what `work` takes from `budget` against the policy, also when it fails. */
  metered<T>(budget: Budget, work: () => T): T {
    if (!this.policy) return work();
    this.policy.throwIfExceeded();
    const before = { ...budget };
    try {
      return work();
    } finally {
      const cost = noCost();
      for (const measure of MEASURES) if (measure !== "objects") cost[measure] = budget[measure] - before[measure];
      this.#spend(cost);
    }
  }

  *#steps(content: Content, origin: string, budget: Budget, take: (document: Document) => void): Steps<void> {
    this.metered(budget, () => spend(budget, "bytes", Buffer.byteLength(content), { origin }));
    const documents = documentsOf(content, origin, budget);
    for (;;) {
      yield;
      const next = this.metered(budget, () => documents.next());
      if (next.done) return;
      take(next.value);
    }
  }

  #spend(cost: ParseCost): void {
    if (!this.policy) return;
    for (const measure of MEASURES) this.cost[measure] += cost[measure];
    this.policy.spend(cost);
  }
}
