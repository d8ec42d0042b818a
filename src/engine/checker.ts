import { groupOf, type KubeObject, objectKey } from "../api/object.ts";
import type { PolicySpec } from "../api/policy.ts";
import type { Finding, ReportStatus } from "../api/report.ts";
import { isRequested } from "../api/requested-at.ts";
import { toRfc3339 } from "../api/time.ts";
import { equal } from "../json/value.ts";
import { CachedReader } from "../kube/informer/cached-reader.ts";
import type { Discovery } from "../kube/discovery/discovery.ts";
import type { Observer } from "../kube/read/observation.ts";
import type { ScanSelection } from "../resolve/selection.ts";
import { ComparisonCache } from "../scan/comparison-cache.ts";
import type { ScanResult } from "../scan/request.ts";
import { scan } from "../scan/scan.ts";
import { ParsedSources } from "../sources/parsed.ts";
import { policySources } from "../sources/policy.ts";
import { fitReport } from "../operator/budget.ts";
import { intervalOf, isWatching, keepsToSchedule } from "./policy.ts";
import { ClusterBinding, type RemoteView } from "./remote/binding.ts";
import type { Engine } from "./engine.ts";

/** How old the catalog may be for a policy that waits for a kind to be served. */
const AWAITED_KIND_MS = 2000;
/** While CRDs are watched, only an aggregated API can change unnoticed. */
const WATCHED_KINDS_MS = 3_600_000;

interface Settled {
  /** Within its size budget. */
  report: ReportStatus;
  /** When the next check is due even if nothing changes. */
  dueAt: number;
}

export interface Check extends Settled {
  /** As the cache has them. */
  details: ScanResult["details"];
}

interface Occasion {
  now: Date;
  /** When the interval or the schedule next calls for a check. */
  nextAt: number;
  /** Someone is to see that this check took place, whatever it finds. */
  called: boolean;
}

/** Checks one policy again and again. Losing what it keeps between checks costs only time. */
export class Checker {
  readonly #cluster: Engine;
  readonly #subscription: CachedReader;
  readonly #wake: () => void;
  readonly #binding: ClusterBinding;
  /** The remote cluster that `#parsed` and `#memo` are about: a resourceVersion means nothing in another. */
  #about: string | undefined;
  #parsed = new ParsedSources();
  #comparisons = new ComparisonCache();
  readonly #groups = new Set<string>();
  /** All of the last findings, also those that the report omits. */
  #findings: readonly Finding[];
  #last?: Settled;

  /** `wake` is called when something that the last check read has changed. */
  constructor(cluster: Engine, previous: readonly Finding[], wake: () => void) {
    this.#cluster = cluster;
    this.#findings = previous;
    this.#binding = new ClusterBinding(cluster.remotes, wake);
    this.#wake = wake;
    this.#subscription = new CachedReader(cluster.informers, cluster.direct, wake);
  }

