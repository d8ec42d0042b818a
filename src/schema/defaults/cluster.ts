import type { BuiltIn } from "../../api/generated-types.ts";
import { type Json, type JsonObject, objectAt, textAt } from "../../json/value.ts";
import { ASSIGNED, chosenByKubernetes, fixed, IGNORED, type Rule } from "../rule.ts";
import type { RulesOf, RuleTable } from "./rule-table.ts";

const RBAC = "rbac.authorization.k8s.io";

const matching = {
  matchPolicy: "Equivalent",
  namespaceSelector: fixed({}),
  objectSelector: fixed({}),
} satisfies RulesOf<"MatchResources">;
const webhook = { ...matching, failurePolicy: "Fail", timeoutSeconds: 10 } satisfies RulesOf<"ValidatingWebhook">;
const deviceRequest = {
  allocationMode: "ExactCount",
  count: ({ allocationMode }) => (allocationMode === "All" ? undefined : 1),
} satisfies RulesOf<"ExactDeviceRequest">;

const forContainers = (item: JsonObject, ...weakestFirst: string[]): Json | undefined =>
  item.type === "Container"
    ? Object.fromEntries(weakestFirst.flatMap((field) => Object.entries(objectAt(item, field))))
    : undefined;

/** The token controller fills a Secret of this type. */
const serviceAccountToken = {
  setByKubernetes: ({ key, object }) =>
    object.live.type === "kubernetes.io/service-account-token" && ["ca.crt", "namespace", "token"].includes(key),
} satisfies Rule;

const CONDITION_TAINT =
  /^node\.(?:cloudprovider\.)?kubernetes\.io\/(?:not-ready|unreachable|unschedulable|(?:memory|disk|pid)-pressure|network-unavailable|uninitialized|shutdown)$/;

/** Kubernetes evicts only from a Node that is not ready or unreachable; its other taints keep new Pods away. */
function isConditionTaint(taint: Json | undefined): boolean {
  const key = textAt(taint, "key") ?? "";
  const effects = /\/(?:not-ready|unreachable)$/.test(key) ? ["NoSchedule", "NoExecute"] : ["NoSchedule"];
  return CONDITION_TAINT.test(key) && effects.includes(textAt(taint, "effect") ?? "");
}

export const clusterRules: RuleTable = {
  Secret: { data: serviceAccountToken, type: "Opaque" },
  ServiceAccount: {
    secrets: { setByKubernetes: (found) => found.owners().some((by) => by.manager === "kube-controller-manager") },
  },
  NamespaceSpec: { finalizers: { setByKubernetes: ({ live }) => live === "kubernetes" } },
  LimitRangeItem: {
    default: (item) => forContainers(item, "max"),
    defaultRequest: (item) => forContainers(item, "min", "max", "default"),
  },
  NodeSpec: {
    podCIDR: ASSIGNED,
    podCIDRs: { setByKubernetes: (found) => found.live === found.parent.live.podCIDR || chosenByKubernetes(found) },
    providerID: ASSIGNED,
    taints: { setByKubernetes: ({ live }) => isConditionTaint(live) },
  },
  PriorityClass: { preemptionPolicy: "PreemptLowerPriority" },

  ClusterRole: {
    rules: {
      // The aggregation controller replaces them.
      ignored: ({ parent }) => !!parent.declared.aggregationRule && !!parent.live.aggregationRule,
      setByKubernetes: ({ parent }) => !!parent.live.aggregationRule,
    },
  },
  RoleRef: { apiGroup: RBAC },
  Subject: { apiGroup: ({ kind }) => (kind === "ServiceAccount" ? undefined : RBAC) },
  // The server records who asked, whatever the request says.
  CertificateSigningRequestSpec: { extra: IGNORED, groups: IGNORED, uid: IGNORED, username: IGNORED },

  MutatingWebhook: { ...webhook, reinvocationPolicy: "Never" },
  ValidatingWebhook: webhook,
  ServiceReference: { port: 443 },
  RuleWithOperations: { scope: "*" },
  NamedRuleWithOperations: { scope: "*" },
  MatchResources: matching,
  MutatingAdmissionPolicySpec: { failurePolicy: "Fail" },
  ValidatingAdmissionPolicySpec: { failurePolicy: "Fail" },

  CustomResourceDefinitionSpec: {
    conversion: fixed({ strategy: "None" } satisfies BuiltIn<"V1CustomResourceConversion">),
  },
  CustomResourceDefinitionNames: {
    listKind: (names) => `${textAt(names, "kind")}List`,
    singular: (names) => textAt(names, "kind")?.toLowerCase(),
  },

  FlowSchemaSpec: { matchingPrecedence: 1000 },
  ExemptPriorityLevelConfiguration: { lendablePercent: 0, nominalConcurrencyShares: 0 },
  LimitedPriorityLevelConfiguration: { lendablePercent: 0, nominalConcurrencyShares: 30 },
  QueuingConfiguration: { handSize: 8, queueLengthLimit: 50, queues: 64 },

  DeviceSubRequest: deviceRequest,
  ExactDeviceRequest: deviceRequest,
  DeviceToleration: { operator: "Equal" },
};
