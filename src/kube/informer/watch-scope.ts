import { failedWith } from "../errors.ts";
import { listPages, PAGE_SIZE, type Selection } from "../objects.ts";
import { type EventHandler, reflect } from "./reflector.ts";
import type { Transport } from "../transport.ts";
import type { Informer, Subscriber } from "./informer.ts";

/** One watch of the whole cluster is considered from `MANY_NAMESPACES` on, and ended at `FEW_NAMESPACES`. */
const MANY_NAMESPACES = 5;
const FEW_NAMESPACES = 2;

export type SharedInformer = Informer & EventHandler & Required<Pick<Selection, "trim">>;

interface Watch<M> {
  informer: M;
  stop: AbortController;
}

export interface WatchScopeOptions<M> {
  transport: Transport;
  selection: Omit<Selection, "namespace">;
  mayWiden: boolean;
  /** Whether readers will come for most namespaces, so that the wide watch is the cheaper one from the start. */
  startWide?: () => boolean;
  newInformer(): M;
  /** Called when its last subscription has ended. */
  onUnused(): void;
}

/**
 * The watches of one kind: one for each namespace in use, or one for the whole cluster where that is permitted and
 * cheaper. A watch that is replaced is retired, which notifies its readers; they then join again.
 */
export class WatchScope<M extends SharedInformer> {
  readonly #options: WatchScopeOptions<M>;
  readonly #uses = new Map<string | undefined, number>();
  readonly #narrow = new Map<string | undefined, Watch<M>>();
  /** Unless it was started wide, no reader uses it until its watch has opened. */
  #wide?: Watch<M> & { serving: boolean };
  #widenAt = MANY_NAMESPACES;
  #gaveUp = false;

  constructor(options: WatchScopeOptions<M>) {
    this.#options = options;
  }

  /** The informer that covers this namespace, until it is retired. Each `join` is ended by one `leave`. */
  join(namespace: string | undefined): M {
    this.#uses.set(namespace, (this.#uses.get(namespace) ?? 0) + 1);
    if (!this.#wide && !this.#gaveUp && this.#options.startWide?.()) void this.#widen({ atOnce: true });
    if (this.#wide?.serving) return this.#wide.informer;
    if (this.#options.mayWiden && !this.#wide && this.#uses.size >= this.#widenAt) void this.#widen();
    return (this.#narrow.get(namespace) ?? this.#startNarrow(namespace)).informer;
  }

  leave(namespace: string | undefined): void {
    const left = (this.#uses.get(namespace) ?? 0) - 1;
    if (left > 0) return void this.#uses.set(namespace, left);
    this.#uses.delete(namespace);
    end(this.#narrow.get(namespace));
    this.#narrow.delete(namespace);
    if (this.#uses.size > (this.#options.startWide?.() ? 0 : FEW_NAMESPACES)) return;
    this.#endWide();
    this.#widenAt = MANY_NAMESPACES;
    if (this.#uses.size === 0) this.#options.onUnused();
  }

  stop(): void {
    this.#endNarrow();
    this.#endWide();
  }

  #startNarrow(namespace: string | undefined): Watch<M> {
    const watch = { informer: this.#options.newInformer(), stop: new AbortController() };
    this.#narrow.set(namespace, watch);
    // Deferred, so that the list keeps every object that is subscribed in the same tick.
    queueMicrotask(() => void this.#reflect(watch, namespace, watch.informer));
    return watch;
  }

  async #widen({ atOnce = false } = {}): Promise<void> {
    const wide = { informer: this.#options.newInformer(), stop: new AbortController(), serving: atOnce };
    const { informer, stop } = wide;
    this.#wide = wide;
    const cheaper = await (atOnce ? Promise.resolve(true) : this.#isCheaper(stop.signal).catch(() => false));
    if (stop.signal.aborted) return;
    if (!cheaper) return this.#giveUp();
    const handler: EventHandler = {
      listing: () => informer.listing(),
      changed: (object) => informer.changed(object),
      deleted: (object) => informer.deleted(object),
      watching: () => {
        if (stop.signal.aborted) return;
        informer.watching();
        wide.serving = true;
        this.#endNarrow();
      },
      lost: (error, lasting) =>
        !wide.serving || failedWith(error, "forbidden") ? this.#giveUp() : informer.lost(error, lasting),
    };
    await this.#reflect(wide, undefined, handler);
  }

  #reflect({ informer, stop }: Watch<M>, namespace: string | undefined, handler: EventHandler): Promise<void> {
    const { transport, selection } = this.#options;
    return reflect(transport, { ...selection, namespace, trim: informer.trim.bind(informer) }, handler, stop.signal);
  }

  /** The objects of other namespaces may be as many as those in use, and a page more for each watch that is saved. */
  async #isCheaper(signal: AbortSignal): Promise<boolean> {
    const { transport, selection } = this.#options;
    const first = await listPages(transport, { ...selection, metadataOnly: true, limit: 1 }, signal).next();
    const covered = [...this.#narrow.values()].reduce((sum, { informer }) => sum + informer.size, 0);
    // The server does not count under a selector, which keeps the list short by itself.
    return !first.done && (first.value.remaining ?? 0) <= 2 * covered + PAGE_SIZE * this.#uses.size;
  }

  /** The next attempt waits for more namespaces, not for a timer: an idle operator sends no requests. */
  #giveUp(): void {
    this.#endWide();
    this.#gaveUp = true;
    this.#widenAt = 2 * this.#uses.size;
  }

  #endWide(): void {
    end(this.#wide);
    this.#wide = undefined;
  }

  #endNarrow(): void {
    for (const watch of this.#narrow.values()) end(watch);
    this.#narrow.clear();
  }
}

/** One reader's interest in one object or list. Once its informer is retired, the reader must subscribe again. */
export class Subscription<M extends SharedInformer> {
  readonly informer: M;
  /** What the informer calls the object or list. */
  readonly key: string;
  readonly #scope: WatchScope<M>;
  readonly #namespace: string | undefined;
  readonly #reader: Subscriber;

  constructor(scope: WatchScope<M>, namespace: string | undefined, key: string, reader: Subscriber) {
    this.#scope = scope;
    this.#namespace = namespace;
    this.#reader = reader;
    this.key = key;
    this.informer = scope.join(namespace);
    this.informer.subscribe(key, reader);
  }

  release(): void {
    this.informer.unsubscribe(this.key, this.#reader);
    this.#scope.leave(this.#namespace);
  }
}

function end(watch: Watch<Informer> | undefined): void {
  watch?.stop.abort();
  watch?.informer.retire();
}
