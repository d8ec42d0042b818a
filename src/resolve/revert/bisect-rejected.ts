import { pairsFromRoot, placeOf } from "../../drift/pair.ts";
import type { KubeError } from "../../kube/errors.ts";
import { refusesChange } from "../failure.ts";
import type { FieldPlan } from "./plan-fields.ts";

/** The server's refusal of a dry run for these fields, if any. */
type DryRun = (fields: FieldPlan[]) => Promise<KubeError | undefined>;

/**
 * Finds, with dry runs, which fields of a rejected patch the server rejects. The error's causes are too coarse for that:
 * a StatefulSet's is all of `spec`. Fields are split by path, so that related ones are tried together.
 */
export async function bisectRejected(fields: FieldPlan[], dryRun: DryRun): Promise<Map<FieldPlan, KubeError>> {
  const allowed: FieldPlan[] = [];
  const refused = new Map<FieldPlan, KubeError>();
  const tryGroup = async (group: FieldPlan[]): Promise<void> => {
    const refusal = await dryRun([...allowed, ...group]);
    if (!refusal) {
      allowed.push(...group);
      for (const field of group) refused.delete(field);
    } else if (group.length > 1) for (const part of split(group)) await tryGroup(part);
    else for (const field of group) refused.set(field, refusal);
  };
  await tryGroup(fields);
  // A field may have been rejected only because it needs another, which was tried later or was rejected for the same reason.
  const retry = [...refused].filter(([, refusal]) => !refusesChange(refusal)).map(([field]) => field);
  if (retry.length > 0 && retry.length < fields.length) await tryGroup(retry);
  return refused;
}

/** Groups the fields by the first step at which their paths differ. */
function split(fields: FieldPlan[]): FieldPlan[][] {
  const paths = fields.map((field) => ({ field, steps: pairsFromRoot(field.pair).map(placeOf) }));
  const parts = (depth: number) => new Set(paths.map(({ steps }) => steps[depth]));
  const longest = paths.reduce((most, { steps }) => Math.max(most, steps.length), 0);
  const depth = Array.from({ length: longest }, (_, at) => at).find((at) => parts(at).size > 1);
  if (depth === undefined) return fields.map((field) => [field]);
  return [...parts(depth)].map((step) => paths.filter(({ steps }) => steps[depth] === step).map(({ field }) => field));
}
