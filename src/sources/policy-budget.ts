import { SourceError } from "./source.ts";

const MILLION = 1e6;
const MIB = 2 ** 20;

const LIMITS = {
  bytes: { most: 160 * MIB, what: "160 MiB of text" },
  objects: { most: 100_000, what: "100,000 objects" },
  values: { most: 5 * MILLION, what: "5 million values" },
  aliasedValues: { most: MILLION, what: "1 million values from YAML aliases" },
  aliasedText: { most: 80 * MIB, what: "80 MiB of text from YAML aliases" },
};

/** How much was parsed, by each measure that a policy is limited in. */
export type ParseCost = Record<keyof typeof LIMITS, number>;

export const MEASURES = Object.keys(LIMITS) as (keyof ParseCost)[];

export function noCost(): ParseCost {
  return { bytes: 0, objects: 0, values: 0, aliasedValues: 0, aliasedText: 0 };
}

/** Fails every source of the policy, since which of them passes the limit depends on timing. */
export class PolicyTooLarge extends SourceError {}

/** What the sources of one policy have used in one check, whether they were parsed or came from the cache. */
export class PolicyBudget {
  /** The policy's. Subprocesses are shared out by namespace. */
  readonly namespace: string;
  readonly #used = noCost();

  constructor(namespace: string) {
    this.namespace = namespace;
  }

  spend(cost: ParseCost): void {
    for (const measure of MEASURES) this.#used[measure] += cost[measure];
    this.throwIfExceeded();
  }

  throwIfExceeded(): void {
    const exceeded = MEASURES.find((measure) => this.#used[measure] > LIMITS[measure].most);
    if (!exceeded) return;
    throw new PolicyTooLarge(
      `the policy's sources together have more than the limit of ${LIMITS[exceeded].what}. Split it into several policies`,
    );
  }
}
