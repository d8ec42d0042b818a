// What managed Kubernetes services and distributions write to declared objects.
import { tryParseJson } from "../../json/text.ts";
import { dig, equal, type Json, listAt, member, textAt } from "../../json/value.ts";
import { sameSpelled } from "../../schema/spelling.ts";
import { nameOf, pairsFromRoot } from "../pair.ts";
import {
  annotated,
  annotations,
  ANY_NAME,
  labels,
  POD_SPEC,
  type Row,
  WEBHOOK_KINDS,
  WORKLOAD_KINDS,
  type Write,
} from "./row.ts";

const ADJUSTMENT = "autopilot.gke.io/resource-adjustment";
const WARDEN = "autopilot.gke.io/warden-version";
const CONTAINER = [...POD_SPEC, /^(?:containers|initContainers)$/, ANY_NAME];
const AUTOPILOT = {
  name: "autopilot",
  kinds: [...WORKLOAD_KINDS, "Job"],
  managers: "webhook",
  source: "closed source: published objects for the annotations and resources, users' reports for the rest",
} satisfies Partial<Row>;
const RANCHER = { name: "rancher", managers: ["rancher", "agent"] };
const PULL_SECRETS = [/^openshift\.io\/image-registry-pull-secrets_/, "openshift-controller-manager"];

function isOneOf(...values: Json[]): (write: Write) => boolean {
  return ({ pair }) => values.some((value) => equal(value, pair.live));
}

function onAutopilot(...values: Json[]): (write: Write) => boolean {
  return (write) => annotated(ADJUSTMENT, WARDEN)(write) && isOneOf(...values)(write);
}

/** Autopilot records each container's resources before and after. They must be the declared and the live ones. */
function isRecordedAdjustment({ pair, object }: Write): boolean {
  const record = tryParseJson(textAt(object, "metadata", "annotations", ADJUSTMENT) ?? "");
  const [list, container, , ...amount] = pairsFromRoot(pair).slice(POD_SPEC.length);
  const isRecorded = (side: string, value: Json | undefined) => {
    const containers = listAt(record, side, (list && nameOf(list)) ?? "");
    const entry = containers.find((each) => member(each, "name") === member(container?.live, "name"));
    const recorded = dig(entry, ...amount.map((step) => nameOf(step) ?? ""));
    return sameSpelled(pair.slot.shape, value ?? null, recorded ?? null);
  };
  return isRecorded("output", pair.live) && (pair.declared === undefined || isRecorded("input", pair.declared));
}

