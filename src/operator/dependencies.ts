import type { KubeObject } from "../api/object.ts";
import type { Dependency } from "../api/policy.ts";
import { shortDigest } from "../drift/history/trace.ts";
import { dig, listAt, textAt } from "../json/value.ts";
import { getObject } from "../kube/objects.ts";
import type { Transport } from "../kube/transport.ts";
import { listProblems, type State } from "./conditions.ts";
import { safeMessage } from "../engine/log.ts";
import { belongsTo } from "./report.ts";
import { keyOf, type Store } from "../engine/store.ts";

/** What a policy's `dependsOn` comes to at present. */
export interface Upstream {
  dependencies: Dependency[];
  /** The condition DependenciesValid, Unknown after a failed read. None without `dependsOn`. */
  state?: State;
}

interface Surroundings {
  transport: Transport;
  policies: Store;
  reports: Store;
  wake(key: string): void;
}

/** The policies that one has to do with, by name. One that does not exist is undefined. */
type Graph = Map<string, KubeObject | undefined>;

/** Follows `dependsOn`. A revision comes from the sources alone, so no check causes another for ever, even in a cycle. */
export class Dependencies {
  readonly #around: Surroundings;
  /** For each policy with `dependsOn`, the keys of all that it depends on, however indirectly. */
  readonly #reads = new Map<string, Set<string>>();
  /** For each of those, what its dependents were last woken for. */
  readonly #announced = new Map<string, string>();

  constructor(around: Surroundings) {
    this.#around = around;
  }

  /** Throws only when the signal aborts. */
  async resolve(policy: KubeObject, signal: AbortSignal): Promise<Upstream> {
    const names = upstreamNames(policy);
    if (names.length === 0) {
      this.forget(keyOf(policy));
      return { dependencies: [] };
    }
    try {
      const graph = await this.#explore(policy, signal);
      const dependencies: Dependency[] = [];
      for (const name of names) dependencies.push({ name, revision: await this.#revision(graph.get(name), signal) });
      return { dependencies, state: validity(policy, graph) };
    } catch (error) {
      signal.throwIfAborted();
      const message = `A policy in spec.dependsOn cannot be read: ${safeMessage(error)}`;
      return { dependencies: names.map((name) => ({ name })), state: ["Unknown", "ReadFailed", message] };
    }
  }

  /** Wakes a policy's dependents if it has changed for them. Of a policy in another shard only the report is known. */
  notice(key: string, report: KubeObject | undefined): void {
    const dependents = [...this.#reads].filter(([, read]) => read.has(key));
    if (dependents.length === 0) return void this.#announced.delete(key);
    const { uid, generation } = this.#around.policies.get(key)?.metadata ?? {};
    const owner = textAt(listAt(report?.metadata, "ownerReferences")[0], "uid");
    const news = JSON.stringify([
      uid,
      generation,
      owner,
      dig(report, "status", "policyGeneration"),
      revisionOf(report),
    ]);
    if (this.#announced.get(key) === news) return;
    this.#announced.set(key, news);
    for (const [dependent] of dependents) this.#around.wake(dependent);
  }

  forget(key: string): void {
    this.#reads.delete(key);
  }

  async #explore(policy: KubeObject, signal: AbortSignal): Promise<Graph> {
    const { namespace, name: own } = policy.metadata;
    const read = new Set<string>();
    this.#reads.set(keyOf(policy), read);
    const graph: Graph = new Map([[own, policy]]);
    for (const each of graph.values()) {
      for (const name of upstreamNames(each)) {
        if (graph.has(name)) continue;
        read.add(`${namespace}/${name}`);
        graph.set(name, await this.#get(this.#around.policies, { namespace, name }, signal));
      }
    }
    return graph;
  }

  async #revision(policy: KubeObject | undefined, signal: AbortSignal): Promise<string | undefined> {
    if (!policy) return undefined;
    const report = await this.#get(this.#around.reports, policy.metadata, signal);
    return report && belongsTo(report, policy) ? revisionOf(report) : undefined;
  }

  /** What a store lacks may be another shard's, so only the server can say that it does not exist. */
  async #get(store: Store, { namespace, name }: KubeObject["metadata"], signal: AbortSignal) {
    const address = { resource: store.resource, namespace, name };
    return store.get(`${namespace}/${name}`) ?? (await getObject(this.#around.transport, address, signal));
  }
}

/** An upstream that has no revision at present has not moved. */
export function hasMoved(seen: readonly Dependency[], { dependencies }: Upstream): boolean {
  return dependencies.some(({ name, revision }) => revision !== undefined && revision !== revisionIn(seen, name));
}

export function lastKnown(seen: readonly Dependency[], { dependencies }: Upstream): Dependency[] {
  return dependencies.map(({ name, revision }) => ({ name, revision: revision ?? revisionIn(seen, name) }));
}

function revisionIn(dependencies: readonly Dependency[], name: string): string | undefined {
  return dependencies.find((each) => each.name === name)?.revision;
}

function upstreamNames(policy: KubeObject | undefined): string[] {
  return [...new Set(listAt(policy, "spec", "dependsOn").flatMap((entry) => textAt(entry, "name") ?? []))];
}

/** Stands for the revisions of all sources that were read. Inline text has none but its policy's generation. */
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

function validity(policy: KubeObject, graph: Graph): State {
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
