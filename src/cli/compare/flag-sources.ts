import { fileSource, stdinSource } from "../../sources/files.ts";
import type { SourceScope } from "../../sources/scope.ts";
import type { Source, SourceGroup } from "../../sources/source.ts";
import type { GlobalFlags } from "../flags/global.ts";
import type { SourceFlags } from "../flags/source.ts";

export type ObjectFilter = Pick<SourceFlags, "selector" | "kinds">;

/** The sources that the flags name. The code of each is loaded only when it is named. */
export async function flagSources(
  flags: GlobalFlags & SourceFlags,
  filter: ObjectFilter,
  scope: SourceScope,
): Promise<(Source | SourceGroup)[]> {
  const { filename = [], recursive, kustomize = [], helm = [], flux = [] } = flags;
  const sources: (Source | SourceGroup)[] = filename.map((path) =>
    path === "-" ? stdinSource(process.stdin) : fileSource(path, { recursive }),
  );
  const namespace = flags.allNamespaces ? undefined : scope.namespace;
  for (const directory of kustomize) {
    sources.push((await import("../../sources/kustomize/source.ts")).kustomizeSource(directory));
  }
  for (const name of helm) {
    sources.push((await import("../../sources/helm/source.ts")).helmSource({ name, namespace }, scope));
  }
  for (const spec of flux) {
    sources.push((await import("../../sources/flux/source.ts")).fluxSource(spec, scope, flags));
  }
  if (flags.discover) {
    sources.push((await import("../../sources/discover/source.ts")).discoverSource({ namespace }, scope));
  }
  if (flags.lastApplied) {
    sources.push((await import("../../sources/last-applied.ts")).lastAppliedSource({ namespace, ...filter }, scope));
  }
  return sources;
}