  /** A check that was neither due nor called for, and finds nothing new, returns the last one: there is nothing to write. */
  async check(policy: KubeObject, spec: PolicySpec, occasion: Occasion, signal: AbortSignal): Promise<Check> {
    const { now, nextAt, called } = occasion;
    this.#cluster.kinds.refreshIfOlderThan(this.#catalogAge(policy, this.#cluster.kinds.watched));
    const scanned = await this.#cluster.historian.review(policy, await this.#scan(policy, spec, now, signal));
    this.#findings = scanned.report.findings;

    const expiry = keepsToSchedule(spec) ? undefined : scanned.validUntil;
    const dueAt = Math.min(nextAt, expiry?.getTime() ?? Infinity);
    const policyGeneration = policy.metadata.generation;
    const report = fitReport({ ...scanned.report, nextCheckAt: toRfc3339(dueAt), policyGeneration });
    const last = this.#last;
    const stands = last && now.getTime() < last.dueAt && !called && sameResult(last.report, report);
    this.#last = stands ? last : { report, dueAt };
    return { ...this.#last, details: scanned.details };
  }

  /** Compares the objects with these keys again, with every source and each of them read from the server. */
  async confirm(
    policy: KubeObject,
    spec: PolicySpec,
    keys: ReadonlySet<string>,
    now: Date,
    signal: AbortSignal,
  ): Promise<ScanSelection> {
    const { kinds, direct, addresses, provenance, authorizer } = this.#cluster;
    const home = policy.metadata.namespace ?? "";
    const cluster = authorizer.forWrite(policy, spec)({ discovery: kinds.discovery, ...direct });
    const scope = { namespace: home, observer: direct.observer, cluster, addresses, parsed: this.#parsed };
    const sources = policySources(spec, scope);
    const request = {
      sources,
      namespace: spec.targetNamespace ?? home,
      home,
      policy: { ...spec, orphans: undefined },
      now,
    };
    const observer: Observer = {
      observe: (all, seen, stopping) =>
        cluster.observer.observe(
          all.filter(({ resource, namespace, name }) => keys.has(objectKey({ ...resource, namespace, name }))),
          seen,
          stopping,
        ),
    };
    const { report, details } = await scan(request, { ...cluster, observer, provenance }, signal);
    const { objects, ...rest } = details();
    return {
      ...rest,
      objects: objects.filter(({ id }) => keys.has(objectKey(id))),
      request,
      report,
      cluster,
      paths: [],
    };
  }

  /** Whether a change of this API group's CRDs calls for a check. */
  uses(group: string): boolean {
    return this.#groups.has(group);
  }

  release(): void {
    this.#subscription.release();
    this.#binding.release();
    this.#cluster.authorizer.release(this.#wake);
  }

  #catalogAge(policy: KubeObject, kindsWatched: boolean): number {
    if (isRequested(policy)) return 0;
    const awaitsKind = this.#findings.some(({ reason }) => reason === "unsupported-kind");
    const usual = kindsWatched ? WATCHED_KINDS_MS : intervalOf(policy) / 2;
    return Math.min(awaitsKind ? AWAITED_KIND_MS : Infinity, usual);
  }

  async #elsewhere(
    policy: KubeObject,
    spec: PolicySpec,
    observer: Observer,
    signal: AbortSignal,
  ): Promise<RemoteView | undefined> {
    const look = {
      namespace: policy.metadata.namespace ?? "",
      observer,
      addresses: this.#cluster.addresses,
      watch: isWatching(spec),
      fresh: isRequested(policy),
      catalogAgeMs: this.#catalogAge(policy, false),
    };
    const elsewhere = await this.#binding.look(spec.cluster, look, signal);
    if (elsewhere?.identity !== this.#about)
      [this.#parsed, this.#comparisons] = [new ParsedSources(), new ComparisonCache()];
    this.#about = elsewhere?.identity;
    return elsewhere;
  }

  async #scan(policy: KubeObject, spec: PolicySpec, now: Date, signal: AbortSignal): Promise<ScanResult> {
    const { kinds, direct, addresses, provenance, authorizer } = this.#cluster;
    const home = policy.metadata.namespace ?? "";
    const watch = isWatching(spec);
    this.#groups.clear();
    const pass = this.#subscription.begin({ fresh: isRequested(policy) });
    const discovery = watch ? notingGroups(kinds.discovery, this.#groups) : kinds.discovery;
    const { observer, lister } = watch ? pass : direct;
    const limit = authorizer.forCheck(policy, spec, this.#wake);
    const cluster = limit({ discovery, observer, lister });
    const unsealed = limit({ discovery, observer: watch ? pass.unsealing : observer, lister });
    const stored = keepsToSchedule(spec) ? direct.observer : pass.unsealing;
    const elsewhere = await this.#elsewhere(policy, spec, stored, signal);
    const seen = elsewhere ?? { cluster, unsealed, provenance };
    const scope = { namespace: home, observer: stored, cluster: seen.unsealed, addresses, parsed: this.#parsed };
    const sources = policySources(spec, scope);
    const request = {
      sources,
      namespace: spec.targetNamespace ?? home,
      home,
      policy: spec,
      now,
      previous: this.#findings,
      comparisons: this.#comparisons,
      traced: true,
    };
    const { report, ...rest } = await scan(request, { ...seen.cluster, provenance: seen.provenance }, signal);
    const unwatched = [...pass.finish(), ...(elsewhere?.finish() ?? [])];
    return { ...rest, report: { ...report, warnings: [...(report.warnings ?? []), ...unwatched] } };
  }
}

function sameResult(a: ReportStatus, b: ReportStatus): boolean {
  return equal(a, { ...b, checkedAt: a.checkedAt, nextCheckAt: a.nextCheckAt });
}

function notingGroups(discovery: Discovery, groups: Set<string>): Discovery {
  return {
    findKind(apiVersion, kind, signal) {
      groups.add(groupOf(apiVersion));
      return discovery.findKind(apiVersion, kind, signal);
    },
    async findResource(word, signal) {
      const lookup = await discovery.findResource(word, signal);
      groups.add(lookup.state === "served" ? groupOf(lookup.resource.apiVersion) : word.slice(word.indexOf(".") + 1));
      return lookup;
    },
    async listKinds(signal) {
      const inventory = await discovery.listKinds(signal);
      for (const { apiVersion } of inventory.resources) groups.add(groupOf(apiVersion));
      return inventory;
    },
    findSchemas: (apiVersion, signal) => discovery.findSchemas(apiVersion, signal),
  };
}
