import type { Address } from "../kube/resource.ts";
import type { Declaration } from "../sources/source.ts";
import { type Declared, locate, readDeclared } from "./declared.ts";
import { isTarget } from "../drift/target.ts";
import type { Kinds } from "./kinds.ts";
import type { ScannedCluster, ScanRequest } from "./request.ts";

/** Reads the sources, and starts reading the live objects that they declare as soon as they are parsed. */
export async function readAndPrefetch(
  { sources, namespace, policy }: ScanRequest,
  { observer }: ScannedCluster,
  kinds: Kinds,
  signal: AbortSignal,
): Promise<Declared> {
  // A list made before a source is read could lack a new object and report it missing. So wait for every source.
  const unread = new Set(sources);
  const addresses: Address[] = [];
  let done = false;
  const prefetch = async (declarations: readonly Declaration[]) => {
    for (const declaration of declarations) {
      const { object } = declaration;
      const located = locate(declaration, await kinds.lookup(object), declaration.namespace ?? namespace);
      const { id, lookup } = located;
      if (done) return;
      if (located.declaration.unobserved) continue;
      if (lookup.state !== "served" || policy.exclude?.some((target) => isTarget(target, id, object))) continue;
      void kinds.shape(id);
      addresses.push({ resource: lookup.resource, namespace: id.namespace, name: id.name });
    }
    if (unread.size === 0 && !done) observer.expect?.(addresses.splice(0), signal);
  };
  const prefetching = sources.map((source) => {
    if ("members" in source) return source;
    const parsed = (declarations: readonly Declaration[]) => {
      unread.delete(source);
      // It rejects only on abort, which the scan itself reports.
      prefetch(declarations).catch(() => {});
    };
    return { ...source, load: (loading: AbortSignal) => source.load(loading, parsed) };
  });
  try {
    return await readDeclared(prefetching, namespace, { kinds, observer }, signal);
  } finally {
    done = true;
  }
}
