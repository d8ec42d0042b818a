import type { KubeObject } from "../../api/object.ts";
import { shareEqualParts } from "../../json/share.ts";
import type { Observation } from "../read/observation.ts";
import { isStub, MAX_PREFETCHED_SIZE, stubOf } from "../read/trim.ts";
import type { Listing, EventHandler } from "./reflector.ts";
import { hashSecretValues } from "./secret-hashes.ts";
import type { InitialListBuffer } from "./initial-list-buffer.ts";
import { type KnownState, equalIgnoringStatus } from "./ignore-status.ts";
import { keyOf, type Subscriber, Informer } from "./informer.ts";

interface CachedObject {
  /** Nearly always one, for which a Set costs several times as much. */
  readers: Subscriber[];
  /** As of the watch's position. The same object for as long as its substance is the same. */
  known?: KnownState;
}

const GONE: KnownState = { state: "gone" };

/**
 * What one watch knows of one kind: the objects that someone asked for, with Secrets sealed, and only the
 * resourceVersion of the others. A reader subscribes before it reads, so every later change wakes it.
 */
export class ObjectInformer extends Informer implements EventHandler {
  readonly #entries = new Map<string, CachedObject>();
  readonly #buffer: InitialListBuffer | undefined;
  #versions = new Map<string, string | undefined>();
  /** The object that was cached last. The next one shares its equal parts. */
  #latest: KubeObject | undefined;

  constructor(buffer?: InitialListBuffer) {
    super();
    this.#buffer = buffer;
  }

  get size(): number {
    return this.#versions.size;
  }

  subscribe(key: string, reader: Subscriber): void {
    const entry = this.#entries.get(key);
    if (!entry) this.#entries.set(key, { readers: [reader], known: undefined });
    else if (!entry.readers.includes(reader)) entry.readers.push(reader);
  }

  unsubscribe(key: string, reader: Subscriber): void {
    const entry = this.#entries.get(key);
    if (!entry) return;
    entry.readers = entry.readers.filter((each) => each !== reader);
    if (entry.readers.length === 0) this.#entries.delete(key);
  }

  /** Undefined when the server must be asked. Without its watch, the collection knows nothing. */
  recall(key: string): KnownState | undefined {
    const entry = this.#entries.get(key);
    if (!this.hasSynced() || !entry) return undefined;
    entry.known ??= this.#claim(key);
    return entry.known;
  }

  /** Takes the answer to a direct read, and returns the answer to pass on. */
  learn(key: string, answer: Observation): Observation {
    const read = answer.state === "present" ? this.#present(answer.object) : answer;
    this.#buffer?.drop(key);
    const entry = this.#entries.get(key);
    const live = this.hasSynced();
    if (!entry || read.state === "unobserved") return read;
    if (entry.known && equalIgnoringStatus(entry.known, read)) return entry.known;
    // Where the read and the watch disagree, neither is kept, and the server is asked until they agree.
    const version = read.state === "present" ? read.object.metadata.resourceVersion : undefined;
    entry.known = live && version === this.#versions.get(key) ? read : undefined;
    // Either may be the older one. If it is the read, no event will come to correct it.
    if (live && !entry.known) for (const reader of entry.readers) reader.onChange();
    return read;
  }

  /** What to keep of a listed object until its page is complete. */
  trim(object: KubeObject, size: number): KubeObject {
    const key = keyOf(object.metadata);
    if (this.#entries.has(key)) return hashSecretValues(object);
    if (this.starting && size <= MAX_PREFETCHED_SIZE) this.#buffer?.put(key, hashSecretValues(object));
    return stubOf(object);
  }

  listing(): Listing {
    const versions = new Map<string, string | undefined>();
    // A list proves absence only of what was asked for before it began.
    const found = new Map<string, KnownState>([...this.#entries.keys()].map((key) => [key, GONE]));
    return {
      add: (object) => {
        const key = keyOf(object.metadata);
        versions.set(key, object.metadata.resourceVersion);
        if (this.#entries.has(key) && !isStub(object)) found.set(key, this.#present(object));
        else found.delete(key);
      },
      complete: () => {
        this.#versions = versions;
        for (const [key, entry] of this.#entries) {
          const next = found.get(key);
          if (this.starting) entry.known = next;
          else if (next) update(entry, next);
          // It was subscribed to during the list, which therefore cannot confirm what its readers were given.
          else if (entry.known) update(entry, undefined);
        }
      },
    };
  }

  changed(object: KubeObject): void {
    const key = keyOf(object.metadata);
    this.#versions.set(key, object.metadata.resourceVersion);
    const entry = this.#entries.get(key);
    if (entry) update(entry, this.#present(object));
  }

  deleted({ metadata }: KubeObject): void {
    const key = keyOf(metadata);
    this.#versions.delete(key);
    update(this.#entries.get(key), GONE);
  }

  protected wakeAll(): void {
    const readers = new Set([...this.#entries.values()].flatMap((entry) => entry.readers));
    for (const reader of readers) reader.onChange();
  }

  protected forget(): void {
    this.#buffer?.clear();
    this.#versions.clear();
    for (const entry of this.#entries.values()) entry.known = undefined;
  }

  #claim(key: string): KnownState | undefined {
    const object = this.#buffer?.claim(key);
    const current = object && object.metadata.resourceVersion === this.#versions.get(key);
    return current ? this.#present(object) : undefined;
  }

  #present(object: KubeObject): KnownState {
    this.#latest = shareEqualParts(hashSecretValues(object), this.#latest);
    return { state: "present", object: this.#latest };
  }
}

function update(entry: CachedObject | undefined, next: KnownState | undefined): void {
  if (!entry || (entry.known && next && equalIgnoringStatus(entry.known, next))) return;
  entry.known = next;
  for (const reader of entry.readers) reader.onChange();
}
