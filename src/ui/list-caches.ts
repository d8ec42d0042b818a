import type { KubeObject } from "../api/object.ts";
import { keyOf } from "../kube/informer/informer.ts";
import { getObject, nameSelector, type Selection } from "../kube/objects.ts";
import type { Resource } from "../kube/resource.ts";
import type { Access } from "../stored/own-kinds.ts";
import { ListCache, FRESH_MS, type CachedList } from "./list-cache.ts";
import { ifAllowed, readProblem } from "./problem.ts";

/** A user with a right in few of many namespaces is asked about ten of them a second, on average. */
const REFUSAL_MS_EACH = 100;

export interface Bounds {
  /** A feed that nobody has read for this long ends. */
  idleMs: number;
  most: number;
}

/** The feeds of one resource, each of which begins when it is first read. */
export class ListCaches<T> {
  readonly #access: Access;
  readonly #base: Selection;
  readonly #keep: (object: KubeObject) => T;
  readonly #bounds: Bounds;
  /** The one that was read longest ago comes first. */
  readonly #open = new Map<string, { feed: ListCache<T>; timer: NodeJS.Timeout }>();

  constructor(access: Access, base: Selection, keep: (object: KubeObject) => T, bounds: Bounds) {
    this.#access = access;
    this.#base = base;
    this.#keep = keep;
    this.#bounds = bounds;
  }

  get resource(): Resource {
    return this.#base.resource;
  }

  list(narrowing: Omit<Selection, "resource">): Promise<CachedList<T>> {
    const key = JSON.stringify(narrowing);
    const known = this.#open.get(key);
    const entry = known ?? {
      feed: new ListCache(this.#access, { ...this.#base, ...narrowing }, this.#keep),
      timer: setTimeout(() => this.#end(key), this.#bounds.idleMs).unref(),
    };
    entry.timer.refresh();
    this.#open.delete(key);
    this.#open.set(key, entry);
    const [oldest = key] = this.#open.keys();
    if (this.#open.size > this.#bounds.most) this.#end(oldest);
    return entry.feed.read(Math.max(FRESH_MS, this.#open.size * REFUSAL_MS_EACH));
  }

  /** Either of list and get is right enough. */
  async one(namespace: string, name: string): Promise<T | "gone"> {
    const listed = await ifAllowed(this.list({ namespace, fieldSelector: nameSelector(name) }));
    if (listed) return listed.items.get(keyOf({ namespace, name })) ?? "gone";
    const { resource } = this;
    const { transport, signal } = this.#access;
    const object = await getObject(transport, { resource, namespace, name }, signal).catch((error: unknown) => {
      throw readProblem(error, resource);
    });
    return object ? this.#keep(object) : "gone";
  }

  #end(key: string): void {
    const entry = this.#open.get(key);
    this.#open.delete(key);
    clearTimeout(entry?.timer);
    void entry?.feed.close();
  }
}
