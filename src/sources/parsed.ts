import { SourceParser } from "./parser.ts";
import { type ParseCost, PolicyBudget, PolicyTooLarge } from "./policy-budget.ts";
import { SourceError } from "./source.ts";

interface CachedParse {
  revision: string | undefined;
  result: unknown;
  cost: ParseCost;
}

export interface ParseRequest {
  /** Names everything but the revision that the result depends on. One key always has one type of result. */
  key: string;
  /** Without one, the result is never reused. */
  revision: string | undefined;
  /** The work includes a download or a subprocess, so the same revision may succeed next time. */
  retryErrors?: boolean;
}

/**
 * The last parse of each of one policy's sources, so that an unchanged source gives the very same objects again.
 * A `SourceError` is kept too, since a policy with a broken source is checked again and again.
 */
export class ParsedSources {
  readonly #parses = new Map<string, CachedParse>();
  readonly #used = new Set<string>();
  #budget: PolicyBudget | undefined;

  /** The policy's, once a check has begun. */
  get namespace(): string | undefined {
    return this.#budget?.namespace;
  }

  /** From here on, the sources share a new budget. */
  beginCheck(namespace: string): void {
    this.#budget = new PolicyBudget(namespace);
    this.#used.clear();
  }

  /** Drops what the check did not use, which may be the plaintext of a Secret that the policy no longer names. */
  endCheck(): void {
    for (const key of this.#parses.keys()) if (!this.#used.has(key)) this.#parses.delete(key);
  }

  newParser(signal: AbortSignal): SourceParser {
    return new SourceParser(signal, this.#budget);
  }

  /** Undefined unless this revision is cached. Throws a cached error. */
  get<T>({ key, revision }: ParseRequest): T | undefined {
    const cached = this.#parses.get(key);
    if (!cached || revision === undefined || cached.revision !== revision) return undefined;
    this.#used.add(key);
    this.#budget?.spend(cached.cost);
    if (cached.result instanceof SourceError) throw cached.result;
    return cached.result as T;
  }

  async reuse<T>(request: ParseRequest, signal: AbortSignal, parse: (parser: SourceParser) => Promise<T>): Promise<T> {
    const cached = this.get<T>(request);
    if (cached !== undefined) return cached;
    const { key, revision, retryErrors } = request;
    const parser = this.newParser(signal);
    const keep = (result: unknown) => {
      this.#parses.set(key, { revision, result, cost: parser.cost });
      this.#used.add(key);
    };
    try {
      const result = await parse(parser);
      keep(result);
      return result;
    } catch (error) {
      if (error instanceof SourceError && !(error instanceof PolicyTooLarge) && !retryErrors) keep(error);
      throw error;
    }
  }
}
