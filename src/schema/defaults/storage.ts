import { entriesOf, type Json, textAt } from "../../json/value.ts";
import { ASSIGNED, chosenByKubernetes, fixed, IGNORED, type Rule } from "../rule.ts";
import { pullPolicyFor } from "./pod.ts";
import type { RulesOf, RuleTable } from "./rule-table.ts";

const fileMode = { defaultMode: 0o644 } satisfies RulesOf<"SecretVolumeSource">;
const iscsi = { iscsiInterface: "default" } satisfies RulesOf<"ISCSIVolumeSource">;
const rbd = { keyring: "/etc/ceph/keyring", pool: "rbd", user: "admin" } satisfies RulesOf<"RBDVolumeSource">;
const scaleIO = { fsType: "xfs", storageMode: "ThinProvisioned" } satisfies RulesOf<"ScaleIOVolumeSource">;

/** Binding completes the reference of a volume that was reserved for a claim. */
const completedByBinding = {
  setByKubernetes: ({ grandparent, parent }) => grandparent.live.claimRef === parent.live,
} satisfies Rule;

const isSameSource = (one: Json | undefined, other: Json | undefined) =>
  ["apiGroup", "kind", "name", "namespace"].every((key) => (textAt(one, key) ?? "") === (textAt(other, key) ?? ""));

/** Of a reference in a ServiceAccount's `secrets`, the server keeps only the name. */
const droppedFromServiceAccount = {
  ignored: ({ live, object }) => object.live.kind === "ServiceAccount" && live === undefined,
} satisfies Rule;

export const storageRules: RuleTable = {
  Volume: {
    emptyDir: (volume) => (entriesOf(volume).every(([key, value]) => key === "name" || !value) ? {} : undefined),
  },
  AzureDiskVolumeSource: { cachingMode: "ReadWrite", fsType: "ext4", kind: "Shared", readOnly: false },
  ConfigMapVolumeSource: fileMode,
  DownwardAPIVolumeSource: fileMode,
  ImageVolumeSource: { pullPolicy: (self) => pullPolicyFor(textAt(self, "reference")) },
  ISCSIPersistentVolumeSource: iscsi,
  ISCSIVolumeSource: iscsi,
  PodCertificateProjection: { maxExpirationSeconds: 86400 },
  ProjectedVolumeSource: fileMode,
  RBDPersistentVolumeSource: rbd,
  RBDVolumeSource: rbd,
  ScaleIOPersistentVolumeSource: scaleIO,
  ScaleIOVolumeSource: scaleIO,
  SecretVolumeSource: fileMode,
  ServiceAccountTokenProjection: { expirationSeconds: 3600 },

  // In a StatefulSet's templates the server fills these in.
  PersistentVolumeClaim: { apiVersion: IGNORED, kind: IGNORED, status: IGNORED },
  PersistentVolumeClaimSpec: {
    // The server keeps the two in step, so one choice is never two findings.
    dataSource: {
      setByKubernetes: ({ live, parent }) =>
        !!parent.declared.dataSourceRef && isSameSource(live, parent.live.dataSourceRef),
    },
    dataSourceRef: ({ dataSource }) => dataSource,
    storageClassName: { setByKubernetes: (found) => found.path.length === 2 && chosenByKubernetes(found) },
    volumeMode: "Filesystem",
    volumeName: { setByKubernetes: (found) => found.path.length === 2 && chosenByKubernetes(found) },
  },
  PersistentVolumeSpec: { claimRef: ASSIGNED, persistentVolumeReclaimPolicy: "Retain", volumeMode: "Filesystem" },
  ObjectReference: {
    apiVersion: { ...completedByBinding, ...droppedFromServiceAccount },
    fieldPath: droppedFromServiceAccount,
    kind: { ...completedByBinding, ...droppedFromServiceAccount },
    namespace: droppedFromServiceAccount,
    resourceVersion: { ...completedByBinding, ...droppedFromServiceAccount },
    uid: { ...completedByBinding, ...droppedFromServiceAccount },
  },
  StorageClass: { reclaimPolicy: "Delete", volumeBindingMode: "Immediate" },
  CSIDriverSpec: {
    attachRequired: true,
    fsGroupPolicy: "ReadWriteOnceWithFSType",
    podInfoOnMount: false,
    preventPodSchedulingIfMissing: false,
    requiresRepublish: false,
    seLinuxMount: false,
    storageCapacity: false,
    volumeLifecycleModes: fixed(["Persistent"]),
  },
};
