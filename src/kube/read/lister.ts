import type { KubeObject } from "../../api/object.ts";
import { toUnobserved } from "../errors.ts";
import { listPages, type Selection } from "../objects.ts";
import type { Unobserved } from "./observation.ts";
import { trimMetadata } from "./trim.ts";
import type { Resource } from "../resource.ts";
import type { Transport } from "../transport.ts";

export interface ListQuery extends Pick<Selection, "resource" | "namespace" | "labelSelector"> {
  /** The reader needs each object's last-applied annotation. */
  lastApplied?: boolean;
  /** The objects that the reader is about to observe. A lister that can pass them on lists whole objects. */
  keep?: (object: KubeObject) => boolean;
}

/** A list is complete or it is `unobserved`. Each object has only its apiVersion, kind and what `trimMetadata` keeps. */
export type Listed = { state: "listed"; objects: readonly KubeObject[] } | Unobserved;

/** Says which objects exist; an `Observer` says what is in them. */
export interface Lister {
  /** Rejects only on abort. Nobody may change a listed object. */
  list(query: ListQuery, signal: AbortSignal): Promise<Listed>;
}

export function directLister(transport: Transport, onKept?: (resource: Resource, object: KubeObject) => void): Lister {
  return {
    async list(query, signal) {
      const objects: KubeObject[] = [];
      const keep = onKept && query.keep;
      const trim = (object: KubeObject) => {
        if (keep?.(object)) onKept?.(query.resource, object);
        const { apiVersion, kind, metadata } = object;
        return trimMetadata({ apiVersion, kind, metadata }, query.lastApplied ?? false);
      };
      try {
        for await (const { items } of listPages(transport, { ...query, metadataOnly: !keep, trim }, signal)) {
          for (const object of items) objects.push(object);
        }
        return { state: "listed", objects };
      } catch (error) {
        signal.throwIfAborted();
        return toUnobserved(error);
      }
    },
  };
}
