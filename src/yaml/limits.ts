import { errorAt, type Place, type SourceError } from "./place.ts";

// Chosen together, so that a source past any of them is refused within 512 MB of heap.
export const MAX_BYTES = 80 * 2 ** 20;
export const MAX_DEPTH = 200;
const MAX_VALUES = 5_000_000;
const MAX_COLLECTIONS = 1_600_000;
const MAX_ALIASED_VALUES = 1_000_000;

/** JavaScript keeps an object's integer keys in a table of their own, which weighs as much as this many mappings. */
export const INTEGER_KEY_WEIGHT = 3;

const SPLIT = "Split it into several sources";
const limits = {
  bytes: { most: MAX_BYTES, cause: `the source is larger than the limit of ${MAX_BYTES / 2 ** 20} MiB. ${SPLIT}` },
  values: {
    most: MAX_VALUES,
    cause: `the source has more than the limit of ${MAX_VALUES / 1e6} million values. ${SPLIT}`,
  },
  collections: {
    most: MAX_COLLECTIONS,
    cause: `the source has more than the limit of ${MAX_COLLECTIONS / 1e6} million mappings and lists. ${SPLIT}`,
  },
  aliasedValues: {
    most: MAX_ALIASED_VALUES,
    cause: `YAML aliases expand to more than the limit of ${MAX_ALIASED_VALUES / 1e6} million values`,
  },
  aliasedText: { most: MAX_BYTES, cause: `YAML aliases expand to more than the limit of ${MAX_BYTES / 2 ** 20} MiB` },
};

/** What one source has used of each limit, over all its files or keys. */
export type Budget = Record<keyof typeof limits, number>;

export function newBudget(): Budget {
  return { bytes: 0, values: 0, collections: 0, aliasedValues: 0, aliasedText: 0 };
}

export function spend(budget: Budget, limit: keyof Budget, amount: number, place: Place): void {
  budget[limit] += amount;
  if (budget[limit] > limits[limit].most) throw errorAt(place, limits[limit].cause);
}

export function tooDeep(place: Place): SourceError {
  return errorAt(place, `nested deeper than the limit of ${MAX_DEPTH} levels`);
}
