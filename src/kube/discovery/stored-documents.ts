import manifest from "../../../package.json" with { type: "json" };
import { parseJson, stringifyJson } from "../../json/text.ts";
import { entriesOf, type Json, type JsonObject, member, objectAt, textAt } from "../../json/value.ts";
import { TRIM_EDITION, trimSchemas } from "../../schema/trim.ts";
import type { DiskCache } from "./disk-cache.ts";
import { groupVersionPath } from "../paths.ts";
import type { Resource } from "../resource.ts";

/** What is needed of one group version's OpenAPI document. All of it comes from the document that `hash` names. */
export interface StoredDocument {
  hash: string;
  schemas: JsonObject;
  resources: Resource[];
}

/** The latest document of each group version of one server. It is current only if the server still names its hash. */
export class StoredDocuments {
  readonly #cache: DiskCache;
  readonly #prefix: string;
  readonly #loaded = new Map<string, StoredDocument | undefined>();

  constructor(cache: DiskCache, server: string) {
    this.#cache = cache;
    this.#prefix = `openapi ${manifest.version} ${TRIM_EDITION} ${server} `;
  }

  latest(apiVersion: string): StoredDocument | undefined {
    if (!this.#loaded.has(apiVersion)) {
      const text = this.#cache.read(this.#prefix + apiVersion)?.toString();
      this.#loaded.set(apiVersion, text ? (parseJson(text) as unknown as StoredDocument) : undefined);
    }
    return this.#loaded.get(apiVersion);
  }

  keep(apiVersion: string, hash: string, document: Json): StoredDocument {
    const schemas = trimSchemas(objectAt(document, "components", "schemas"));
    const stored = { hash, schemas, resources: resourcesOf(apiVersion, document) };
    this.#cache.write(this.#prefix + apiVersion, Buffer.from(stringifyJson(stored)));
    return stored;
  }
}

/** The kinds that can be listed. Discovery has them too, but without a hash, so it may not match this document. */
function resourcesOf(apiVersion: string, document: Json): Resource[] {
  const root = `${groupVersionPath(apiVersion)}/`;
  const byPlural = new Map<string, Resource>();
  for (const [path, operations] of entriesOf(member(document, "paths"))) {
    const [, inNamespace, plural] = /^(namespaces\/\{namespace\}\/)?([^/{]+)$/.exec(path.slice(root.length)) ?? [];
    const kind = textAt(operations, "get", "x-kubernetes-group-version-kind", "kind");
    const lists = path.startsWith(root) && textAt(operations, "get", "x-kubernetes-action") === "list";
    if (!lists || !plural || !kind || byPlural.get(plural)?.namespaced) continue;
    byPlural.set(plural, { apiVersion, kind, plural, namespaced: inNamespace !== undefined });
  }
  return [...byPlural.values()];
}
