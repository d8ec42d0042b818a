export const GROUP = "kubedrift.dev";
export const VERSION = "v1alpha1";
export const API_VERSION = `${GROUP}/${VERSION}`;

/** A new value of this annotation on a DriftPolicy asks for a check now. */
export const REQUESTED_AT = `${GROUP}/requested-at`;

/** On a declared object: a YAML list of holds for it. */
export const HELD_ELSEWHERE = `${GROUP}/held-elsewhere`;

/** On a DriftReport, the name of the ClusterDriftPolicy that yields it. */
export const CLUSTER_POLICY_LABEL = `${GROUP}/cluster-policy`;

/** The name of a ClusterDriftPolicy's report in each namespace. */
export function clusterReportName(policy: string): string {
  return `cluster.${policy}`;
}

/** The ownership marker: a label whose value is the name of the stack that an object belongs to. */
export const STACK_LABEL = `${GROUP}/stack`;

/** A stack's name is a label's value. */
export const STACK_NAME = /^[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$/;
export const STACK_NAME_RULE =
  "at most 63 letters, digits, dashes, dots and underscores, with a letter or digit at each end";

/** The `name` of a finding that is about a whole kind. */
export const EVERY = "*";

/** The annotation in which a client-side `kubectl apply` keeps the manifest, secrets included. */
export const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";
export const HELM_RELEASE_NAME = "meta.helm.sh/release-name";
export const HELM_RELEASE_NAMESPACE = "meta.helm.sh/release-namespace";
export const ARGOCD_TRACKING_ID = "argocd.argoproj.io/tracking-id";

/** Stands in for a masked value. */
export const REDACTED = "[REDACTED]";
