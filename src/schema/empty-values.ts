// Whether the server keeps an empty value depends on whether the Go field is a pointer, which OpenAPI does not say.
// Each table lists the smaller side, from the types of k8s.io/api.
import type { FieldOf, GoTypes } from "../api/generated-types.ts";

/** Booleans and numbers are kept, but for these, where `false` and 0 are the same as nothing. */
const ZERO_IS_DROPPED = table({
  APIServiceSpec: ["insecureSkipTLSVerify"],
  AWSElasticBlockStoreVolumeSource: ["partition"],
  Container: ["stdin", "stdinOnce", "tty"],
  ContainerPort: ["hostPort"],
  CustomResourceColumnDefinition: ["priority"],
  CustomResourceDefinitionSpec: ["preserveUnknownFields"],
  CustomResourceDefinitionVersion: ["deprecated"],
  DaemonSetSpec: ["minReadySeconds"],
  DeploymentSpec: ["minReadySeconds", "paused"],
  DeviceSubRequest: ["count"],
  EphemeralContainer: ["stdin", "stdinOnce", "tty"],
  Event: ["count", "deprecatedCount"],
  EventSeries: ["count"],
  ExactDeviceRequest: ["count"],
  FlowSchemaSpec: ["matchingPrecedence"],
  GCEPersistentDiskVolumeSource: ["partition"],
  ISCSIPersistentVolumeSource: ["chapAuthDiscovery", "chapAuthSession"],
  ISCSIVolumeSource: ["chapAuthDiscovery", "chapAuthSession"],
  JSONSchemaProps: [
    "exclusiveMaximum",
    "exclusiveMinimum",
    "nullable",
    "uniqueItems",
    "x-kubernetes-embedded-resource",
    "x-kubernetes-int-or-string",
  ],
  NodeSpec: ["unschedulable"],
  ObjectMeta: ["generation"],
  PodSpec: ["hostIPC", "hostNetwork", "hostPID"],
  PriorityClass: ["globalDefault"],
  Probe: ["failureThreshold", "initialDelaySeconds", "periodSeconds", "successThreshold", "timeoutSeconds"],
  QueuingConfiguration: ["handSize", "queueLengthLimit", "queues"],
  ReplicaSetSpec: ["minReadySeconds"],
  ReplicationControllerSpec: ["minReadySeconds"],
  ResourcePolicyRule: ["clusterScope"],
  ScaleIOPersistentVolumeSource: ["sslEnabled"],
  ScaleIOVolumeSource: ["sslEnabled"],
  ServiceBackendPort: ["number"],
  ServicePort: ["nodePort", "targetPort"],
  ServiceSpec: ["healthCheckNodePort", "publishNotReadyAddresses"],
  StatefulSetSpec: ["minReadySeconds"],
});

/** `readOnly: false` is dropped from every mount and volume source but these. */
const READ_ONLY_IS_KEPT: ReadonlySet<string> = new Set<keyof GoTypes>(["AzureDiskVolumeSource", "CSIVolumeSource"]);

/** An empty string is the same as nothing, but for these. A claim with `storageClassName: ""` asks for no class. */
const EMPTY_TEXT_IS_KEPT = table({
  AzureDiskVolumeSource: ["fsType"],
  CSIVolumeSource: ["fsType"],
  DeviceAttribute: ["string"],
  LeaseSpec: ["holderIdentity"],
  LocalVolumeSource: ["fsType"],
  PersistentVolumeClaimSpec: ["storageClassName"],
  PodDNSConfigOption: ["value"],
});

/** An empty optional struct has a meaning (`emptyDir: {}`, a selector that matches everything), except for these. */
const EMPTY_STRUCT_SAYS_NOTHING: ReadonlySet<string> = new Set<keyof GoTypes>([
  "Affinity",
  "Capabilities",
  "CustomResourceSubresources",
  "Lifecycle",
  "NodeAffinity",
  "ObjectMeta",
  "PodAffinity",
  "PodAntiAffinity",
  "PodDNSConfig",
  "PodSecurityContext",
  "ResourceRequirements",
  "SELinuxOptions",
  "SecurityContext",
  "StatefulSetOrdinals",
  "WindowsSecurityContextOptions",
]);

export function keepsZero(type: string, field: string): boolean {
  return field === "readOnly" ? READ_ONLY_IS_KEPT.has(type) : !ZERO_IS_DROPPED.has(`${type}.${field}`);
}

export function keepsEmptyText(type: string, field: string): boolean {
  return EMPTY_TEXT_IS_KEPT.has(`${type}.${field}`);
}

export function keepsEmptyStruct(type: string): boolean {
  return !EMPTY_STRUCT_SAYS_NOTHING.has(type);
}

function table(fieldsByType: { [Name in keyof GoTypes]?: FieldOf<GoTypes[Name]>[] }): ReadonlySet<string> {
  const rows = Object.entries(fieldsByType);
  return new Set(rows.flatMap(([type, fields]) => fields.map((field) => `${type}.${field}`)));
}
