// What the API server's update validation refuses. A row errs towards silence: a field that is wrongly listed is never
// reverted, while one that is missing is learnt from the server's answer.
import type { KubeObject } from "../api/object.ts";
import { type Difference, isUnknownField } from "../drift/compare.ts";
import type { Field } from "../drift/findings.ts";
import { pairsFromRoot, nameOf, type Pair } from "../drift/pair.ts";
import { dig, textAt } from "../json/value.ts";
import { kindKey } from "../kube/read/list-kinds.ts";

interface Row {
  /** Field names from the top, without list items. Each covers what is under it. */
  fixed: string;
  except?: string;
  when?: (live: KubeObject, pair: Pair) => boolean;
  reason: string;
}

const isFrozen = (live: KubeObject) => live.immutable === true;
const isSet = (_: KubeObject, { live }: Pair) => live !== undefined;
const isSuspended = (live: KubeObject) => dig(live, "spec", "suspend") === true;
/** A Service gets or loses its address as it stops or starts being an ExternalName. */
const keepsAddress = (_: KubeObject, { parent }: Pair) =>
  [parent?.declared, parent?.live].every((spec) => textAt(spec, "type") !== "ExternalName");

const SELECTOR: Row = { fixed: "spec.selector", reason: "a workload's selector is fixed when it is created" };
const ROLE_REF: Row = { fixed: "roleRef", reason: "a binding's role is fixed when it is created" };
const FROZEN: Row = { fixed: "data binaryData immutable", when: isFrozen, reason: "the object is marked immutable" };
const atCreation = (fixed: string, more?: Partial<Row>): Row => ({
  fixed,
  reason: "it is fixed when the object is created",
  ...more,
});

const EVERY_KIND: Row = {
  fixed: "metadata.deletionTimestamp metadata.deletionGracePeriodSeconds",
  reason: "a deletion cannot be taken back",
};

const ROWS: Record<string, Row[]> = {
  "/ConfigMap": [FROZEN],
  "/Secret": [FROZEN, atCreation("type")],
  "/Service": [atCreation("spec.clusterIP", { when: keepsAddress })],
  "/Pod": [
    {
      fixed: "spec",
      except: `spec.containers.image spec.initContainers.image spec.activeDeadlineSeconds spec.tolerations
        spec.terminationGracePeriodSeconds spec.schedulingGates spec.nodeSelector spec.affinity.nodeAffinity`,
      reason: "little of a Pod's spec but its images can be updated",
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
    { fixed: "spec.template", when: (live) => !isSuspended(live), reason: "a Job's template is fixed once it may run" },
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

/** Why no update can put this field back. Undefined where one may. It asks the server nothing. */
export function uncorrectable({ pair, difference }: Field, live: KubeObject): string | undefined {
  if (!difference) return undefined;
  if (isDropped(difference)) return "the server drops a field that its schema does not have; mend the source";
  const line = pairsFromRoot(pair);
  const place = `${line.flatMap((step) => nameOf(step) ?? []).join(".")}.`;
  const covers = (paths = "") => paths.split(/\s+/).some((path) => place.startsWith(`${path}.`));
  const row = [EVERY_KIND, ...(ROWS[kindKey(live)] ?? [])].find(
    ({ fixed, except, when }) => covers(fixed) && !covers(except) && (when?.(live, pair) ?? true),
  );
  return row && `${row.reason}; only a new object can have the declared value`;
}

function isDropped({ pair, within }: Difference): boolean {
  return isUnknownField(pair) || (within?.every(isDropped) ?? false);
}
