import type { KubeObject } from "../api/object.ts";
import type { JsonObject } from "../json/value.ts";
import { failedWith } from "../kube/errors.ts";
import { createObject, getObject, replaceObject } from "../kube/objects.ts";
import type { EventHandler } from "../kube/informer/reflector.ts";
import type { Address, Resource } from "../kube/resource.ts";
import type { Transport } from "../kube/transport.ts";

/** What the server held under a key at a resourceVersion. */
interface VersionedObject {
  object: KubeObject | undefined;
  version: string | undefined;
}

export type OnChange = (key: string, before: KubeObject | undefined, after: KubeObject | undefined) => void;

export function keyOf({ metadata }: KubeObject): string {
  return `${metadata.namespace}/${metadata.name}`;
}

/**
 * The objects of one of kubedrift's own kinds, by `namespace/name`. It shows a write of its own at once, and tells
 * `onChange` only of the writes of others.
 */
export class Store {
  readonly resource: Resource;
  readonly #transport: Transport;
  readonly #onChange: OnChange;
  readonly #objects = new Map<string, KubeObject>();
  /** A write's event can overtake its answer, so events wait here while their key is being written. */
  readonly #deferred = new Map<string, VersionedObject[]>();

  constructor(transport: Transport, resource: Resource, onChange: OnChange) {
    this.#transport = transport;
    this.resource = resource;
    this.#onChange = onChange;
  }

  get(key: string): KubeObject | undefined {
    return this.#objects.get(key);
  }

  /** The feed for one namespace, or for all. */
  eventHandler(namespace: string | undefined): Pick<EventHandler, "listing" | "changed" | "deleted"> {
    return {
      listing: () => {
        const listed = new Map<string, KubeObject>();
        return {
          add: (object) => listed.set(keyOf(object), object),
          complete: (version) => this.#replace(namespace, listed, version),
        };
      },
      changed: (object) => this.#see(keyOf(object), { object, version: object.metadata.resourceVersion }),
      deleted: (object) => this.#see(keyOf(object), { object: undefined, version: object.metadata.resourceVersion }),
    };
  }

  create(object: KubeObject, signal: AbortSignal): Promise<KubeObject> {
    return this.#write(object, signal, () => createObject(this.#transport, this.resource, object, signal));
  }

  update(object: KubeObject, signal: AbortSignal): Promise<KubeObject> {
    return this.#write(object, signal, (address) => replaceObject(this.#transport, address, { object }, signal));
  }

  updateStatus(stored: KubeObject, status: JsonObject, signal: AbortSignal): Promise<KubeObject> {
    const change = { object: { ...stored, status }, subresource: "status" };
    return this.#write(stored, signal, (address) => replaceObject(this.#transport, address, change, signal));
  }

  async #write(object: KubeObject, signal: AbortSignal, send: (address: Address) => Promise<KubeObject>) {
    const key = keyOf(object);
    const address = { resource: this.resource, namespace: object.metadata.namespace, name: object.metadata.name };
    const deferred: VersionedObject[] = [];
    this.#deferred.set(key, deferred);
    try {
      const written = await send(address);
      this.#keep(key, written);
      return written;
    } catch (error) {
      // The copy was out of date. Its watch may be down, so the retry cannot count on that.
      if (failedWith(error, "conflict", "not-found")) this.#set(key, await getObject(this.#transport, address, signal));
      throw error;
    } finally {
      this.#deferred.delete(key);
      for (const observedState of deferred) this.#see(key, observedState);
    }
  }

  /** A list overrides even newer versions: after etcd is restored, those are of a future that is not to be. */
  #replace(namespace: string | undefined, listed: Map<string, KubeObject>, version: string): void {
    for (const key of new Set([...this.#objects.keys(), ...listed.keys()])) {
      if (namespace !== undefined && !key.startsWith(`${namespace}/`)) continue;
      const deferred = this.#deferred.get(key);
      const object = listed.get(key);
      if (deferred) deferred.push({ object, version: object?.metadata.resourceVersion ?? version });
      else this.#set(key, object);
    }
  }

  #see(key: string, observedState: VersionedObject): void {
    const deferred = this.#deferred.get(key);
    if (deferred) deferred.push(observedState);
    else if (!isBefore(observedState.version, this.get(key)?.metadata.resourceVersion))
      this.#set(key, observedState.object);
  }

  #set(key: string, object: KubeObject | undefined): void {
    const before = this.get(key);
    if (before?.metadata.resourceVersion === object?.metadata.resourceVersion) return;
    this.#keep(key, object);
    this.#onChange(key, before, this.get(key));
  }

  /** An update without managedFields leaves the server's as they are. */
  #keep(key: string, object: KubeObject | undefined): void {
    if (object) this.#objects.set(key, { ...object, metadata: { ...object.metadata, managedFields: undefined } });
    else this.#objects.delete(key);
  }
}

/** The resourceVersions of a custom resource are etcd's revisions: decimal, and rising. */
function isBefore(a: string | undefined, b: string | undefined): boolean {
  return a !== undefined && b !== undefined && (a.length === b.length ? a < b : a.length < b.length);
}
