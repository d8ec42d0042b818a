import type { Logger } from "pino";
import type { KubeObject } from "../../api/object.ts";
import type { ReportStatus } from "../../api/report.ts";
import { isRequested } from "../../api/requested-at.ts";
import type { Transport } from "../../kube/transport.ts";
import type { Clock } from "../../async/clock.ts";
import type { ScanResult } from "../../scan/request.ts";
import type { Follower, Pass } from "../follower.ts";
import { storedReport } from "../report.ts";
import { keyOf, type Store } from "../../engine/store.ts";
import { SnapshotClient, type SnapshotMetadata, indexKey } from "./snapshot-client.ts";
import { Chronicle, REOPEN_MS, type Surroundings } from "./chronicle.ts";

/** A policy whose first check comes later than this lists its own snapshots. */
const INDEX_LIFE_MS = 3_600_000;

interface Options {
  transport: Transport;
  reports: Store;
  /** Whether one list may cover all namespaces. */
  clusterWide: boolean;
  clock: Clock;
  log: Logger;
  recheck(key: string): void;
}

/** One list of metadata, from which each policy takes its own entries, once. */
interface Index {
  at: number;
  entries: Promise<Map<string, SnapshotMetadata[]>>;
  taken: Set<string>;
  failed?: boolean;
}

/** Gives each report its `changes`, and stores a snapshot once a report with a new result is stored. */
export class Historian implements Follower {
  readonly #options: Options;
  readonly #archive: SnapshotClient;
  readonly #around: Surroundings;
  readonly #chronicles = new Map<string, Chronicle>();
  readonly #indexes = new Map<string | undefined, Index>();

  constructor(options: Options, signal: AbortSignal) {
    this.#options = options;
    this.#archive = new SnapshotClient(options.transport, signal);
    this.#around = { ...options, archive: this.#archive, entriesOf: (...given) => this.#entriesOf(...given) };
    signal.addEventListener("abort", () => this.#chronicles.forEach((chronicle) => chronicle.stop()));
  }

  async review(policy: KubeObject, scanned: ScanResult): Promise<ScanResult> {
    const key = keyOf(policy);
    if (this.#chronicles.get(key)?.uid !== policy.metadata.uid) this.forget(key);
    const chronicle =
      this.#chronicles.get(key) ?? new Chronicle(this.#around, policy, storedReport(this.#options.reports, policy));
    this.#chronicles.set(key, chronicle);
    return { ...scanned, report: await chronicle.review(scanned.report, scanned.observedState(), isRequested(policy)) };
  }

  follow({ policy, result, checked }: Pass): void {
    const chronicle = this.#chronicles.get(keyOf(policy));
    if (result.state === "suspended" || result.state === "invalid") this.forget(keyOf(policy));
    else if (result.state === "checked" && checked) chronicle?.flush(result.spec.history, isRequested(policy));
  }

  forget(key: string): void {
    this.#chronicles.get(key)?.stop();
    this.#chronicles.delete(key);
  }

  async #entriesOf(policy: KubeObject, stored: ReportStatus | undefined, fresh: boolean): Promise<SnapshotMetadata[]> {
    if (fresh) return this.#archive.list(policy);
    const { namespace, uid } = policy.metadata;
    const index = this.#indexOf(this.#options.clusterWide ? undefined : namespace);
    const all = await index.entries;
    const key = indexKey(namespace, uid);
    const entries = all.get(key) ?? [];
    const spent = this.#options.clock.now() > index.at + INDEX_LIFE_MS;
    // A check since the list, by another shard or before a suspension, may have added to what it found.
    const outdated = spent || index.taken.has(key) || (stored && Date.parse(stored.checkedAt) > index.at);
    all.delete(key);
    if (spent) all.clear();
    else index.taken.add(key);
    return outdated ? this.#archive.list(policy) : entries;
  }

  #indexOf(namespace: string | undefined): Index {
    const now = this.#options.clock.now();
    const known = this.#indexes.get(namespace);
    if (known && !(known.failed && now >= known.at + REOPEN_MS)) return known;
    const index: Index = { at: now, entries: this.#archive.index(namespace), taken: new Set() };
    index.entries.catch(() => (index.failed = true));
    this.#indexes.set(namespace, index);
    return index;
  }
}
