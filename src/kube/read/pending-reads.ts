import { holdsSecrets } from "../core-kinds.ts";
import { PAGE_SIZE } from "../objects.ts";
import type { Address, Resource } from "../resource.ts";

interface Costs {
  /** Up to this many requests, no list is tried. */
  fewRequests: number;
  /** How many listed objects cost as much as one GET. */
  itemsPerGet: number;
}

const ORDINARY: Costs = { fewRequests: 8, itemsPerGet: 25 };
// A list of Secrets brings in values that nobody asked about, and Helm's releases, which are large.
const OF_SECRETS: Costs = { fewRequests: 50, itemsPerGet: 4 };

/**
 * The objects of one resource that are still to be read, and whether listing them is cheaper than getting each.
 * A cluster-scoped kind has the namespace "", and an undefined namespace stands for all.
 */
export class PendingReads<A extends Address> {
  readonly #namespaced: boolean;
  readonly #costs: Costs;
  readonly #byNamespace = new Map<string, Map<string, A[]>>();

  constructor(resource: Resource) {
    this.#namespaced = resource.namespaced;
    this.#costs = holdsSecrets(resource) ? OF_SECRETS : ORDINARY;
  }

  get namespaces(): string[] {
    return [...this.#byNamespace].flatMap(([namespace, names]) => (names.size > 0 ? [namespace] : []));
  }

  namesIn(namespace: string): string[] {
    return [...(this.#byNamespace.get(namespace)?.keys() ?? [])];
  }

  add(address: A): void {
    const namespace = this.#namespaced ? (address.namespace ?? "") : "";
    const names = this.#byNamespace.get(namespace) ?? new Map<string, A[]>();
    this.#byNamespace.set(namespace, names.set(address.name, [...(names.get(address.name) ?? []), address]));
  }

  has({ namespace = "", name }: { namespace?: string; name: string }): boolean {
    return this.#byNamespace.get(namespace)?.has(name) ?? false;
  }

  /** Removes the object, and returns its addresses. */
  take(namespace: string, name: string): A[] {
    const names = this.#byNamespace.get(namespace);
    const addresses = names?.get(name) ?? [];
    names?.delete(name);
    return addresses;
  }

  isWorthListing(namespace: string | undefined): boolean {
    const { fewRequests } = this.#costs;
    if (namespace !== undefined) return this.#count(namespace) > fewRequests;
    return this.namespaces.length > 1 && this.#requestsByNamespace() > fewRequests;
  }

  pageSize(namespace: string | undefined): number {
    return Math.min(PAGE_SIZE, this.#count(namespace) * this.#costs.itemsPerGet);
  }

  /** Whether listing this many objects is cheaper than the next narrower step. */
  isWorthReading(namespace: string | undefined, objects: number, pageSize: number): boolean {
    if (objects > this.#count(namespace) * this.#costs.itemsPerGet) return false;
    return namespace !== undefined || objects / pageSize <= this.#requestsByNamespace();
  }

  #count(namespace: string | undefined): number {
    if (namespace !== undefined) return this.#byNamespace.get(namespace)?.size ?? 0;
    return [...this.#byNamespace.values()].reduce((sum, names) => sum + names.size, 0);
  }

  #requestsByNamespace(): number {
    const requests = (wanted: number) => (wanted > this.#costs.fewRequests ? Math.ceil(wanted / PAGE_SIZE) : wanted);
    return [...this.#byNamespace.values()].reduce((sum, names) => sum + requests(names.size), 0);
  }
}
