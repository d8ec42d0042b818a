import { untilAborted } from "../../async/abort.ts";
import type { Observation } from "../../kube/read/observation.ts";
import type { Address } from "../../kube/resource.ts";
import type { ClusterView } from "../../kube/read/view.ts";
import type { AccessCheck } from "./access-check.ts";
import type { NamedFlux } from "./named-flux.ts";

/** A read that the policy may not make never reaches `view`, so it starts no watch and reads no cache. */
export function filterView(view: ClusterView, access: AccessCheck, flux: NamedFlux): ClusterView {
  return {
    discovery: view.discovery,
    observer: {
      async observe(addresses, seen, signal) {
        const unnamed = addresses.filter((address) => !flux.has(address));
        const refused = await untilAborted(refusalsOf(unnamed, access), signal);
        for (const [address, refusal] of refused) seen(address, refusal);
        await view.observer.observe(
          addresses.filter((address) => !refused.has(address)),
          (address, observation) => {
            if (observation.state === "present") flux.follow(address, observation.object);
            seen(address, observation);
          },
          signal,
        );
      },
    },
    lister: {
      // The review names no selector: the right to list some objects does not suffice.
      async list(query, signal) {
        const { resource, namespace } = query;
        const wanted = { verb: "list" as const, resource, namespace: resource.namespaced ? namespace : undefined };
        const refusalFor = await untilAborted(access.decide(wanted, []), signal);
        return refusalFor() ?? view.lister.list(query, signal);
      },
    },
  };
}

async function refusalsOf<A extends Address>(
  addresses: readonly A[],
  access: AccessCheck,
): Promise<Map<A, Observation>> {
  const groups = new Map<string, [A, ...A[]]>();
  for (const address of addresses) {
    const key = `${address.resource.apiVersion} ${address.resource.plural} ${address.namespace ?? ""}`;
    const group = groups.get(key);
    if (group) group.push(address);
    else groups.set(key, [address]);
  }
  const refused = new Map<A, Observation>();
  await Promise.all(
    [...groups.values()].map(async (group) => {
      const [{ resource, namespace }] = group;
      const names = group.map(({ name }) => name);
      const refusalFor = await access.decide({ verb: "get", resource, namespace }, names);
      for (const address of group) {
        const refusal = refusalFor(address.name);
        if (refusal) refused.set(address, refusal);
      }
    }),
  );
  return refused;
}
