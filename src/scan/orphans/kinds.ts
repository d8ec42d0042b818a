import { GROUP } from "../../api/names.ts";
import { groupOf } from "../../api/object.ts";
import type { Discovery } from "../../kube/discovery/discovery.ts";
import { distinctKinds, EVENT_KINDS, kindKey, type KindList, unlistedKind } from "../../kube/read/list-kinds.ts";
import type { Resource } from "../../kube/resource.ts";
import type { DeclaredObject } from "../declared-object.ts";

/** The workload, network, config and RBAC kinds that are searched though no source declares one. */
const COMMON_KINDS = {
  v1: ["Pod", "Service", "ConfigMap", "Secret", "PersistentVolumeClaim", "ServiceAccount"],
  "apps/v1": ["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"],
  "batch/v1": ["Job", "CronJob"],
  "autoscaling/v2": ["HorizontalPodAutoscaler"],
  "policy/v1": ["PodDisruptionBudget"],
  "networking.k8s.io/v1": ["Ingress", "NetworkPolicy"],
  "rbac.authorization.k8s.io/v1": ["Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"],
};

/** By `kindKey`. */
export const CLUSTER_ROLE_BINDING = "rbac.authorization.k8s.io/ClusterRoleBinding";

/** Kinds that programs write at run time, and that nobody declares. */
const RUNTIME_KINDS = new Set([...EVENT_KINDS, "coordination.k8s.io/Lease"]);

export function isSearchedOnlyByName(kind: Pick<Resource, "apiVersion" | "kind">): boolean {
  return RUNTIME_KINDS.has(kindKey(kind)) || groupOf(kind.apiVersion) === GROUP;
}

/** The declared kinds and the common ones. A kind that the server does not serve has no objects. */
export async function defaultKinds(
  discovery: Discovery,
  declared: readonly DeclaredObject[],
  signal: AbortSignal,
): Promise<KindList> {
  const common = await Promise.all(
    Object.entries(COMMON_KINDS).flatMap(([apiVersion, kinds]) =>
      kinds.map(async (kind) => ({
        id: { apiVersion, kind },
        lookup: await discovery.findKind(apiVersion, kind, signal),
      })),
    ),
  );
  return {
    resources: distinctKinds(
      [...declared, ...common].flatMap(({ lookup }) => (lookup.state === "served" ? [lookup.resource] : [])),
    ),
    unlisted: common.flatMap(({ id, lookup }) =>
      lookup.state === "served" || lookup.reason === "unsupported-kind" ? [] : [unlistedKind(id, lookup)],
    ),
  };
}
