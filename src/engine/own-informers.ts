import type { Logger } from "pino";
import { selectorText } from "../api/selector.ts";
import type { LabelSelector } from "../api/target.ts";
import { failedWith } from "../kube/errors.ts";
import type { Selection } from "../kube/objects.ts";
import { INSTALL_CRDS } from "../kube/own-kinds.ts";
import { reflect } from "../kube/informer/reflector.ts";
import type { Transport } from "../kube/transport.ts";
import { CRDS, type DiscoveryRefresher } from "./discovery-refresher.ts";
import { safeMessage } from "./log.ts";
import type { Store } from "./store.ts";

/** The operator is of no use without these watches, so it asks again sooner than for others. */
const LONGEST_DELAY_MS = 5000;
/** A CRD's last-applied annotation alone can be 256 KiB. */
const CRDS_A_PAGE = 25;

interface Fed {
  policies: Store;
  /** Absent where none is written. */
  reports?: Store;
  kinds: DiscoveryRefresher;
  /** Present under a selector. */
  share?: Pick<Store, "eventHandler">;
}

type Feed = ReturnType<Store["eventHandler"]>;

/** The watches that the operator itself lives on, and what keeps them from working. */
export class OwnInformers {
  readonly #transport: Transport;
  readonly #namespaces: readonly (string | undefined)[];
  readonly #labelSelector: string | undefined;
  readonly #log: Logger;
  readonly #notReadyReasons = new Map<string, string>();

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

  /** Resolves after the signal aborts. */
  async run(into: Fed, signal: AbortSignal): Promise<void> {
    const feeding = this.#namespaces.map(async (namespace) => {
      const policies = this.#feeder(
        { resource: into.policies.resource, namespace, labelSelector: this.#labelSelector },
        into.policies.eventHandler(namespace),
      );
      if (!into.reports) return policies(signal);
      const reports = this.#feeder(
        { resource: into.reports.resource, namespace },
        (into.share ?? into.reports).eventHandler(namespace),
      );
      // A check must know the report that it replaces, so reports come first. A share needs its policies to tell which
      // reports to keep, and holds the checks back itself.
      const [first, second] = into.share ? [policies, reports] : [reports, policies];
      let following: Promise<void> | undefined;
      await first(signal, () => {
        following ??= second(signal);
      });
      await following;
    });
    await Promise.all([...feeding, this.#feedKinds(into.kinds, signal)]);
  }

  #feeder(selection: Selection, feed: Feed) {
    return (signal: AbortSignal, onWatching?: () => void) => this.#feed(selection, feed, signal, onWatching);
  }

  #feed(selection: Selection, feed: Feed, signal: AbortSignal, onWatching?: () => void): Promise<void> {
    const { resource, namespace } = selection;
    const what = `${resource.plural} in ${namespace === undefined ? "all namespaces" : `namespace ${namespace}`}`;
    this.#notReadyReasons.set(what, `waiting for the list of ${what}`);
    const watching = () => {
      if (this.#notReadyReasons.delete(what)) this.#log.info(`watching ${what}`);
      onWatching?.();
    };
    const lost = (error: Error, lasting: boolean) => {
      const cause = failedWith(error, "not-found")
        ? `the CRDs are not installed; run: ${INSTALL_CRDS}`
        : safeMessage(error);
      const obstacle = `cannot watch ${what}, and will keep trying: ${cause}`;
      if (!lasting || this.#notReadyReasons.get(what) === obstacle) return;
      this.#notReadyReasons.set(what, obstacle);
      this.#log.error(obstacle);
    };
    const eventHandler = { ...feed, watching, lost };
    return reflect(this.#transport, selection, eventHandler, signal, { longestDelayMs: LONGEST_DELAY_MS });
  }

  #feedKinds(kinds: DiscoveryRefresher, signal: AbortSignal): Promise<void> {
    let told = false;
    const feed = kinds.eventHandler();
    const lost = (error: Error, lasting: boolean) => {
      feed.lost(error, lasting);
      if (told || !failedWith(error, "forbidden")) return;
      told = true;
      this.#log.warn(`CRDs are not watched, so a new or changed one shows only at a later check: ${error.message}`);
    };
    const watching = () => {
      told = false;
      feed.watching();
    };
    return reflect(this.#transport, { resource: CRDS, metadataOnly: true }, { ...feed, watching, lost }, signal, {
      pageSize: CRDS_A_PAGE,
    });
  }
}