export const PLATFORM_ROWS: Row[] = [
  {
    name: "gke",
    reason: "GKE notes the load balancer resources that it created",
    kinds: ["Service", "Ingress"],
    paths: annotations(
      "cloud.google.com/neg-status",
      /^ingress\.kubernetes\.io\/(?:backends|(?:redirect-)?url-map|(?:https-)?(?:forwarding-rule|target-proxy)|ssl-cert|static-ip)$/,
      /^service\.kubernetes\.io\/(?:backend-service|healthcheck|firewall-rule|(?:tcp|udp|l3)-forwarding-rule)/,
    ),
    managers: ["glbc"],
    source: "kubernetes/ingress-gce: pkg/annotations, pkg/negannotation, pkg/l4/annotations; manager inferred",
  },
  {
    name: "gke",
    reason: "GKE turns on container-native load balancing by default",
    kinds: ["Service"],
    paths: annotations("cloud.google.com/neg"),
    managers: "webhook",
    evidence: isOneOf('{"ingress":true}', '{"ingress": true}'),
    source: "closed source: GKE's manual, on container-native load balancing",
  },
  {
    ...AUTOPILOT,
    kinds: [...AUTOPILOT.kinds, "CronJob", "Pod"],
    reason: "Autopilot notes what it adjusted",
    paths: annotations(ADJUSTMENT, WARDEN),
  },
  {
    ...AUTOPILOT,
    reason: "Autopilot adjusts resources, as its annotation records",
    paths: [[...CONTAINER, "resources", /^(?:requests|limits)$/, ANY_NAME]],
    replaces: true,
    evidence: isRecordedAdjustment,
  },
  {
    ...AUTOPILOT,
    reason: "Autopilot sets the default seccomp profile",
    paths: [[...POD_SPEC, "securityContext", "seccompProfile", "type"]],
    evidence: onAutopilot("RuntimeDefault"),
  },
  {
    ...AUTOPILOT,
    reason: "Autopilot drops NET_RAW",
    paths: [[...CONTAINER, "securityContext", "capabilities", "drop", ANY_NAME]],
    recognizable: true,
    evidence: onAutopilot("NET_RAW"),
  },
  {
    ...AUTOPILOT,
    reason: "Autopilot adds a toleration for the node's architecture",
    paths: [[...POD_SPEC, "tolerations", ANY_NAME]],
    recognizable: true,
    evidence: onAutopilot({ key: "kubernetes.io/arch", operator: "Equal", value: "amd64", effect: "NoSchedule" }),
  },
  {
    name: "eks",
    reason: "the AWS load balancer controller claims the Service",
    kinds: ["Service"],
    paths: [["spec", "loadBalancerClass"]],
    managers: "webhook",
    evidence: isOneOf("service.k8s.aws/nlb", "eks.amazonaws.com/nlb"),
    source: "kubernetes-sigs/aws-load-balancer-controller: webhooks/core/service_mutator.go",
  },
  {
    name: "eks",
    reason: "the AWS load balancer controller fills in what it reads from the target group",
    kinds: ["TargetGroupBinding"],
    paths: [["spec", /^(?:targetType|ipAddressType|vpcID|targetGroupProtocol|targetGroupARN)$/]],
    managers: "webhook",
    source: "kubernetes-sigs/aws-load-balancer-controller: webhooks/elbv2/targetgroupbinding_mutator.go",
  },
  {
    name: "eks",
    reason: "the AWS load balancer controller notes its last reconcile",
    kinds: ["TargetGroupBinding"],
    paths: annotations(/^elbv2\.k8s\.aws\/checkpoint(?:-timestamp)?$/),
    managers: ["controller"],
    source: "kubernetes-sigs/aws-load-balancer-controller: pkg/annotations/constants.go; manager inferred",
  },
  {
    name: "aks",
    reason: "AKS keeps webhooks out of its own namespaces",
    kinds: WEBHOOK_KINDS,
    paths: [["webhooks", ANY_NAME, "namespaceSelector", "matchExpressions", ANY_NAME]],
    managers: ["admissionsenforcer"],
    recognizable: true,
    evidence: isOneOf(
      { key: "control-plane", operator: "DoesNotExist" },
      { key: "control-plane", operator: "NotIn", values: ["true"] },
      { key: "kubernetes.azure.com/managedby", operator: "NotIn", values: ["aks"] },
    ),
    source: "closed source; users' reports: github.com/Azure/AKS/issues/1771, 4002",
  },
  {
    name: "openshift",
    reason: "OpenShift adds the pull secret of its registry",
    kinds: ["ServiceAccount"],
    paths: [[/^(?:imagePullSecrets|secrets)$/, ANY_NAME]],
    managers: PULL_SECRETS,
    recognizable: true,
    evidence: ({ pair, object }) =>
      textAt(pair.live, "name")?.startsWith(`${object.metadata.name}-dockercfg-`) ?? false,
    source: "openshift/openshift-controller-manager: pkg/internalregistry/controllers",
  },
  {
    name: "openshift",
    reason: "OpenShift notes the pull secret of its registry",
    kinds: ["ServiceAccount"],
    paths: annotations("openshift.io/internal-registry-pull-secret-ref"),
    managers: PULL_SECRETS,
    source: "openshift/openshift-controller-manager: pkg/internalregistry/controllers",
  },
  {
    name: "openshift",
    reason: "OpenShift gives the namespace its user IDs and SELinux labels",
    kinds: ["Namespace"],
    paths: annotations(/^openshift\.io\/sa\.scc\.(?:uid-range|supplemental-groups|mcs)$/),
    managers: ["cluster-policy-controller"],
    source: "openshift/cluster-policy-controller: pkg/security/controller",
  },
  {
    name: "openshift",
    reason: "OpenShift derives the Pod Security labels from the namespace's security context constraints",
    kinds: ["Namespace"],
    paths: [
      ...annotations("security.openshift.io/MinimallySufficientPodSecurityStandard"),
      ...labels(/^pod-security\.kubernetes\.io\/(?:audit|warn|enforce)(?:-version)?$/),
    ],
    managers: ["pod-security-admission-label-synchronization-controller"],
    source: "openshift/cluster-policy-controller: pkg/psalabelsyncer",
  },
  {
    ...RANCHER,
    reason: "Rancher notes the public endpoints",
    kinds: ["Service", "Ingress", ...WORKLOAD_KINDS],
    paths: annotations("field.cattle.io/publicEndpoints"),
    source: "rancher/rancher: pkg/controllers/managementagent/endpoints",
  },
  {
    ...RANCHER,
    reason: "Rancher notes the namespace's project and state",
    kinds: ["Namespace"],
    paths: [
      ...annotations("cattle.io/status", /^lifecycle\.cattle\.io\/create\./, "field.cattle.io/projectId"),
      ...labels("field.cattle.io/projectId"),
    ],
    source: "rancher/rancher: pkg/controllers/managementagent/nslabels",
  },
];
