import { closest, distance } from "fastest-levenshtein";
import { groupOf } from "../../api/object.ts";
import { type Json, listAt, member, textAt } from "../../json/value.ts";
import { SingleFlight } from "../../async/single-flight.ts";
import type { Capabilities, Discovery, KindInventory, KindLookup, SchemaLookup } from "./discovery.ts";
import { distinctKinds } from "../read/list-kinds.ts";
import { failedWith, malformedError, toUnobserved } from "../errors.ts";
import type { Unobserved } from "../read/observation.ts";
import { OpenApiDocuments } from "./openapi.ts";
import { groupVersionPath, isApiVersion, quote } from "../paths.ts";
import type { Resource } from "../resource.ts";
import type { StoredDocuments } from "./stored-documents.ts";
import type { Transport } from "../transport.ts";

interface Served {
  resource: Resource;
  /** Plural, singular and kind, in lower case. */
  names: string[];
  shortNames: string[];
  verbs: Json[];
}

/** Reads discovery one group version at a time, so that a broken group affects only its own kinds. */
export class ServerDiscovery implements Discovery {
  readonly #transport: Transport;
  readonly #served = new SingleFlight<Served[]>("until-forgotten");
  // Never cached, since only a fresh list proves that a version is not served.
  readonly #versions = new SingleFlight<string[]>("while-loading");
  readonly #release = new SingleFlight<{ kubeVersion: string; groupVersions: string[] }>("until-forgotten");
  readonly #documents: OpenApiDocuments;

  constructor(transport: Transport, stored?: StoredDocuments) {
    this.#transport = transport;
    this.#documents = new OpenApiDocuments(transport, stored);
  }

  async findKind(apiVersion: string, kind: string, signal: AbortSignal): Promise<KindLookup> {
    if (!isApiVersion(apiVersion)) return unsupported(`${quote(apiVersion)} is not an apiVersion, such as apps/v1`);
    try {
      const known = await this.#documents.storedResource(apiVersion, kind, signal);
      if (known) return { state: "served", resource: known };
      const served = await this.#servedIn(apiVersion, signal).catch(async (error: unknown) => {
        // A proxy says 404 too, so only the server's list of versions proves that there is no such version.
        if (failedWith(error, "not-found") && !(await this.#apiVersions(signal)).includes(apiVersion)) return [];
        throw error;
      });
      const resource = served.find((each) => each.resource.kind === kind)?.resource;
      if (resource) return { state: "served", resource };
      const hint = await this.#hint(apiVersion, kind, served, signal);
      return unsupported(`the server does not serve the kind ${quote(kind)} in ${apiVersion}; ${hint}`);
    } catch (error) {
      signal.throwIfAborted();
      return toUnobserved(error);
    }
  }

  findSchemas(apiVersion: string, signal: AbortSignal): Promise<SchemaLookup> {
    return this.#documents.find(apiVersion, signal);
  }

