// A ClusterDriftPolicy's report names a source so that the namespace of its record can be read back, also after a restart.
import type { SourceStatus } from "./report.ts";

export type SourceId = Pick<SourceStatus, "type" | "name">;

/** The types of source that read a record in some namespace. All others are the home namespace's. */
const RECORD_TYPES = ["helmRelease", "flux", "argocd", "lastApplied", "discover"];

export function hasRecord({ type }: SourceId): boolean {
  return RECORD_TYPES.includes(type);
}

/** `NAMESPACE/NAME`, after the kind of a Flux object: its name in the report of another namespace. */
export function qualifiedName({ type, name }: SourceId, namespace: string): string {
  const parts = name.split("/");
  return [type === "flux" && parts[0], namespace, parts.at(-1)].filter(Boolean).join("/");
}

/** The namespace whose loader has a source that the report in `report` lists. */
export function recordNamespaceOf(source: SourceId, report: string, home: string): string {
  if (!hasRecord(source)) return home;
  const parts = source.name.split("/").slice(source.type === "flux" ? 1 : 0);
  return parts.at(-2) ?? report;
}

export function sourceKey({ type, name }: SourceId): string {
  return `${type} ${name}`;
}
