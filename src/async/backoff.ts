export interface Backoff {
  firstMs: number;
  maxMs: number;
}

/** The wait after this many failures in a row: `firstMs` after one, and double after each further one. */
export function backoffMs({ firstMs, maxMs }: Backoff, failures: number): number {
  return Math.min(firstMs * 2 ** (failures - 1), maxMs);
}
