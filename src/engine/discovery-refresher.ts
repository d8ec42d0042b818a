import type { Discovery, KindInventory, KindLookup } from "../kube/discovery/discovery.ts";
import type { ServerDiscovery } from "../kube/discovery/server-discovery.ts";
import type { EventHandler } from "../kube/informer/reflector.ts";
import type { Resource } from "../kube/resource.ts";
import type { Clock } from "../async/clock.ts";

export const CRDS: Resource = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  plural: "customresourcedefinitions",
  namespaced: false,
};

/** The server publishes a CRD's discovery entry and schema a moment after the CRD itself. */
const PUBLISHING_MS = 3000;

/** Keeps the discovery that all policies share up to date: by age, and at once where CRDs may be watched. */
export class DiscoveryRefresher {
  readonly discovery: Discovery;
  readonly #server: ServerDiscovery;
  /** `ServerDiscovery` requests the API groups for each of these lookups, so complete results are cached here. */
  #lookups: { resources: Map<string, KindLookup>; inventory?: KindInventory } = { resources: new Map() };
  readonly #clock: Clock;
  readonly #onChange: (group: string) => void;
  readonly #delayedRefreshes = new Map<string, () => void>();
  #refreshedAt: number;
  #request: string | undefined;
  #watched = false;

  constructor(discovery: ServerDiscovery, clock: Clock, onChange: (group: string) => void) {
    this.#server = discovery;
    this.discovery = {
      findKind: (apiVersion, kind, signal) => discovery.findKind(apiVersion, kind, signal),
      findSchemas: (apiVersion, signal) => discovery.findSchemas(apiVersion, signal),
      capabilities: (signal) => discovery.capabilities(signal),
      findResource: (word, signal) => this.#findResource(word, signal),
      listKinds: (signal) => this.#listKinds(signal),
    };
    this.#clock = clock;
    this.#onChange = onChange;
    this.#refreshedAt = clock.now();
  }

  /** Whether CRDs are being watched. */
  get watched(): boolean {
    return this.#watched;
  }

  refreshIfOlderThan(ms: number): void {
    if (Math.abs(this.#clock.now() - this.#refreshedAt) < ms) return;
    this.#refreshedAt = this.#clock.now();
    this.#server.refresh();
    this.#lookups = { resources: new Map() };
  }

  /** Once for all the checks that one request causes. */
  refreshFor(request: string): void {
    if (request !== this.#request) this.refreshIfOlderThan(0);
    this.#request = request;
  }

  /** Handles the events of CRDs. Only their names and versions are kept. */
  eventHandler(): EventHandler {
    let versions = new Map<string, string | undefined>();
    let listedBefore = false;
    let lostBefore = false;
    return {
      watching: () => {
        // The server may have come back as another version.
        if (!this.#watched && lostBefore) this.refreshIfOlderThan(0);
        this.#watched = true;
      },
      lost: () => {
        this.#watched = false;
        lostBefore = true;
      },
      listing: () => {
        const listed: typeof versions = new Map();
        return {
          add: ({ metadata }) => listed.set(metadata.name, metadata.resourceVersion),
          complete: () => {
            const names = listedBefore ? new Set([...versions.keys(), ...listed.keys()]) : [];
            for (const name of names) if (versions.get(name) !== listed.get(name)) this.#changed(name);
            versions = listed;
            listedBefore = true;
          },
        };
      },
      changed: ({ metadata }) => {
        versions.set(metadata.name, metadata.resourceVersion);
        this.#changed(metadata.name);
      },
      deleted: ({ metadata }) => {
        versions.delete(metadata.name);
        this.#changed(metadata.name);
      },
    };
  }

  stop(): void {
    for (const cancel of this.#delayedRefreshes.values()) cancel();
  }

  async #findResource(word: string, signal: AbortSignal): Promise<KindLookup> {
    const { resources } = this.#lookups;
    const lookup = resources.get(word) ?? (await this.#server.findResource(word, signal));
    if (lookup.state === "served") resources.set(word, lookup);
    return lookup;
  }

  async #listKinds(signal: AbortSignal): Promise<KindInventory> {
    const lookups = this.#lookups;
    const inventory = lookups.inventory ?? (await this.#server.listKinds(signal));
    if (inventory.unread.length === 0) lookups.inventory = inventory;
    return inventory;
  }

  /** A CRD's name is `PLURAL.GROUP`. */
  #changed(name: string): void {
    const group = name.slice(name.indexOf(".") + 1);
    const refresh = () => {
      this.refreshIfOlderThan(0);
      this.#onChange(group);
    };
    refresh();
    this.#delayedRefreshes.get(group)?.();
    const cancel = this.#clock.after(PUBLISHING_MS, () => {
      this.#delayedRefreshes.delete(group);
      refresh();
    });
    this.#delayedRefreshes.set(group, cancel);
  }
}
