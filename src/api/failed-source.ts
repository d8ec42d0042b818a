import type { SourceStatus } from "./report.ts";

/** What a failed source declares is unknown, so the report is incomplete. */
export function hasFailedSource(sources: readonly SourceStatus[]): boolean {
  return sources.some(({ error }) => error !== undefined);
}

/** A failure of a source that somebody named is an error. That of one that `discover` found costs only its own objects. */
export function hasFailedNamedSource(sources: readonly SourceStatus[]): boolean {
  return sources.some(({ error, discovered }) => error !== undefined && !discovered);
}
