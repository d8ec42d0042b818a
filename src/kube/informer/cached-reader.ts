import { holdsSecrets } from "../core-kinds.ts";
import type { Listed, Lister, ListQuery } from "../read/lister.ts";
import type { Observation, Observer } from "../read/observation.ts";
import { isStub } from "../read/trim.ts";
import { objectPath } from "../paths.ts";
import type { Address } from "../resource.ts";
import { TimeSlice } from "../../async/time-slice.ts";
import type { ObjectInformer } from "./object-informer.ts";
import type { MetadataInformer } from "./metadata-informer.ts";
import type { Subscriber, Informer } from "./informer.ts";
import { scopeOf, type SharedInformers } from "./shared-informers.ts";
import type { Subscription } from "./watch-scope.ts";

export interface Reads {
  observer: Observer;
  lister: Lister;
}

/** The reads of one check. `observer` and `lister` give Secrets sealed. */
export interface CheckReads extends Reads {
  /** Gives a Secret with its values, for a source that is made from them. */
  unsealing: Observer;
  /** Ends the subscriptions that this pass did not renew. Returns a warning for each kind that is not watched. */
  finish(): string[];
}

interface ObjectHold extends Subscription<ObjectInformer> {
  /** A Secret as this reader read it from the server. It stands for as long as the cache gives the same sealed copy. */
  unsealed?: { sealed: Observation; read: Observation };
}

type AnySubscription = Subscription<ObjectInformer> | Subscription<MetadataInformer>;

interface PassState {
  fresh: boolean;
  renewed: Set<AnySubscription>;
  warnings: Map<string, string>;
}

/** One reader's use of the shared watches: it is woken by a change of whatever its latest pass read. */
export class CachedReader {
  readonly #informers: SharedInformers;
  readonly #direct: Reads;
  readonly #reader: Subscriber;
  readonly #objects = new Map<string, ObjectHold>();
  readonly #lists = new Map<string, Subscription<MetadataInformer>>();

  /** `direct` answers whatever the watches cannot. */
  constructor(informers: SharedInformers, direct: Reads, wake: () => void) {
    this.#informers = informers;
    this.#direct = direct;
    this.#reader = { onChange: wake };
  }

  /** A watch trails the server by a moment. A `fresh` pass asks the server, and so sees every write before it. */
  begin({ fresh }: { fresh: boolean }): CheckReads {
    const pass: PassState = { fresh, renewed: new Set(), warnings: new Map() };
    const observer = (unseal: boolean): Observer => ({
      observe: (addresses, seen, signal) => this.#observe({ ...pass, unseal }, addresses, seen, signal),
    });
    return {
      observer: observer(false),
      unsealing: observer(true),
      lister: { list: (query, signal) => this.#list(pass, query, signal) },
      finish: () => {
        this.#keepOnly(pass.renewed);
        return [...new Set(pass.warnings.values())].sort();
      },
    };
  }

  release(): void {
    this.#keepOnly(new Set());
  }

  async #observe<A extends Address>(
    pass: PassState & { unseal: boolean },
    addresses: readonly A[],
    seen: (address: A, observation: Observation) => void,
    signal: AbortSignal,
  ): Promise<void> {
    signal.throwIfAborted();
    const holds = new Map(addresses.map((address) => [address, this.#holdObject(address, pass)]));
    // A first list that is on its way will answer more cheaply than direct reads.
    for (const informer of new Set([...holds.values()].map((hold) => hold?.informer))) await informer?.started(signal);

    const needsValues = ({ resource }: Address) => pass.unseal && holdsSecrets(resource);
    const unknown: A[] = [];
    const turn = new TimeSlice();
    for (const address of addresses) {
      const known = pass.fresh ? undefined : recall(holds.get(address), needsValues(address));
      if (known) seen(address, known);
      else unknown.push(address);
      if (turn.isOver) await turn.yield(signal);
    }
    if (unknown.length === 0) return;

    const learn = (address: A, read: Observation) => {
      const hold = holds.get(address);
      if (!hold || read.state === "unobserved") return seen(address, read);
      warn(pass, address, hold.informer);
      const sealed = hold.informer.learn(hold.key, read);
      if (needsValues(address)) hold.unsealed = { sealed, read };
      seen(address, needsValues(address) ? read : sealed);
    };
    await this.#direct.observer.observe(unknown, learn, signal);
  }

  async #list(pass: PassState, query: ListQuery, signal: AbortSignal): Promise<Listed> {
    const hold = renew(this.#lists, scopeOf(query), () => this.#informers.subscribeToList(query, this.#reader));
    pass.renewed.add(hold);
    if (query.lastApplied) hold.informer.keepLastApplied(hold.key);
    await hold.informer.started(signal);
    const objects = hold.informer.recall(hold.key);
    const lacksAnnotations = query.lastApplied && objects?.some(isStub);
    if (objects && !pass.fresh && !lacksAnnotations) return { state: "listed", objects };
    const listed = await this.#direct.lister.list(query, signal);
    if (listed.state !== "listed") return listed;
    warn(pass, query, hold.informer);
    if (lacksAnnotations) hold.informer.fillStubs(listed.objects);
    return listed;
  }

  #holdObject(address: Address, { renewed }: PassState): ObjectHold | undefined {
    if (!isAddressable(address)) return undefined;
    // A template would keep each of its pieces in memory.
    const id = [scopeOf(address), address.name].join(" ");
    const hold = renew(this.#objects, id, () => this.#informers.subscribe(address, this.#reader));
    renewed.add(hold);
    return hold;
  }

  #keepOnly(kept: ReadonlySet<AnySubscription>): void {
    for (const holds of [this.#objects, this.#lists]) {
      for (const [id, hold] of holds) {
        if (kept.has(hold)) continue;
        holds.delete(id);
        hold.release();
      }
    }
  }
}

function renew<H extends AnySubscription>(holds: Map<string, H>, id: string, subscribe: () => H): H {
  const before = holds.get(id);
  if (before && !before.informer.retired) return before;
  const hold = subscribe();
  holds.set(id, hold);
  before?.release();
  return hold;
}

function recall(hold: ObjectHold | undefined, needsValues: boolean): Observation | undefined {
  const known = hold?.informer.recall(hold.key);
  if (!needsValues || known?.state !== "present") return known;
  return hold?.unsealed?.sealed === known ? hold.unsealed.read : undefined;
}

/** A name that no request can carry is left to the direct reader, which says what is wrong with it. */
function isAddressable(address: Address): boolean {
  try {
    objectPath(address);
    return true;
  } catch {
    return false;
  }
}

function warn({ warnings }: PassState, query: ListQuery, { problem }: Informer): void {
  if (problem === undefined) return;
  const where = query.namespace === undefined ? "" : ` in namespace ${query.namespace}`;
  const effect = "are not watched, so a change shows only at the next check";
  warnings.set(scopeOf(query), `${query.resource.kind} objects${where} ${effect}: ${problem}`);
}
