import type { BuiltIn } from "../../api/generated-types.ts";
import { entriesOf, type JsonObject, listAt } from "../../json/value.ts";
import { ASSIGNED, chosenByKubernetes, type RuleContext } from "../rule.ts";
import type { RuleTable } from "./rule-table.ts";

const isExternal = (spec: JsonObject) =>
  spec.type === "NodePort" || spec.type === "LoadBalancer" || listAt(spec, "externalIPs").length > 0;

/** The server completes a dual-stack Service with its second family and address. */
const isSecondFamily = ({ path }: RuleContext) => {
  const item = path.at(-1);
  return item?.type === "index" && item.index === 1;
};

const clientIPAffinity: BuiltIn<"V1SessionAffinityConfig"> = { clientIP: { timeoutSeconds: 10800 } };

export const networkRules: RuleTable = {
  ServiceSpec: {
    allocateLoadBalancerNodePorts: ({ type }) => (type === "LoadBalancer" ? true : undefined),
    clusterIP: {
      setByKubernetes: (found) =>
        found.live === listAt(found.parent.declared, "clusterIPs")[0] ||
        (found.live !== "None" && chosenByKubernetes(found)),
    },
    // The first item repeats `clusterIP`, so it is not reported as a second finding.
    clusterIPs: { setByKubernetes: (found) => found.live === found.parent.live.clusterIP || isSecondFamily(found) },
    externalTrafficPolicy: (spec) => (isExternal(spec) ? "Cluster" : undefined),
    healthCheckNodePort: ASSIGNED,
    internalTrafficPolicy: {
      default: () => "Cluster",
      ignored: ({ live, parent }) => live === undefined && parent.live.type === "ExternalName",
    },
    ipFamilies: { setByKubernetes: (found) => isSecondFamily(found) || chosenByKubernetes(found) },
    ipFamilyPolicy: ({ clusterIP, selector }) =>
      clusterIP === "None" && entriesOf(selector).length === 0 ? "RequireDualStack" : "SingleStack",
    sessionAffinity: "None",
    sessionAffinityConfig: {
      default: ({ sessionAffinity }) => (sessionAffinity === "ClientIP" ? clientIPAffinity : undefined),
      ignored: ({ parent }) => parent.declared.sessionAffinity !== "ClientIP" && parent.live.sessionAffinity === "None",
    },
    type: "ClusterIP",
  },
  ServicePort: { nodePort: ASSIGNED, protocol: "TCP", targetPort: ({ port }) => port },
  EndpointPort: { protocol: "TCP" },
  NetworkPolicySpec: {
    policyTypes: (spec) => (listAt(spec, "egress").length > 0 ? ["Ingress", "Egress"] : ["Ingress"]),
  },
  NetworkPolicyPort: { protocol: "TCP" },
  IngressSpec: { ingressClassName: ASSIGNED },
  IngressClassParametersReference: { scope: "Cluster" },
};
