import type { Discovery } from "../kube/discovery/discovery.ts";
import { counted } from "../render/formatter.ts";
import type { Declaration, Source, SourceGroup } from "./source.ts";

/** A cluster-scoped object has no namespace. */
export type NamespaceFilter = (namespace: string | undefined) => boolean;

/** Leaves out what the source declares in other namespaces. `fallback` is that of an object that names none. */
export function within<S extends Source | SourceGroup>(
  keeps: NamespaceFilter,
  source: S,
  fallback: string,
  discovery: Discovery,
): S {
  if ("members" in source) {
    const members: SourceGroup["members"] = async (signal) =>
      (await source.members(signal)).map((member) => within(keeps, member, fallback, discovery));
    return { ...source, members };
  }
  const load: Source["load"] = async (signal) => {
    const content = await source.load(signal);
    const scoped = new Map<string, boolean>();
    const declarations: Declaration[] = [];
    for (const declaration of content.declarations) {
      const { apiVersion, kind, metadata } = declaration.object;
      const key = `${apiVersion} ${kind}`;
      if (!scoped.has(key)) {
        const lookup = await discovery.findKind(apiVersion, kind, signal);
        scoped.set(key, lookup.state !== "served" || lookup.resource.namespaced);
      }
      const namespace = scoped.get(key) ? metadata.namespace || declaration.namespace || fallback : undefined;
      if (keeps(namespace)) declarations.push(declaration);
    }
    const left = content.declarations.length - declarations.length;
    const note = left > 0 && `not compared: ${counted(left, "object")} in other namespaces or in none`;
    const message = [content.message, note].filter(Boolean).join("; ");
    return { ...content, declarations, namespaces: content.namespaces?.filter(keeps), message };
  };
  return { ...source, load };
}
