import type { KubeObject } from "../api/object.ts";
import type { Dependency } from "../api/policy.ts";
import { shortDigest } from "../drift/history/trace.ts";
import { dig, listAt, textAt } from "../json/value.ts";
import { getObject } from "../kube/objects.ts";
import type { Transport } from "../kube/transport.ts";
import { type Checked, type ConditionValue, listProblems } from "./conditions.ts";
import { safeMessage } from "../engine/log.ts";
import { belongsTo } from "./report.ts";
import type { Store } from "../engine/store.ts";

/** A policy's `dependsOn`, as it is now. */
interface ResolvedDependencies {
  dependencies: Dependency[];
  /** DependenciesValid. It is Unknown after a failed read. */
  condition: ConditionValue;
}

interface DependenciesDeps {
  transport: Transport;
  policies: Store;
  reports: Store;
  dependents: DependentIndex;
}

/** A policy and all that it depends on, however indirectly, by name. One that does not exist is undefined. */
type Graph = Map<string, KubeObject | undefined>;

/** Which policies depend on which. A revision comes from the sources alone, so even a cycle of checks ends. */
export class DependentIndex {
  readonly #policies: Store;
  readonly #enqueue: (key: string) => void;
  /** By the key of the policy that is depended on. `version` is what its dependents were last enqueued for. */
  readonly #upstreams = new Map<string, { dependents: Set<string>; version?: string }>();

  constructor(policies: Store, enqueue: (key: string) => void) {
    this.#policies = policies;
    this.#enqueue = enqueue;
  }

  add(upstream: string, dependent: string): void {
    const entry = this.#upstreams.get(upstream) ?? { dependents: new Set() };
    entry.dependents.add(dependent);
    this.#upstreams.set(upstream, entry);
  }

  delete(upstream: string, dependent: string): void {
    const dependents = this.#upstreams.get(upstream)?.dependents;
    dependents?.delete(dependent);
    if (dependents?.size === 0) this.#upstreams.delete(upstream);
  }

  /** Enqueues a policy's dependents if it has changed for them. Of another shard's policy, only the report is known. */
  reportChanged(key: string, report: KubeObject | undefined): void {
    const entry = this.#upstreams.get(key);
    if (!entry) return;
    const { uid, generation } = this.#policies.get(key)?.metadata ?? {};
    const owner = textAt(listAt(report?.metadata, "ownerReferences")[0], "uid");
    const reportedGeneration = dig(report, "status", "policyGeneration");
    const version = JSON.stringify([uid, generation, owner, reportedGeneration, revisionOf(report)]);
    if (entry.version === version) return;
    entry.version = version;
    for (const dependent of entry.dependents) this.#enqueue(dependent);
  }
}

/** Resolves one policy's `dependsOn`, and keeps its entries in the `DependentIndex`. */
export class Dependencies {
  readonly #deps: DependenciesDeps;
  readonly #key: string;
  readonly #upstreamKeys = new Set<string>();

  constructor(deps: DependenciesDeps, key: string) {
    this.#deps = deps;
    this.#key = key;
  }

