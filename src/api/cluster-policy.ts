import { z } from "zod";
import type { Json } from "../json/value.ts";
import { policySpecSchema, policyStatusSchema } from "./policy.ts";
import { labelSelectorSchema } from "./target.ts";
import { validate } from "./validate.ts";

const spec = policySpecSchema.shape;

export const clusterPolicySpecSchema = z
  .strictObject({
    namespaceSelector: labelSelectorSchema.optional().describe("The namespaces to check. Default: all."),
    sources: spec.sources
      .optional()
      .describe(
        "Where the declared objects come from. Secrets and ConfigMaps that it names are in the operator's home " +
          "namespace. Default: discover.",
      ),
    interval: spec.interval,
    settle: spec.settle.describe(
      "How long a finding must last before it causes an Event, a notice or a snapshot. Default: 1m.",
    ),
    suspend: spec.suspend,
    exclude: spec.exclude,
    heldElsewhere: spec.heldElsewhere,
    holdKnown: spec.holdKnown.describe("Which known writers' routine writes are held. Default: those of all."),
    severities: spec.severities,
    baseline: spec.baseline,
    mask: spec.mask,
    compare: spec.compare,
    orphans: spec.orphans,
    history: spec.history,
    notify: spec.notify,
  })
  .describe("Which namespaces are checked, and which differences are fine in all of them.");

export const clusterPolicyStatusSchema = policyStatusSchema
  .omit({ nextCheckAt: true, dependencies: true })
  .describe("The sum of the namespaces' reports, which have the findings.");

export type ClusterPolicySpec = z.infer<typeof clusterPolicySpecSchema>;
export type ClusterPolicyStatus = z.infer<typeof clusterPolicyStatusSchema>;

/** Takes a ClusterDriftPolicy's `spec`. Throws a `ValidationError` that names each bad field. */
export function parseClusterPolicySpec(given: Json | undefined): ClusterPolicySpec {
  return validate(clusterPolicySpecSchema, given ?? {}, "spec");
}
