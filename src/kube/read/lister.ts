import type { KubeObject } from "../../api/object.ts";
import { toUnobserved } from "../errors.ts";
import { listPages, type Selection } from "../objects.ts";
import type { Unobserved } from "./observation.ts";
import { trimMetadata } from "./trim.ts";
import type { Transport } from "../transport.ts";

export interface ListQuery extends Pick<Selection, "resource" | "namespace" | "labelSelector"> {
  /** The reader needs each object's last-applied annotation. */
  lastApplied?: boolean;
}

/** A list is complete or it is `unobserved`. Each object has only its apiVersion, kind and what `trimMetadata` keeps. */
export type Listed = { state: "listed"; objects: readonly KubeObject[] } | Unobserved;

/** Says which objects exist; an `Observer` says what is in them. */
export interface Lister {
  /** Rejects only on abort. Nobody may change a listed object. */
  list(query: ListQuery, signal: AbortSignal): Promise<Listed>;
}

export function directLister(transport: Transport): Lister {
  return {
    async list(query, signal) {
      const objects: KubeObject[] = [];
      const trim = (object: KubeObject) => trimMetadata(object, query.lastApplied ?? false);
      try {
        for await (const { items } of listPages(transport, { ...query, metadataOnly: true, trim }, signal)) {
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