  async findResource(word: string, signal: AbortSignal): Promise<KindLookup> {
    const [name = "", ...rest] = word.toLowerCase().split(".");
    try {
      const apiVersions = qualified(await this.#apiVersions(signal), rest.join("."));
      const reads = apiVersions.map((each) => this.#servedIn(each, signal).catch(toUnobserved));
      const served: Served[] = [];
      let failed: Unobserved | undefined;
      // In the server's order of priority; a full name anywhere wins over a short name.
      for (const read of reads) {
        const answer = await read;
        signal.throwIfAborted();
        if (Array.isArray(answer)) served.push(...answer);
        else failed ??= answer;
        const match = served.find((each) => each.names.includes(name));
        if (match) return { state: "served", resource: match.resource };
      }
      const match = served.find((each) => each.shortNames.includes(name));
      if (match) return { state: "served", resource: match.resource };
      const near = nearest(
        name,
        served.flatMap((each) => each.names),
      );
      const hint = near ? `did you mean ${near}?` : "kubectl api-resources lists them";
      if (!failed) return unsupported(`the server has no resource type ${quote(word)}; ${hint}`);
      const message = `found no resource type ${quote(word)} (${hint}), but an API group was not read: ${failed.message}`;
      return { ...failed, message };
    } catch (error) {
      signal.throwIfAborted();
      return toUnobserved(error);
    }
  }

  async listKinds(signal: AbortSignal): Promise<KindInventory> {
    const unread: KindInventory["unread"] = [];
    const noting = (apiVersion: string) => (error: unknown) => {
      signal.throwIfAborted();
      unread.push({ apiVersion, cause: toUnobserved(error) });
      return [];
    };
    const apiVersions = await this.#apiVersions(signal).catch(noting("*"));
    const served = await Promise.all(apiVersions.map((each) => this.#servedIn(each, signal).catch(noting(each))));
    const stored = served.flat().filter(({ verbs }) => verbs.includes("list") && verbs.includes("patch"));
    return {
      resources: distinctKinds(stored.map(({ resource }) => resource)),
      unread: unread.sort((a, b) => a.apiVersion.localeCompare(b.apiVersion)),
    };
  }

  async capabilities(signal: AbortSignal): Promise<Capabilities | Unobserved> {
    const load = async (shared: AbortSignal) => {
      const kubeVersion = textAt(await this.#transport.request({ path: "/version" }, shared), "gitVersion");
      if (!kubeVersion) throw malformedError("GET /version", "a version");
      return { kubeVersion, groupVersions: await this.#apiVersions(shared) };
    };
    try {
      const { kubeVersion, groupVersions } = await this.#release.get("", load, signal);
      const served = await Promise.all(
        groupVersions.map((each) => this.#servedIn(each, signal).catch(() => undefined)),
      );
      signal.throwIfAborted();
      const kinds = served.flatMap((each = []) =>
        each.map(({ resource }) => `${resource.apiVersion}/${resource.kind}`),
      );
      const apiVersions = [...new Set([...groupVersions, ...kinds])].sort();
      return { state: "found", kubeVersion, apiVersions, unread: groupVersions.filter((_, at) => !served[at]) };
    } catch (error) {
      signal.throwIfAborted();
      return toUnobserved(error);
    }
  }

  /** Makes the next lookups ask the server again. A schema document whose hash is unchanged stays the same object. */
  refresh(): void {
    this.#served.forget();
    this.#release.forget();
    this.#documents.refresh();
  }

  #servedIn(apiVersion: string, signal: AbortSignal): Promise<Served[]> {
    const load = async (shared: AbortSignal) => {
      const path = groupVersionPath(apiVersion);
      const list = await this.#transport.request({ path }, shared);
      if (textAt(list, "kind") !== "APIResourceList") throw malformedError(`GET ${path}`, "a list of resources");
      return listAt(list, "resources").flatMap((entry) => toServed(apiVersion, entry));
    };
    return this.#served.get(apiVersion, load, signal);
  }

  /** Every apiVersion: the core group first, and each group's preferred version before its others. */
  #apiVersions(signal: AbortSignal): Promise<string[]> {
    const load = async (shared: AbortSignal) => {
      const list = await this.#transport.request({ path: "/apis" }, shared);
      if (textAt(list, "kind") !== "APIGroupList") throw malformedError("GET /apis", "a list of API groups");
      const versions = listAt(list, "groups")
        .flatMap((group) => [member(group, "preferredVersion"), ...listAt(group, "versions")])
        .flatMap((version) => textAt(version, "groupVersion") ?? []);
      return [...new Set(["v1", ...versions])];
    };
    return this.#versions.get("", load, signal);
  }

  async #hint(apiVersion: string, kind: string, served: Served[], signal: AbortSignal): Promise<string> {
    const all = await this.#apiVersions(signal).catch((): string[] => []);
    const siblings = all.filter((each) => groupOf(each) === groupOf(apiVersion));
    const others = await Promise.all(siblings.map((each) => this.#servedIn(each, signal).catch((): Served[] => [])));
    signal.throwIfAborted();
    const elsewhere = others.flat().flatMap(({ resource }) => (resource.kind === kind ? [resource.apiVersion] : []));
    if (elsewhere.length > 0) return `it is served in ${elsewhere.join(", ")}`;
    const nearKind = nearest(
      kind,
      served.map(({ resource }) => resource.kind),
    );
    if (nearKind) return `did you mean ${nearKind}?`;
    if (served.length === 0 && siblings.length > 0) return `the served versions are ${siblings.join(", ")}`;
    const nearVersion = served.length === 0 && nearest(apiVersion, all);
    return nearVersion ? `did you mean ${nearVersion}?` : "check the apiVersion, or install its CRD";
  }
}

function unsupported(message: string): Unobserved {
  return { state: "unobserved", reason: "unsupported-kind", message };
}

function toServed(apiVersion: string, entry: Json): Served[] {
  const plural = textAt(entry, "name");
  const kind = textAt(entry, "kind");
  if (!plural || !kind || plural.includes("/")) return [];
  return [
    {
      resource: { apiVersion, kind, plural, namespaced: member(entry, "namespaced") === true },
      names: [plural, textAt(entry, "singularName") || plural, kind.toLowerCase()],
      shortNames: listAt(entry, "shortNames").filter((name) => typeof name === "string"),
      verbs: listAt(entry, "verbs"),
    },
  ];
}

/** The apiVersions that `VERSION.GROUP`, `GROUP` or the start of a group stands for. */
function qualified(apiVersions: string[], qualifier: string): string[] {
  const [version = "", ...group] = qualifier.split(".");
  const exact = group.join(".") === "" ? version : `${group.join(".")}/${version}`;
  if (qualifier === "" || apiVersions.includes(exact)) return qualifier === "" ? apiVersions : [exact];
  const whole = apiVersions.filter((each) => groupOf(each) === qualifier);
  return whole.length > 0 ? whole : apiVersions.filter((each) => groupOf(each).startsWith(qualifier));
}

function nearest(word: string, candidates: string[]): string | undefined {
  if (candidates.length === 0 || word.length > 300) return undefined;
  const lowered = candidates.map((candidate) => candidate.toLowerCase());
  const best = closest(word.toLowerCase(), lowered);
  return distance(word.toLowerCase(), best) <= (word.length > 4 ? 2 : 1)
    ? candidates[lowered.indexOf(best)]
    : undefined;
}
