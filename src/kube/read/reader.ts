import type { KubeObject } from "../../api/object.ts";
import { AbortScope } from "../../async/abort.ts";
import { failedWith, KubeError, toUnobserved } from "../errors.ts";
import { getObject, listPages, nameSelector, PAGE_SIZE, type Selection } from "../objects.ts";
import type { Observation, Observer } from "./observation.ts";
import { objectPath } from "../paths.ts";
import { ListAhead, type Pages } from "./read-ahead.ts";
import type { Address, Resource } from "../resource.ts";
import type { Transport } from "../transport.ts";
import { isStub, MAX_PREFETCHED_SIZE, stubOf } from "./trim.ts";
import { Wanted } from "./wanted.ts";

/** How much the lists that are read ahead may keep of objects that nobody has asked for yet, in characters of JSON. */
const READ_AHEAD_BUDGET = 24 * 2 ** 20;

/** Reads now, by paged LIST or by GET, whichever is cheaper and permitted. */
export function directObserver(transport: Transport): Observer {
  let expected = new Map<string, Expectation>();
  let budget = { characters: READ_AHEAD_BUDGET };
  return {
    expect(addresses, signal) {
      for (const address of addresses) {
        const key = keyOf(address);
        const expectation = expected.get(key) ?? new Expectation(transport, address.resource, budget, signal);
        expected.set(key, expectation);
        expectation.wanted.add(address);
      }
      for (const expectation of expected.values()) expectation.readAhead();
    },

    async observe<A extends Address>(
      addresses: readonly A[],
      seen: (address: A, observation: Observation) => void,
      signal: AbortSignal,
    ) {
      signal.throwIfAborted();
      const begun = expected;
      expected = new Map();
      budget = { characters: READ_AHEAD_BUDGET };
      const scope = new AbortScope(signal);
      const reads = new Map<string, ResourceRead<A>>();
      try {
        for (const address of addresses) {
          const key = keyOf(address);
          const read = reads.get(key) ?? new ResourceRead(transport, address.resource, seen, scope.signal);
          reads.set(key, read);
          read.want(address);
        }
        await Promise.all([...reads].map(([key, read]) => read.run(begun.get(key)?.list)));
      } catch (error) {
        scope.abort(error);
        throw error;
      } finally {
        scope.end();
      }
    },
  };
}

function keyOf({ resource }: Address): string {
  return `${resource.apiVersion}/${resource.plural}`;
}

/** What is known so far of the objects that will be wanted of one resource. It begins one list at most. */
class Expectation {
  readonly wanted: Wanted<Address>;
  list: ListAhead | undefined;
  readonly #begin: (namespace: string | undefined) => Pages;

  constructor(transport: Transport, resource: Resource, budget: { characters: number }, signal: AbortSignal) {
    this.wanted = new Wanted(resource);
    const trim = (object: KubeObject, size: number) => {
      if (this.wanted.has(object.metadata)) return object;
      if (size > Math.min(MAX_PREFETCHED_SIZE, budget.characters)) return stubOf(object);
      budget.characters -= size;
      return object;
    };
    this.#begin = (namespace) => pagesOf(transport, { resource, namespace, trim }, signal);
  }

  readAhead(): void {
    const { wanted } = this;
    if (this.list) return this.list.advance();
    const [only, ...others] = wanted.namespaces;
    const namespace = others.length > 0 ? undefined : only;
    // Only a list that these objects alone are worth, in pages of full size.
    if (!wanted.isWorthListing(namespace) || wanted.pageSize(namespace) < PAGE_SIZE) return;
    this.list = new ListAhead(namespace, this.#begin(namespace), (page, pagesRead) =>
      wanted.isWorthReading(namespace, pagesRead * PAGE_SIZE + (page.remaining ?? pagesRead * PAGE_SIZE), PAGE_SIZE),
    );
  }
}

/** Narrows from the whole cluster to a namespace to one object. Each step leaves what it could not settle to the next. */
class ResourceRead<A extends Address> {
  readonly #transport: Transport;
  readonly #resource: Resource;
  readonly #seen: (address: A, observation: Observation) => void;
  readonly #signal: AbortSignal;
  readonly #wanted: Wanted<A>;

  constructor(
    transport: Transport,
    resource: Resource,
    seen: (address: A, observation: Observation) => void,
    signal: AbortSignal,
  ) {
    this.#transport = transport;
    this.#resource = resource;
    this.#seen = seen;
    this.#signal = signal;
    this.#wanted = new Wanted(resource);
  }

  want(address: A): void {
    try {
      objectPath(address);
    } catch (error) {
      this.#seen(address, toUnobserved(error));
      return;
    }
    this.#wanted.add(address);
  }

