import { groupOf } from "../../api/object.ts";
import { dig, entriesOf, isObject, type Json, type JsonObject, member, textAt } from "../../json/value.ts";
import { SingleFlight } from "../../async/single-flight.ts";
import type { SchemaLookup } from "./discovery.ts";
import { failedWith, malformedError, toUnobserved } from "../errors.ts";
import { groupVersionPath } from "../paths.ts";
import type { Resource } from "../resource.ts";
import type { StoredDocuments } from "./stored-documents.ts";
import type { Transport } from "../transport.ts";

const ROOT = "/openapi/v3";

/** The server's OpenAPI v3 documents, each fetched once per hash. */
export class OpenApiDocuments {
  readonly #transport: Transport;
  readonly #stored: StoredDocuments | undefined;
  /** The hash of each document by its path; empty where the server gives none. */
  readonly #index = new SingleFlight<Map<string, string>>("until-forgotten");
  /** By `PATH?HASH`. */
  readonly #documents = new SingleFlight<JsonObject>("until-forgotten");

  constructor(transport: Transport, stored?: StoredDocuments) {
    this.#transport = transport;
    this.#stored = stored;
  }

  async find(apiVersion: string, signal: AbortSignal): Promise<SchemaLookup> {
    try {
      const path = ROOT + groupVersionPath(apiVersion);
      const hash = await this.#hashOf(apiVersion, signal);
      if (hash === undefined) {
        // The API server serves a new CRD shortly before it publishes the schema, so read the index again next time.
        this.#index.forget();
        return { state: "unavailable", message: `the server publishes no OpenAPI v3 document for ${apiVersion}` };
      }
      const otherVersions = await this.#otherVersions(apiVersion, signal);
      const schemas = await this.#documents.get(
        `${path}?${hash}`,
        (shared) => this.#read(apiVersion, hash, shared),
        signal,
      );
      return { state: "found", schemas, ...(otherVersions.length > 0 && { otherVersions }) };
    } catch (error) {
      signal.throwIfAborted();
      return { state: "unavailable", message: toUnobserved(error).message };
    }
  }

  /** The resource of a kind, if a cached document lists it and the API server still reports that document's hash. */
  async storedResource(apiVersion: string, kind: string, signal: AbortSignal): Promise<Resource | undefined> {
    const stored = this.#stored?.latest(apiVersion);
    const [resource, duplicate] = stored?.resources.filter((each) => each.kind === kind) ?? [];
    if (!stored || !resource || duplicate) return undefined;
    return (await this.#hashOf(apiVersion, signal).catch(() => undefined)) === stored.hash ? resource : undefined;
  }

  refresh(): void {
    this.#index.forget();
  }

  async #hashOf(apiVersion: string, signal: AbortSignal): Promise<string | undefined> {
    const index = await this.#index.get(ROOT, (shared) => this.#readIndex(shared), signal);
    return index.get(ROOT + groupVersionPath(apiVersion));
  }

  async #otherVersions(apiVersion: string, signal: AbortSignal): Promise<string[]> {
    const prefix = `${ROOT}/apis/`;
    const index = await this.#index.get(ROOT, (shared) => this.#readIndex(shared), signal);
    return [...index.keys()]
      .filter((path) => path.startsWith(`${prefix}${groupOf(apiVersion)}/`) && path !== prefix + apiVersion)
      .map((path) => path.slice(prefix.length))
      .sort();
  }

  async #readIndex(signal: AbortSignal): Promise<Map<string, string>> {
    const paths = member(await this.#transport.request({ path: ROOT }, signal), "paths");
    if (!isObject(paths)) throw malformedError(`GET ${ROOT}`, "an OpenAPI index");
    // Only the hash is taken from the URL: its path lacks the prefix of a server behind a gateway.
    const hashOf = (url = "") => new URLSearchParams(url.split("?")[1]).get("hash") ?? "";
    const index = new Map(
      entriesOf(paths).map(([path, entry]) => [`${ROOT}/${path}`, hashOf(textAt(entry, "serverRelativeURL"))]),
    );
    const current = new Set([...index].flatMap(([path, hash]) => (hash ? [`${path}?${hash}`] : [])));
    this.#documents.forget((key) => !current.has(key));
    return index;
  }

  async #read(apiVersion: string, hash: string, signal: AbortSignal): Promise<JsonObject> {
    const stored = this.#stored?.latest(apiVersion);
    if (stored?.hash === hash) return stored.schemas;
    const path = ROOT + groupVersionPath(apiVersion);
    try {
      const document = await this.#transport.request({ path, query: { hash } }, signal);
      const schemas = schemasOf(document, path);
      return hash && this.#stored ? this.#stored.keep(apiVersion, hash, document).schemas : schemas;
    } catch (error) {
      // The server redirects a hash that is out of date. The hash of what it sends instead is not known.
      if (!failedWith(error, "redirect")) throw error;
      this.#index.forget();
      this.#documents.forget((key) => key === `${path}?${hash}`);
      return schemasOf(await this.#transport.request({ path }, signal), path);
    }
  }
}

function schemasOf(document: Json, path: string): JsonObject {
  const schemas = dig(document, "components", "schemas");
  if (!isObject(schemas)) throw malformedError(`GET ${path}`, "an OpenAPI document with schemas");
  return schemas;
}
