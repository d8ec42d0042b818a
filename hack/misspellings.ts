// Never run. `npm run typecheck` fails if one of these mistakes starts to compile, or a right spelling stops.
import type { BuiltIn } from "../src/api/generated-types.ts";
import type { RuleTable } from "../src/schema/defaults/rule-table.ts";

export const tables: RuleTable[] = [
  { Probe: { periodSeconds: 10 }, Subject: { apiGroup: ({ kind }) => kind } },
  // @ts-expect-error a misspelt type
  { Prob: { periodSeconds: 10 } },
  // @ts-expect-error a misspelt field
  { Probe: { timeoutSeconds: 1, periodSecond: 10 } },
  // @ts-expect-error a default of the wrong type
  { Probe: { periodSeconds: "10" } },
  // @ts-expect-error a default that reads a misspelt field
  { ServicePort: { targetPort: ({ prot }) => (prot ? 80 : undefined) } },
  // @ts-expect-error a misspelt alias
  { PodSpec: { serviceAccountName: { alias: "serviceAcount" } } },

  { LimitRangeItem: { default: {} }, NetworkPolicyIngressRule: { from: {} } },
  { JSONSchemaProps: { "x-kubernetes-list-type": "atomic" } },
  // @ts-expect-error the generator's name for `default`
  { LimitRangeItem: { _default: {} } },
  // @ts-expect-error the generator's name for `x-kubernetes-list-type`
  { JSONSchemaProps: { x_kubernetes_list_type: "atomic" } },
];

export const leases: BuiltIn<"V1Lease">[] = [
  { spec: { holderIdentity: "a", renewTime: "2026-01-01T00:00:00.000000Z" } },
  // @ts-expect-error a misspelt field, below the top
  { spec: { holderIdentity: "a", renewedTime: "2026-01-01T00:00:00.000000Z" } },
];
