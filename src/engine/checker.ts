import { groupOf, type KubeObject, objectKey } from "../api/object.ts";
import type { PolicySpec } from "../api/policy.ts";
import type { Finding } from "../api/report.ts";
import type { Discovery } from "../kube/discovery/discovery.ts";
import { CachedReader } from "../kube/informer/cached-reader.ts";
import type { Observer } from "../kube/read/observation.ts";
import type { ScanSelection } from "../resolve/selection.ts";
import { ComparisonCache } from "../scan/comparison-cache.ts";
import type { ScanRequest, ScanResult } from "../scan/request.ts";
import { scan } from "../scan/scan.ts";
import { ParsedSources } from "../sources/parsed.ts";
import { policySources } from "../sources/policy.ts";
import type { SourceScope } from "../sources/scope.ts";
import type { ViewFilter } from "./authorizer/authorizer.ts";
import type { Engine } from "./engine.ts";
import { intervalOf, type WatchMode } from "./policy.ts";
import { ClusterBinding, type RemoteView } from "./remote/binding.ts";

/** How old discovery may be for a policy that waits for a kind to be served. */
const AWAITED_KIND_MS = 2000;
/** Several times what a DriftReport can hold. History and the report process each one without a pause. */
const MAX_FINDINGS = 10_000;
/** While CRDs are watched, only an aggregated API can change unnoticed. */
const WATCHED_KINDS_MS = 3_600_000;

export interface CheckOptions {
  now: Date;
  /** Someone asked for this check, so no cached object, discovery document or access review counts. */
  fresh: boolean;
  /** What is read through informers, and so causes `onChange`. The rest is read from the server. */
  watch: WatchMode;
  skipOrphans?: boolean;
  /** All findings of the last check. One that is found again keeps its `since`. */
  previous: readonly Finding[];
}

/** Checks one policy repeatedly. It holds only caches and watches, and writes nothing. */
export class Checker {
  readonly #engine: Engine;
  readonly #onChange: () => void;
  readonly #reader: CachedReader;
  /** Only once the policy has had `spec.cluster`. */
  #binding?: ClusterBinding;
  /** The remote cluster that the two caches describe: a resourceVersion means nothing in another. */
  #remoteIdentity: string | undefined;
  #parsed = new ParsedSources();
  #comparisons = new ComparisonCache();
  #groups: string[] = [];

  /** `onChange` is called when something that the last check read has changed. */
  constructor(engine: Engine, onChange: () => void) {
    this.#engine = engine;
    this.#onChange = onChange;
    this.#reader = new CachedReader(engine.informers, engine.direct, onChange);
  }

