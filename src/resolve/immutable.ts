// What the API server's update validation refuses. When in doubt, leave a field out: one that is wrongly listed is
// never reverted, while one that is missing here still shows in the server's error.
import type { KubeObject } from "../api/object.ts";
import { type Difference, isUnknownField } from "../drift/compare.ts";
import type { Field } from "../drift/findings.ts";
import { pairsFromRoot, nameOf, type Pair } from "../drift/pair.ts";
import { dig, textAt } from "../json/value.ts";
import { kindKey } from "../kube/read/list-kinds.ts";

interface ImmutableRule {
  /** Field names from the top, without list items. Each covers what is under it. */
  fixed: string;
  except?: string;
  when?: (live: KubeObject, pair: Pair) => boolean;
  reason: string;
}

const isMarkedImmutable = (live: KubeObject) => live.immutable === true;
const isSet = (_: KubeObject, { live }: Pair) => live !== undefined;
const isSuspended = (live: KubeObject) => dig(live, "spec", "suspend") === true;
/** A Service gets or loses its address as it stops or starts being an ExternalName. */
const keepsAddress = (_: KubeObject, { parent }: Pair) =>
  [parent?.declared, parent?.live].every((spec) => textAt(spec, "type") !== "ExternalName");

const SELECTOR: ImmutableRule = { fixed: "spec.selector", reason: "a workload's selector is fixed when it is created" };
const ROLE_REF: ImmutableRule = { fixed: "roleRef", reason: "a binding's role is fixed when it is created" };
const MARKED_IMMUTABLE: ImmutableRule = {
  fixed: "data binaryData immutable",
  when: isMarkedImmutable,
  reason: "the object is marked immutable",
};
const atCreation = (fixed: string, more?: Partial<ImmutableRule>): ImmutableRule => ({
  fixed,
  reason: "it is fixed when the object is created",
  ...more,
});

const EVERY_KIND: ImmutableRule = {
  fixed: "metadata.deletionTimestamp metadata.deletionGracePeriodSeconds",
  reason: "a deletion cannot be undone",
};

const RULES: Record<string, ImmutableRule[]> = {
  "/ConfigMap": [MARKED_IMMUTABLE],
  "/Secret": [MARKED_IMMUTABLE, atCreation("type")],
  "/Service": [atCreation("spec.clusterIP", { when: keepsAddress })],
  "/Pod": [
    {
      fixed: "spec",
      except: `spec.containers.image spec.initContainers.image spec.activeDeadlineSeconds spec.tolerations
        spec.terminationGracePeriodSeconds spec.schedulingGates spec.nodeSelector spec.affinity.nodeAffinity`,
      reason: "most of a Pod's spec is immutable, apart from its images",
    },
  ],
  "/PersistentVolumeClaim": [
    atCreation("spec.accessModes spec.selector spec.volumeMode spec.dataSource spec.dataSourceRef"),
    atCreation("spec.storageClassName spec.volumeName", { when: isSet }),
  ],
  "/PersistentVolume": [
    atCreation("spec.volumeMode spec.hostPath spec.local spec.nfs spec.csi.driver spec.csi.volumeHandle"),
  ],
  "/ResourceQuota": [atCreation("spec.scopes")],
  "/Node": [atCreation("spec.podCIDR spec.podCIDRs spec.providerID", { when: isSet })],
  "apps/Deployment": [SELECTOR],
  "apps/DaemonSet": [SELECTOR],
  "apps/ReplicaSet": [SELECTOR],
  "apps/StatefulSet": [SELECTOR, atCreation("spec.serviceName spec.podManagementPolicy spec.volumeClaimTemplates")],
  "apps/ControllerRevision": [atCreation("data")],
  "batch/Job": [
    SELECTOR,
    atCreation("spec.completionMode spec.podFailurePolicy spec.backoffLimitPerIndex spec.managedBy spec.successPolicy"),
    atCreation("spec.completions", { when: (live) => dig(live, "spec", "completionMode") !== "Indexed" }),
    {
      fixed: "spec.template",
      when: (live) => !isSuspended(live),
      reason: "a Job's template is immutable unless the Job is suspended",
    },
  ],
  "rbac.authorization.k8s.io/RoleBinding": [ROLE_REF],
  "rbac.authorization.k8s.io/ClusterRoleBinding": [ROLE_REF],
  "storage.k8s.io/StorageClass": [atCreation("provisioner parameters reclaimPolicy volumeBindingMode")],
  "storage.k8s.io/CSIDriver": [atCreation("spec.attachRequired spec.volumeLifecycleModes")],
  "storage.k8s.io/VolumeAttachment": [atCreation("spec")],
  "storage.k8s.io/VolumeAttributesClass": [atCreation("driverName parameters")],
  "scheduling.k8s.io/PriorityClass": [atCreation("value preemptionPolicy")],
  "node.k8s.io/RuntimeClass": [atCreation("handler")],
  "networking.k8s.io/IngressClass": [atCreation("spec.controller")],
  "discovery.k8s.io/EndpointSlice": [atCreation("addressType")],
  "resource.k8s.io/ResourceClaim": [atCreation("spec")],
  "resource.k8s.io/ResourceClaimTemplate": [atCreation("spec")],
  "apiextensions.k8s.io/CustomResourceDefinition": [atCreation("spec.scope spec.names.kind")],
};

/** Why no update can revert this field, or undefined if one might. It sends no request. */
export function uncorrectable({ pair, difference }: Field, live: KubeObject): string | undefined {
  if (!difference) return undefined;
  if (isDropped(difference)) return "the server drops a field that its schema does not have; fix the source";
  const steps = pairsFromRoot(pair);
  const place = `${steps.flatMap((step) => nameOf(step) ?? []).join(".")}.`;
  const covers = (paths = "") => paths.split(/\s+/).some((path) => place.startsWith(`${path}.`));
  const rule = [EVERY_KIND, ...(RULES[kindKey(live)] ?? [])].find(
    ({ fixed, except, when }) => covers(fixed) && !covers(except) && (when?.(live, pair) ?? true),
  );
  return rule && `${rule.reason}; only a new object can have the declared value`;
}

function isDropped({ pair, within }: Difference): boolean {
  return isUnknownField(pair) || (within?.every(isDropped) ?? false);
}
