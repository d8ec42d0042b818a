import { parseDuration } from "../../api/duration.ts";
import type { KubeObject } from "../../api/object.ts";
import type { PolicySpec } from "../../api/policy.ts";
import { SNAPSHOT_VERSION, type Snapshot, tooNew } from "../../api/snapshot.ts";
import { failedWith } from "../../kube/errors.ts";
import type { SnapshotClient, SnapshotMetadata } from "./snapshot-client.ts";

const DEFAULT_RETENTION_MS = 90 * 86_400_000;
const DEFAULT_LIMIT = 20;
/** How far back a readable snapshot is sought. */
const MOST_READS = 3;

/** A later kubedrift has written here. Nothing is added after that, and nothing is deleted. */
export class NewerHistory extends Error {
  override readonly name = "NewerHistory";
}

export type Stored = Pick<SnapshotClient, "list" | "read" | "add" | "remove">;

/** The snapshots of one policy. */
export class Shelf {
  readonly #archive: Stored;
  readonly #policy: KubeObject;
  #entries: SnapshotMetadata[];

  constructor(archive: Stored, policy: KubeObject, entries: SnapshotMetadata[]) {
    this.#archive = archive;
    this.#policy = policy;
    this.#entries = understood(entries);
  }

  get latest(): SnapshotMetadata | undefined {
    return this.#entries.at(-1);
  }

  /** The latest that can be read. One that cannot no longer counts as the record of its result. */
  async read(unreadable: (name: string) => void): Promise<Snapshot | undefined> {
    for (const entry of this.#entries.slice(-MOST_READS).reverse()) {
      const stored = await this.#archive.read(this.#policy, entry);
      if (stored.state === "read") return stored.snapshot;
      if (stored.state === "newer") throw new NewerHistory(tooNew(`DriftSnapshot ${entry.name}`, stored.version));
      entry.fingerprint = undefined;
      unreadable(entry.name);
    }
    return undefined;
  }

  async refresh(): Promise<void> {
    this.#entries = understood(await this.#archive.list(this.#policy));
  }

  async add(snapshot: Snapshot, fingerprint: string): Promise<void> {
    try {
      this.#entries.push(await this.#archive.add(this.#policy, this.latest, snapshot, fingerprint));
    } catch (error) {
      if (!failedWith(error, "conflict")) throw error;
      // The name is taken, as by an attempt whose answer was lost.
      await this.refresh();
      if (this.latest?.fingerprint !== fingerprint) throw error;
    }
  }

  /** Sends nothing unless something is due. Then it lists first: the latest may have been deleted by hand. */
  async prune(history: PolicySpec["history"], now: number): Promise<void> {
    if (expired(this.#entries, history, now).length === 0) return;
    await this.refresh();
    for (const entry of expired(this.#entries, history, now)) {
      await this.#archive.remove(this.#policy, entry);
      this.#entries = this.#entries.filter((each) => each !== entry);
    }
  }
}

function expired(entries: SnapshotMetadata[], history: PolicySpec["history"], now: number): SnapshotMetadata[] {
  const oldest = now - (parseDuration(history?.retention ?? "") ?? DEFAULT_RETENTION_MS);
  const surplus = entries.length - (history?.limit ?? DEFAULT_LIMIT);
  return entries.slice(0, -1).filter(({ takenAt }, at) => at < surplus || takenAt < oldest);
}

function understood(entries: SnapshotMetadata[]): SnapshotMetadata[] {
  const newer = entries.find(({ version }) => version > SNAPSHOT_VERSION);
  if (newer) throw new NewerHistory(tooNew(`DriftSnapshot ${newer.name}`, newer.version));
  return entries;
}