  async run(begun: ListAhead | undefined): Promise<void> {
    const wanted = this.#wanted;
    const listed = new Set<string | undefined>();
    if (begun) {
      const dropped = new Set<string>();
      await this.#list(begun.namespace, PAGE_SIZE, begun.take(), dropped);
      // What it dropped before that was known to be wanted may be worth a second list.
      if (dropped.size === 0) listed.add(begun.namespace);
    }
    const listIfWorthIt = async (namespace: string | undefined) => {
      if (listed.has(namespace) || !wanted.isWorthListing(namespace)) return;
      const limit = wanted.pageSize(namespace);
      await this.#list(namespace, limit, this.#pages({ resource: this.#resource, namespace, limit }));
    };
    await listIfWorthIt(undefined);
    await Promise.all(
      wanted.namespaces.map(async (namespace) => {
        await listIfWorthIt(namespace);
        const get = async (name: string) => this.#settle(namespace, name, await this.#get(namespace, name));
        await Promise.all(wanted.namesIn(namespace).map(get));
      }),
    );
  }

  /**
   * Lists one namespace, or all, for as long as that is cheaper than the next narrower step. `dropped` gets the objects
   * that exist but whose content the list did not keep; they are left for that step.
   */
  async #list(namespace: string | undefined, limit: number, pages: Pages, dropped = new Set<string>()): Promise<void> {
    let listed = 0;
    for await (const page of pages) {
      if (page instanceof KubeError) {
        // Narrower requests can get round a missing right, a slow list or one unreadable object, but not these.
        const hopeless = failedWith(page, "unreachable", "tls", "credentials", "unauthorized", "throttled", "closed");
        if (hopeless) this.#settleAll(namespace, toUnobserved(page));
        return;
      }
      // A CRD that was made anew in the other scope lists objects that are not the ones asked about.
      if (page.items.some(({ metadata }) => Boolean(metadata.namespace) !== this.#resource.namespaced)) return;
      for (const object of page.items) {
        const [within, name] = [namespace ?? object.metadata.namespace ?? "", object.metadata.name];
        if (!isStub(object)) this.#settle(within, name, { state: "present", object });
        else if (this.#wanted.has({ namespace: within, name })) dropped.add(`${within}/${name}`);
      }
      if (page.last) return this.#settleAll(namespace, { state: "gone" }, dropped);
      listed += Math.max(limit, page.items.length);
      // Without a count, guess that as much lies ahead as behind: the waste is then bounded too.
      if (!this.#wanted.isWorthReading(namespace, page.remaining ?? listed, limit)) return;
    }
  }

  #pages(selection: Selection & { limit?: number }): Pages {
    const trim = (object: KubeObject) => (this.#wanted.has(object.metadata) ? object : stubOf(object));
    return pagesOf(this.#transport, { ...selection, trim }, this.#signal);
  }

  async #get(namespace: string, name: string): Promise<Observation> {
    const resource = this.#resource;
    try {
      return found(await getObject(this.#transport, { resource, namespace, name }, this.#signal));
    } catch (error) {
      this.#signal.throwIfAborted();
      if (!failedWith(error, "forbidden")) return toUnobserved(error);
      // A list of one name is open to a role with only `list`, even one that is bound to resourceNames.
      const selection = { resource, namespace, fieldSelector: nameSelector(name) };
      for await (const page of pagesOf(this.#transport, selection, this.#signal)) {
        if (page instanceof KubeError) return toUnobserved(page.failure === "forbidden" ? error : page);
        const object = page.items.find((item) => item.metadata.name === name);
        if (object) return found(object);
      }
      return found(undefined);
    }
  }

  #settle(namespace: string, name: string, observation: Observation): void {
    this.#signal.throwIfAborted();
    for (const address of this.#wanted.take(namespace, name)) this.#seen(address, observation);
  }

  #settleAll(namespace: string | undefined, observation: Observation, except?: ReadonlySet<string>): void {
    for (const each of namespace === undefined ? this.#wanted.namespaces : [namespace]) {
      for (const name of this.#wanted.namesIn(each)) {
        if (!except?.has(`${each}/${name}`)) this.#settle(each, name, observation);
      }
    }
  }
}

/** Yields a failed read rather than throw it, to keep it apart from what `seen` throws. */
async function* pagesOf(transport: Transport, selection: Selection & { limit?: number }, signal: AbortSignal): Pages {
  try {
    yield* listPages(transport, selection, signal);
  } catch (error) {
    signal.throwIfAborted();
    yield error instanceof KubeError ? error : new KubeError("malformed", toUnobserved(error).message);
  }
}

function found(object: KubeObject | undefined): Observation {
  return object ? { state: "present", object } : { state: "gone" };
}
