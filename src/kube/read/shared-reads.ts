import type { KubeObject } from "../../api/object.ts";
import type { Address, Resource } from "../resource.ts";
import type { Transport } from "../transport.ts";
import { directLister } from "./lister.ts";
import { directObserver } from "./reader.ts";
import type { ClusterView } from "./view.ts";

/**
 * Direct reads for a command's one check. An object that a list's `keep` chooses answers the next read of it, once.
 * Absence is never kept, and always comes from a read of its own.
 */
export function sharedReads(transport: Transport): Omit<ClusterView, "discovery"> {
  const kept = new Map<string, KubeObject>();
  const keyOf = ({ apiVersion, plural }: Resource, { namespace = "", name }: Omit<Address, "resource">) =>
    `${apiVersion}/${plural}/${namespace}/${name}`;
  const direct = directObserver(transport);
  return {
    lister: directLister(transport, (resource, object) => kept.set(keyOf(resource, object.metadata), object)),
    observer: {
      ...direct,
      async observe(addresses, seen, signal) {
        signal.throwIfAborted();
        const rest = addresses.filter((address) => {
          const key = keyOf(address.resource, address);
          const object = kept.get(key);
          if (object) seen(address, { state: "present", object });
          return !kept.delete(key);
        });
        await direct.observe(rest, seen, signal);
      },
    },
  };
}
