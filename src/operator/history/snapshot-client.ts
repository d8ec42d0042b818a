import { API_VERSION, GROUP } from "../../api/names.ts";
import type { KubeObject } from "../../api/object.ts";
import {
  cutName,
  POLICY_LABEL,
  POLICY_UID_LABEL,
  policyLabel,
  readSnapshot,
  type Snapshot,
  type StoredSnapshot,
  sequenceOf,
} from "../../api/snapshot.ts";
import { textAt } from "../../json/value.ts";
import { failedWith } from "../../kube/errors.ts";
import { createObject, deleteObject, getObject, listPages } from "../../kube/objects.ts";
import { SNAPSHOTS as resource } from "../../kube/own-kinds.ts";
import type { Transport } from "../../kube/transport.ts";
import { ownedBy } from "../../engine/policy.ts";
import { fitSnapshot } from "./fit.ts";

// A list of metadata alone must tell whether a result is new, and what has expired.
const FINGERPRINT = `${GROUP}/fingerprint`;
const TAKEN_AT = `${GROUP}/taken-at`;
const VERSION = `${GROUP}/snapshot-version`;
/** Leaves room in a name for part of the policy's uid, and a number. */
const STEM_LENGTH = 253 - 1 - 8 - 1 - 15;

/** What is kept in memory of a stored snapshot. */
export interface SnapshotMetadata {
  name: string;
  uid: string;
  takenAt: number;
  version: number;
  fingerprint?: string;
}

/** The DriftSnapshots on the server. Lists are oldest first. */
export class SnapshotClient {
  readonly #transport: Transport;
  readonly #signal: AbortSignal;
  /** Writes go one at a time, so that a wave of them takes no connections from the checks. */
  #written: Promise<unknown> = Promise.resolve();

  constructor(transport: Transport, signal: AbortSignal) {
    this.#transport = transport;
    this.#signal = signal;
  }

  /** By the uid of their policy. */
  async index(
    namespace: string | undefined,
    labelSelector = POLICY_UID_LABEL,
  ): Promise<Map<string, SnapshotMetadata[]>> {
    const index = new Map<string, SnapshotMetadata[]>();
    const selection = { resource, namespace, labelSelector, metadataOnly: true };
    for await (const { items } of listPages(this.#transport, selection, this.#signal)) {
      for (const item of items) {
        const key = indexKey(item.metadata.namespace, textAt(item.metadata, "labels", POLICY_UID_LABEL));
        index.set(key, [...(index.get(key) ?? []), entryOf(item)]);
      }
    }
    for (const entries of index.values()) entries.sort((a, b) => sequenceOf(a.name) - sequenceOf(b.name));
    return index;
  }

  async list({ metadata: { namespace, uid } }: KubeObject): Promise<SnapshotMetadata[]> {
    return (await this.index(namespace, `${POLICY_UID_LABEL}=${uid}`)).get(indexKey(namespace, uid)) ?? [];
  }

  async read({ metadata: { namespace } }: KubeObject, { name }: SnapshotMetadata): Promise<StoredSnapshot> {
    return readSnapshot((await getObject(this.#transport, { resource, namespace, name }, this.#signal))?.spec);
  }

  /** One request. The name follows from the entry before, so a repeat of it conflicts and stores nothing twice. */
  async add(
    policy: KubeObject,
    after: SnapshotMetadata | undefined,
    snapshot: Snapshot,
    fingerprint: string,
  ): Promise<SnapshotMetadata> {
    const { name, namespace, uid = "" } = policy.metadata;
    const number = String(sequenceOf(after?.name ?? "") + 1).padStart(6, "0");
    const metadata = {
      name: `${cutName(name, STEM_LENGTH)}-${uid.slice(0, 8)}-${number}`,
      namespace,
      labels: { [POLICY_LABEL]: policyLabel(name), [POLICY_UID_LABEL]: uid },
      annotations: { [FINGERPRINT]: fingerprint, [TAKEN_AT]: snapshot.takenAt, [VERSION]: String(snapshot.version) },
      ownerReferences: ownedBy(policy),
    };
    const object = () => ({ apiVersion: API_VERSION, kind: resource.kind, metadata, spec: fitSnapshot(snapshot) });
    return entryOf(await this.#inTurn(() => createObject(this.#transport, resource, object(), this.#signal)));
  }

  async remove({ metadata: { namespace } }: KubeObject, { name, uid }: SnapshotMetadata): Promise<void> {
    try {
      await this.#inTurn(() => deleteObject(this.#transport, { resource, namespace, name }, { uid }, this.#signal));
    } catch (error) {
      if (!failedWith(error, "not-found")) throw error;
    }
  }

  #inTurn<T>(write: () => Promise<T>): Promise<T> {
    const written = this.#written.then(write);
    this.#written = written.catch(() => {});
    return written;
  }
}

/** With the namespace, since anyone may put another policy's uid in a label of their own. */
export function indexKey(namespace: string | undefined, policyUid: string | undefined): string {
  return `${namespace}/${policyUid}`;
}

function entryOf({ metadata }: KubeObject): SnapshotMetadata {
  const annotation = (key: string) => textAt(metadata, "annotations", key);
  return {
    name: metadata.name,
    uid: metadata.uid ?? "",
    takenAt: Date.parse(annotation(TAKEN_AT) ?? "") || Date.parse(textAt(metadata, "creationTimestamp") ?? ""),
    version: Number(annotation(VERSION)) || 0,
    fingerprint: annotation(FINGERPRINT),
  };
}