  /** Undefined without `dependsOn`. Throws only when the signal aborts. */
  async resolve(policy: KubeObject, signal: AbortSignal): Promise<ResolvedDependencies | undefined> {
    const names = upstreamNames(policy);
    if (names.length === 0) {
      this.dispose();
      return undefined;
    }
    try {
      const graph = await this.#readGraph(policy, signal);
      const dependencies: Dependency[] = [];
      for (const name of names) dependencies.push({ name, revision: await this.#revision(graph.get(name), signal) });
      return { dependencies, condition: validity(policy, graph) };
    } catch (error) {
      signal.throwIfAborted();
      const message = `A policy in spec.dependsOn cannot be read: ${safeMessage(error)}`;
      return { dependencies: names.map((name) => ({ name })), condition: ["Unknown", "ReadFailed", message] };
    }
  }

  dispose(): void {
    this.#unsubscribe(this.#upstreamKeys);
  }

  #unsubscribe(keys: Set<string>): void {
    for (const key of keys) {
      this.#deps.dependents.delete(key, this.#key);
      this.#upstreamKeys.delete(key);
    }
  }

  async #readGraph(policy: KubeObject, signal: AbortSignal): Promise<Graph> {
    const { namespace, name: own } = policy.metadata;
    const unused = new Set(this.#upstreamKeys);
    const graph: Graph = new Map([[own, policy]]);
    for (const each of graph.values()) {
      for (const name of upstreamNames(each)) {
        if (graph.has(name)) continue;
        const key = `${namespace}/${name}`;
        unused.delete(key);
        this.#upstreamKeys.add(key);
        this.#deps.dependents.add(key, this.#key);
        graph.set(name, await this.#get(this.#deps.policies, { namespace, name }, signal));
      }
    }
    this.#unsubscribe(unused);
    return graph;
  }

  async #revision(policy: KubeObject | undefined, signal: AbortSignal): Promise<string | undefined> {
    if (!policy) return undefined;
    const report = await this.#get(this.#deps.reports, policy.metadata, signal);
    return report && belongsTo(report, policy) ? revisionOf(report) : undefined;
  }

  /** What a store lacks may be another shard's, so only the server can say that it does not exist. */
  async #get(store: Store, { namespace, name }: KubeObject["metadata"], signal: AbortSignal) {
    const address = { resource: store.resource, namespace, name };
    return store.get(`${namespace}/${name}`) ?? (await getObject(this.#deps.transport, address, signal));
  }
}

/** A dependency that has no revision at present does not count. */
export function hasNewRevision(last: Checked, now: ResolvedDependencies | undefined): boolean {
  const isNew = ({ name, revision }: Dependency) => revision !== undefined && revision !== revisionIn(last, name);
  return now?.dependencies.some(isNew) ?? false;
}

/** A dependency that has no revision at present keeps its last one. */
export function latestRevisions(last: Checked | undefined, now: ResolvedDependencies | undefined) {
  return now?.dependencies.map(({ name, revision }) => ({ name, revision: revision ?? revisionIn(last, name) }));
}

function revisionIn(result: Checked | undefined, name: string): string | undefined {
  return result?.dependencies?.find((each) => each.name === name)?.revision;
}

function upstreamNames(policy: KubeObject | undefined): string[] {
  return [...new Set(listAt(policy, "spec", "dependsOn").flatMap((entry) => textAt(entry, "name") ?? []))];
}

/** A digest of the revisions of all sources that were read. Inline text has none but its policy's generation. */
function revisionOf(report: KubeObject | undefined): string | undefined {
  const read = listAt(report, "status", "sources").filter((source) => textAt(source, "error") === undefined);
  if (read.length === 0) return undefined;
  const revisions = read.map((source) => [
    textAt(source, "type"),
    textAt(source, "name"),
    textAt(source, "type") === "inline" ? dig(report, "status", "policyGeneration") : textAt(source, "revision"),
  ]);
  return shortDigest(JSON.stringify(revisions));
}

function validity(policy: KubeObject, graph: Graph): ConditionValue {
  const { namespace, name: own } = policy.metadata;
  const cycle = cycleThrough(own, graph);
  if (cycle) return ["False", "Cycle", `spec.dependsOn forms a cycle: ${cycle.join(" -> ")}. Remove one of its links.`];
  const problems = upstreamNames(policy)
    .filter((name) => graph.get(name) === undefined)
    .map((name) => `there is no DriftPolicy ${name} in namespace ${namespace}`);
  if (problems.length > 0) return ["False", "NotFound", `spec.dependsOn: ${listProblems(problems)}`];
  return ["True", "Found", "Every policy in spec.dependsOn exists, and none depends on this one."];
}

/** The shortest way from a policy back to itself. */
function cycleThrough(start: string, graph: Graph): string[] | undefined {
  const ways = new Map([[start, [start]]]);
  for (const [name, way] of ways) {
    for (const next of upstreamNames(graph.get(name))) {
      if (next === start) return [...way, start];
      if (!ways.has(next)) ways.set(next, [...way, next]);
    }
  }
  return undefined;
}
