// Objects that Kubernetes creates for another object without an ownerReference. Only the name links the two.
import type { KubeObject } from "../../api/object.ts";
import { listAt, textAt } from "../../json/value.ts";
import { kindKey } from "../../kube/read/list-kinds.ts";
import type { Listed } from "../../kube/read/lister.ts";
import { observeOne, type Unobserved } from "../../kube/read/observation.ts";
import type { Resource } from "../../kube/resource.ts";
import type { ClusterView } from "../../kube/read/view.ts";
import type { DeclaredObject } from "../declared-object.ts";

const SERVICES: Resource = { apiVersion: "v1", kind: "Service", plural: "services", namespaced: true };
const STATEFUL_SETS: Resource = {
  apiVersion: "apps/v1",
  kind: "StatefulSet",
  plural: "statefulsets",
  namespaced: true,
};

/** Tells whether an object is the Endpoints of a Service or a claim of a StatefulSet, or why that is not known. */
export function dependenceIn(cluster: ClusterView, declared: readonly DeclaredObject[], signal: AbortSignal) {
  const declaredSets = declared.filter(({ id }) => kindKey(id) === kindKey(STATEFUL_SETS));
  const lists = new Map<string, Promise<Listed>>();
  const list = (resource: Resource, namespace: string | undefined) => {
    const key = `${resource.plural}/${namespace}`;
    const answer = lists.get(key) ?? cluster.lister.list({ resource, namespace }, signal);
    lists.set(key, answer);
    return answer;
  };

  async function isOfService({ name, namespace }: KubeObject["metadata"]) {
    const services = await list(SERVICES, namespace);
    return services.state === "listed" ? services.objects.some(({ metadata }) => metadata.name === name) : services;
  }

  // A claim is named TEMPLATE-SET-ORDINAL, and is kept on purpose when the set is scaled down.
  async function isOfStatefulSet({ name, namespace }: KubeObject["metadata"]) {
    const stem = name.replace(/-\d+$/, "");
    if (stem === name) return false;
    const claims = (set: KubeObject) =>
      listAt(set, "spec", "volumeClaimTemplates").some(
        (template) => `${textAt(template, "metadata", "name")}-${set.metadata.name}` === stem,
      );
    if (declaredSets.some(({ id, declaration }) => id.namespace === namespace && claims(declaration.object)))
      return true;
    const sets = await list(STATEFUL_SETS, namespace);
    if (sets.state !== "listed") return sets;
    for (const { metadata } of sets.objects.filter((set) => stem.endsWith(`-${set.metadata.name}`))) {
      const seen = await observeOne(
        cluster.observer,
        { resource: STATEFUL_SETS, namespace, name: metadata.name },
        signal,
      );
      if (seen.state === "unobserved") return seen;
      if (seen.state === "present" && claims(seen.object)) return true;
    }
    return false;
  }

  return async (object: KubeObject): Promise<boolean | Unobserved> => {
    if (kindKey(object) === "/Endpoints") return isOfService(object.metadata);
    return kindKey(object) === "/PersistentVolumeClaim" && isOfStatefulSet(object.metadata);
  };
}