  /** Comparisons are reused only while `spec` is the very same object. */
  async check(policy: KubeObject, spec: PolicySpec, options: CheckOptions, signal: AbortSignal): Promise<ScanResult> {
    const { kinds, direct, addresses, provenance } = this.#engine;
    const { now, fresh, previous } = options;
    const home = policy.metadata.namespace ?? "";
    const watch = options.watch === "everything";
    this.refreshDiscovery(kinds, policy, options);
    this.#groups = [];
    const cached = this.#reader.begin({ fresh });
    const discovery = watch ? recordingGroups(kinds.discovery, this.#groups) : kinds.discovery;
    const { observer, lister } = watch ? cached : direct;
    const filter = this.viewFilter(policy, spec, fresh);
    const cluster = filter({ discovery, observer, lister });
    const withSecrets = filter({ discovery, observer: watch ? cached.withSecretValues : observer, lister });
    const sourceObserver = options.watch === "nothing" ? direct.observer : cached.withSecretValues;
    const remote = await this.#remoteView(policy, spec, options, sourceObserver, signal);
    const view = remote ?? { cluster, withSecrets, provenance };
    const scope = {
      namespace: home,
      observer: sourceObserver,
      cluster: view.withSecrets,
      home: remote && { cluster: withSecrets, binding: spec.cluster },
      addresses,
      parsed: this.#parsed,
    };
    const request = {
      sources: this.sources(spec, scope),
      namespace: spec.targetNamespace ?? home,
      home,
      policy: options.skipOrphans ? withoutOrphans(spec) : spec,
      now,
      previous,
      comparisons: this.#comparisons,
      traced: true,
      maxFindings: MAX_FINDINGS,
    };
    const { report, ...rest } = await scan(request, { ...view.cluster, provenance: view.provenance }, signal).finally(
      () => this.#parsed.endCheck(),
    );
    const unwatched = [...cached.finish(), ...(remote?.finish() ?? [])];
    return { ...rest, report: { ...report, warnings: [...(report.warnings ?? []), ...unwatched] } };
  }

  /** Compares the objects with these keys again, reading them and every source from the server. */
  async confirm(
    policy: KubeObject,
    spec: PolicySpec,
    keys: ReadonlySet<string>,
    now: Date,
    signal: AbortSignal,
  ): Promise<ScanSelection & Pick<ScanResult, "failed">> {
    const { kinds, direct, addresses, provenance, authorizer } = this.#engine;
    const home = policy.metadata.namespace ?? "";
    const cluster = authorizer.forWrite(policy, spec)({ discovery: kinds.discovery, ...direct });
    const scope = { namespace: home, observer: direct.observer, cluster, addresses, parsed: this.#parsed };
    const sources = policySources(spec, scope);
    const request = { sources, namespace: spec.targetNamespace ?? home, home, policy: withoutOrphans(spec), now };
    const observer: Observer = {
      observe: (all, seen, stopping) =>
        cluster.observer.observe(
          all.filter(({ resource, namespace, name }) => keys.has(objectKey({ ...resource, namespace, name }))),
          seen,
          stopping,
        ),
    };
    const { report, details, failed } = await scan(request, { ...cluster, observer, provenance }, signal);
    const { objects, ...rest } = details();
    const selected = objects.filter(({ id }) => keys.has(objectKey(id)));
    return { ...rest, objects: selected, request, report, failed, cluster, paths: [] };
  }

  /** Whether the last check looked up a kind of this API group. */
  uses(group: string): boolean {
    return this.#groups.includes(group);
  }

  dispose(): void {
    this.#reader.release();
    this.#binding?.release();
    this.#engine.authorizer.release(this.#onChange);
  }

  protected refreshDiscovery(kinds: Engine["kinds"], policy: KubeObject, options: CheckOptions): void {
    kinds.refreshIfOlderThan(maxDiscoveryAge(policy, options, kinds.watched));
  }

  protected viewFilter(policy: KubeObject, spec: PolicySpec, fresh: boolean): ViewFilter {
    return this.#engine.authorizer.forCheck(policy, spec, this.#onChange, fresh);
  }

  protected sources(spec: PolicySpec, scope: SourceScope): ScanRequest["sources"] {
    return policySources(spec, scope);
  }

  async #remoteView(
    policy: KubeObject,
    spec: PolicySpec,
    options: CheckOptions,
    observer: Observer,
    signal: AbortSignal,
  ): Promise<RemoteView | undefined> {
    if (spec.cluster) this.#binding ??= new ClusterBinding(this.#engine.remotes, this.#onChange);
    const viewOptions = {
      namespace: policy.metadata.namespace ?? "",
      observer,
      addresses: this.#engine.addresses,
      watch: options.watch === "everything",
      fresh: options.fresh,
      maxDiscoveryAgeMs: maxDiscoveryAge(policy, options, false),
    };
    const remote = await this.#binding?.view(spec.cluster, viewOptions, signal);
    if (remote?.identity !== this.#remoteIdentity) {
      this.#parsed = new ParsedSources();
      this.#comparisons = new ComparisonCache();
    }
    this.#remoteIdentity = remote?.identity;
    return remote;
  }
}

const specsWithoutOrphans = new WeakMap<PolicySpec, PolicySpec>();

/** The same object each time, so that comparisons are reused. */
function withoutOrphans(spec: PolicySpec): PolicySpec {
  const copy = specsWithoutOrphans.get(spec) ?? { ...spec, orphans: undefined };
  specsWithoutOrphans.set(spec, copy);
  return copy;
}

function maxDiscoveryAge(policy: KubeObject, { fresh, previous }: CheckOptions, crdsWatched: boolean): number {
  if (fresh) return 0;
  const awaitsKind = previous.some(({ reason }) => reason === "unsupported-kind");
  return Math.min(awaitsKind ? AWAITED_KIND_MS : Infinity, crdsWatched ? WATCHED_KINDS_MS : intervalOf(policy) / 2);
}

/** Adds to `groups` each API group that is looked up. */
function recordingGroups(discovery: Discovery, groups: string[]): Discovery {
  const record = (group: string) => groups.includes(group) || groups.push(group);
  return {
    findKind(apiVersion, kind, signal) {
      record(groupOf(apiVersion));
      return discovery.findKind(apiVersion, kind, signal);
    },
    async findResource(word, signal) {
      const lookup = await discovery.findResource(word, signal);
      record(lookup.state === "served" ? groupOf(lookup.resource.apiVersion) : word.slice(word.indexOf(".") + 1));
      return lookup;
    },
    async listKinds(signal) {
      const inventory = await discovery.listKinds(signal);
      for (const { apiVersion } of inventory.resources) record(groupOf(apiVersion));
      return inventory;
    },
    findSchemas: (apiVersion, signal) => discovery.findSchemas(apiVersion, signal),
    capabilities: discovery.capabilities?.bind(discovery),
  };
}
