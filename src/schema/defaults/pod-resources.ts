// What the server derives for `resources`, of a container and of the Pod as a whole.
import { dig, entriesOf, type Json, type JsonObject, listAt, member, objectAt } from "../../json/value.ts";
import { parseQuantity } from "../quantity.ts";
import type { Default } from "../rule.ts";
import { containersOf } from "./pod-admission.ts";

type Bound = "requests" | "limits";

/** A container's requests default to its limits. The Pod's own go by `podResources`. */
export const requestsFromLimits: Default = (resources, { own }) =>
  resources === dig(own, "spec", "resources") ? undefined : resources.limits;

/**
 * A Pod with pod-level resources takes its huge-page limits from its containers. Its requests default to what they need
 * at one time, or else to its limits.
 */
export const podResources: Default = (spec) => {
  const resources = objectAt(spec, "resources");
  if (entriesOf(resources.limits).length + entriesOf(resources.requests).length === 0) return undefined;
  const hugePages = peaks(spec, "limits", (resource) => resource.startsWith("hugepages-"));
  const limits = { ...hugePages, ...objectAt(resources, "limits") };
  if (entriesOf(limits).length === 0) return undefined;
  const needed = peaks(spec, "requests", (resource) => resource === "cpu" || resource === "memory");
  return { limits: hugePages, requests: { ...limits, ...needed } };
};

function peaks(spec: JsonObject, bound: Bound, isWanted: (resource: string) => boolean): JsonObject {
  const named = containersOf(spec).flatMap((container) => Object.keys(amountsOf(container, bound)));
  return Object.fromEntries([...new Set(named)].filter(isWanted).map((name) => [name, peak(spec, bound, name)]));
}

function amountsOf(container: Json, bound: Bound): JsonObject {
  return { ...objectAt(container, "resources", "limits"), ...objectAt(container, "resources", bound) };
}

/** Init containers run one at a time, beside the sidecars that started before them. */
function peak(spec: JsonObject, bound: Bound, resource: string): string {
  const of = (container: Json) => parseQuantity(member(amountsOf(container, bound), resource)) ?? 0n;
  let running = 0n;
  let most = 0n;
  for (const container of listAt(spec, "initContainers")) {
    if (running + of(container) > most) most = running + of(container);
    if (member(container, "restartPolicy") === "Always") running += of(container);
  }
  for (const container of listAt(spec, "containers")) running += of(container);
  return `${running > most ? running : most}n`;
}
