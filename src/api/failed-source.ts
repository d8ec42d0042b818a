import type { SourceStatus } from "./report.ts";

/** What a failed source declares is unknown, so the report is incomplete and no write may be based on it. */
export function hasFailedSource(sources: readonly SourceStatus[]): boolean {
  return sources.some(({ error }) => error !== undefined);
}
