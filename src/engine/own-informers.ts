import type { Logger } from "pino";
import { selectorText } from "../api/selector.ts";
import type { LabelSelector } from "../api/target.ts";
import { failedWith } from "../kube/errors.ts";
import { type EventHandler, reflect } from "../kube/informer/reflector.ts";
import type { Selection } from "../kube/objects.ts";
import { INSTALL_CRDS } from "../kube/own-kinds.ts";
import type { Transport } from "../kube/transport.ts";
import { CRDS, type DiscoveryRefresher } from "./discovery-refresher.ts";
import { safeMessage } from "./log.ts";
import type { Store } from "./store.ts";

/** The operator is of no use without these watches, so it retries them sooner than others. */
const LONGEST_DELAY_MS = 5000;
/** A CRD's last-applied annotation alone can be 256 KiB. */
const CRDS_A_PAGE = 25;

/** What the watches keep up to date. */
interface OwnCaches {
  policies: Store;
  /** Absent where none is written. */
  reports?: Store;
  kinds: DiscoveryRefresher;
  /** Only under a shard selector. */
  shardFilter?: Pick<Store, "eventHandler">;
}

type StoreHandler = ReturnType<Store["eventHandler"]>;

/** The watches of policies, reports and CRDs, and why they do not work if they do not. */
export class OwnInformers {
  readonly #transport: Transport;
  readonly #namespaces: readonly (string | undefined)[];
  readonly #labelSelector: string | undefined;
  readonly #log: Logger;
  readonly #notReadyReasons = new Map<string, string>();
  /** The selections that were listed, and whose watch has not been lost for long. */
  readonly #working = new Set<Selection>();
  readonly #selections = new Map<string | undefined, Selection[]>();
  #onChange = () => {};

  constructor(
    transport: Transport,
    { namespaces, selector }: { namespaces: readonly string[]; selector?: LabelSelector },
    log: Logger,
  ) {
    this.#transport = transport;
    this.#namespaces = namespaces.length > 0 ? [...new Set(namespaces)] : [undefined];
    this.#labelSelector = selectorText(selector);
    this.#log = log;
  }

  notReadyReasons(): string[] {
    return [...this.#notReadyReasons.values()];
  }

  /** The namespaces whose policies or reports are not being watched. */
  unwatchedNamespaces(): string[] | "all" {
    const unwatched = this.#namespaces.filter((namespace) => !this.#isWatched(namespace));
    return unwatched.length === this.#namespaces.length ? "all" : unwatched.filter((each) => each !== undefined);
  }

  /** Sets the listener for changes of `unwatchedNamespaces`. */
  onChange(listener: () => void): void {
    this.#onChange = listener;
  }

  /** Resolves after the signal aborts. */
  async run(caches: OwnCaches, signal: AbortSignal): Promise<void> {
    const watching = this.#namespaces.map((namespace) => this.#watchNamespace(namespace, caches, signal));
    await Promise.all([...watching, this.#watchCrds(caches.kinds, signal)]);
  }

  async #watchNamespace(namespace: string | undefined, caches: OwnCaches, signal: AbortSignal): Promise<void> {
    const policies = {
      selection: { resource: caches.policies.resource, namespace, labelSelector: this.#labelSelector },
      handler: caches.policies.eventHandler(namespace),
    };
    const reports = caches.reports && {
      selection: { resource: caches.reports.resource, namespace },
      handler: (caches.shardFilter ?? caches.reports).eventHandler(namespace),
    };
    this.#selections.set(namespace, reports ? [policies.selection, reports.selection] : [policies.selection]);
    // A check must know the report that it replaces, so reports come first. A shard filter needs its policies to tell
    // which reports to keep, and holds the checks back itself.
    const [first, second] = reports && !caches.shardFilter ? [reports, policies] : [policies, reports];
    let following: Promise<void> | undefined;
    await this.#watch(first.selection, first.handler, signal, () => {
      following ??= second && this.#watch(second.selection, second.handler, signal);
    });
    await following;
  }

  #watch(selection: Selection, store: StoreHandler, signal: AbortSignal, onWatching?: () => void): Promise<void> {
    const { resource, namespace } = selection;
    const what = `${resource.plural} in ${namespace === undefined ? "all namespaces" : `namespace ${namespace}`}`;
    this.#notReadyReasons.set(what, `waiting for the list of ${what}`);
    const handler: EventHandler = {
      ...store,
      listing: () => {
        const listing = store.listing();
        const complete = (resourceVersion: string) => {
          // Before the list starts any check, so that the heartbeat precedes the first report.
          this.#setWorking(selection, true);
          listing.complete(resourceVersion);
        };
        return { ...listing, complete };
      },
      watching: () => {
        if (this.#notReadyReasons.delete(what)) this.#log.info(`watching ${what}`);
        onWatching?.();
      },
      lost: (error, lasting) => {
        if (!lasting) return;
        this.#setWorking(selection, false);
        const cause = failedWith(error, "not-found")
          ? `the CRDs are not installed; run: ${INSTALL_CRDS}`
          : safeMessage(error);
        const reason = `cannot watch ${what}, and will keep trying: ${cause}`;
        if (this.#notReadyReasons.get(what) !== reason) this.#log.error(reason);
        this.#notReadyReasons.set(what, reason);
      },
    };
    return reflect(this.#transport, selection, handler, signal, { longestDelayMs: LONGEST_DELAY_MS });
  }

  #isWatched(namespace: string | undefined): boolean {
    return this.#selections.get(namespace)?.every((selection) => this.#working.has(selection)) ?? false;
  }

  #setWorking(selection: Selection, working: boolean): void {
    const before = this.#isWatched(selection.namespace);
    if (working) this.#working.add(selection);
    else this.#working.delete(selection);
    if (before !== this.#isWatched(selection.namespace)) this.#onChange();
  }

  #watchCrds(kinds: DiscoveryRefresher, signal: AbortSignal): Promise<void> {
    let warned = false;
    const handler = kinds.eventHandler();
    const lost = (error: Error, lasting: boolean) => {
      handler.lost(error, lasting);
      if (warned || !failedWith(error, "forbidden")) return;
      warned = true;
      this.#log.warn(`CRDs are not watched, so a new or changed one shows only at a later check: ${error.message}`);
    };
    const watching = () => {
      warned = false;
      handler.watching();
    };
    return reflect(this.#transport, { resource: CRDS, metadataOnly: true }, { ...handler, watching, lost }, signal, {
      pageSize: CRDS_A_PAGE,
    });
  }
}
