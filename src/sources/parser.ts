import { runInSlices } from "../async/time-slice.ts";
import type { Document } from "../yaml/document.ts";
import { type Budget, newBudget, spend } from "../yaml/limits.ts";
import { documentSteps } from "../yaml/read.ts";
import type { Steps } from "../json/steps.ts";
import { declarationsOf } from "./manifest/objects.ts";
import { MEASURES, noCost, type ParseCost, type PolicyBudget } from "./policy-budget.ts";
import type { Declaration } from "./source.ts";

type Content = Uint8Array | string;
/** Returns its steps, if it has long work to do. */
type DocumentHandler = (document: Document) => Steps<void> | undefined;

/**
 * Parses for one load of one source, and lets other work run between documents and between the items of a List. With a `policy`, which only the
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
    await this.eachDocument(content, origin, budget, (document) => this.declare(document, into));
    return into;
  }

  /** Appends the objects of a document to `into`. */
  *declare(document: Document, into: Declaration[]): Steps<void> {
    for (const declaration of declarationsOf(document)) {
      this.#spend({ ...noCost(), objects: 1 });
      into.push(declaration);
      yield;
    }
  }

  eachDocument(content: Content, origin: string, budget: Budget, take: DocumentHandler): Promise<void> {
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

  *#steps(content: Content, origin: string, budget: Budget, take: DocumentHandler): Steps<void> {
    this.metered(budget, () => spend(budget, "bytes", Buffer.byteLength(content), { origin }));
    const documents = documentSteps(content, origin, budget);
    for (;;) {
      yield;
      const next = this.metered(budget, () => documents.next());
      if (next.done) return;
      if (next.value) yield* take(next.value) ?? [];
    }
  }

  #spend(cost: ParseCost): void {
    if (!this.policy) return;
    for (const measure of MEASURES) this.cost[measure] += cost[measure];
    this.policy.spend(cost);
  }
}
