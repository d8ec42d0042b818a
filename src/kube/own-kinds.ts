import { API_VERSION, GROUP } from "../api/names.ts";
import { groupOf, type KubeObject } from "../api/object.ts";
import type { Resource } from "./resource.ts";

const own = (kind: string, plural: string): Resource => ({ apiVersion: API_VERSION, kind, plural, namespaced: true });

export const POLICIES = own("DriftPolicy", "driftpolicies");
export const CLUSTER_POLICIES: Resource = { ...own("ClusterDriftPolicy", "clusterdriftpolicies"), namespaced: false };
export const REPORTS = own("DriftReport", "driftreports");
export const SNAPSHOTS = own("DriftSnapshot", "driftsnapshots");

/** The command that makes a cluster serve these. */
export const INSTALL_CRDS = "kubedrift crds | kubectl apply --server-side -f -";

/** Whether the object is a DriftPolicy or a ClusterDriftPolicy, of any version. */
export function isPolicy({ apiVersion, kind }: KubeObject): boolean {
  return (kind === POLICIES.kind || kind === CLUSTER_POLICIES.kind) && groupOf(apiVersion) === GROUP;
}

export function isClusterPolicy(object: KubeObject): boolean {
  return object.kind === CLUSTER_POLICIES.kind && isPolicy(object);
}
