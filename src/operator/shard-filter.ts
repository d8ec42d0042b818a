import type { KubeObject } from "../api/object.ts";
import type { LabelSelector } from "../api/target.ts";
import { selects } from "../drift/target.ts";
import { objectAt, textAt } from "../json/value.ts";
import { untilAborted } from "../async/abort.ts";
import { KubeError } from "../kube/errors.ts";
import { getObject } from "../kube/objects.ts";
import type { ApiRequest, Transport } from "../kube/transport.ts";
import { keyOf, type Store } from "../engine/store.ts";

type StoreHandler = ReturnType<Store["eventHandler"]>;
/** Called for each event of another shard's report, with undefined for a deletion. */
type OnForeignReport = (key: string, report: KubeObject | undefined) => void;

/**
 * Keeps the stores to one selector's policies and their reports. A report has no label to select it by, so all of
 * them arrive, and of the others' only the key is kept.
 */
export class ShardFilter {
  readonly #transport: Transport;
  readonly #selector: LabelSelector;
  readonly #policies: Store;
  readonly #reports: Store;
  readonly #onForeignReport: OnForeignReport;
  /** The reports that exist, and are not in the store. */
  readonly #foreignKeys = new Set<string>();
  readonly #firstLists = new Map<string | undefined, Promise<void>>();

  constructor(
    transport: Transport,
    selector: LabelSelector,
    stores: { policies: Store; reports: Store },
    onForeignReport: OnForeignReport,
  ) {
    this.#onForeignReport = onForeignReport;
    this.#transport = transport;
    this.#selector = selector;
    this.#policies = stores.policies;
    this.#reports = stores.reports;
  }

  /** Handles the events of reports in one namespace, or for all. */
  eventHandler(namespace: string | undefined): StoreHandler {
    const store = this.#reports.eventHandler(namespace);
    let listed: () => void;
    this.#firstLists.set(namespace, new Promise((resolve) => (listed = resolve)));
    return {
      listing: () => {
        const found = new Map<string, KubeObject | undefined>();
        return {
          add: (report) => {
            const key = keyOf(report);
            found.set(key, this.#owns(key) ? report : undefined);
            if (!this.#owns(key)) this.#onForeignReport(key, report);
          },
          complete: (version) => {
            this.#replace(namespace, found, version);
            listed();
          },
        };
      },
      changed: (report) => {
        const key = keyOf(report);
        if (!this.#owns(key)) {
          this.#foreignKeys.add(key);
          return this.#onForeignReport(key, report);
        }
        this.#foreignKeys.delete(key);
        store.changed(report);
      },
      deleted: (report) => {
        if (this.#foreignKeys.delete(keyOf(report))) this.#onForeignReport(keyOf(report), undefined);
        store.deleted(report);
      },
    };
  }

  /** Call before each reconcile: fetches the report of a policy that has moved in, and drops that of one that has left. */
  async sync(key: string, signal: AbortSignal): Promise<void> {
    const [namespace, name = ""] = key.split("/");
    const listed = this.#firstLists.get(namespace) ?? this.#firstLists.get(undefined);
    if (listed) await untilAborted(listed, signal);
    if (this.#owns(key) && this.#foreignKeys.has(key)) {
      const report = await getObject(this.#transport, { resource: this.#reports.resource, namespace, name }, signal);
      // An event that came meanwhile has already handled it.
      if (this.#foreignKeys.delete(key) && report) this.#reports.eventHandler(namespace).changed(report);
    }
    if (!this.#owns(key)) this.#drop(key, namespace);
  }

  /** A check that was under way when its policy left must not write over the next shard's. */
  throwIfForeign({ body }: ApiRequest): void {
    const key = `${textAt(body, "metadata", "namespace")}/${textAt(body, "metadata", "name")}`;
    if (!this.#owns(key)) throw new KubeError("conflict", `the policy ${key} has left this shard`);
  }

  /** The labels decide, since a write that conflicts reads its policy back into the store, whatever they now are. */
  #owns(key: string): boolean {
    const policy = this.#policies.get(key);
    return policy !== undefined && selects(this.#selector, objectAt(policy.metadata, "labels"));
  }

  #drop(key: string, namespace: string | undefined): void {
    const [policy, report] = [this.#policies.get(key), this.#reports.get(key)];
    if (policy) this.#policies.eventHandler(namespace).deleted(policy);
    if (!report) return;
    this.#foreignKeys.add(key);
    this.#reports.eventHandler(namespace).deleted(report);
  }

  #replace(namespace: string | undefined, found: Map<string, KubeObject | undefined>, version: string): void {
    for (const key of this.#foreignKeys) {
      if (namespace === undefined || key.startsWith(`${namespace}/`)) this.#foreignKeys.delete(key);
    }
    const listing = this.#reports.eventHandler(namespace).listing();
    for (const [key, report] of found) {
      if (report && this.#owns(key)) listing.add(report);
      else this.#foreignKeys.add(key);
    }
    listing.complete(version);
  }
}
