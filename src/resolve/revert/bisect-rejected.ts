import { pairsFromRoot, placeOf } from "../../drift/pair.ts";
import type { KubeError } from "../../kube/errors.ts";
import { refusesChange } from "../failure.ts";
import type { FieldPlan } from "./plan-fields.ts";

/** The server's refusal of a dry run for these fields, if any. */
type DryRun = (fields: FieldPlan[]) => Promise<KubeError | undefined>;

/**
 * Finds which fields of a refused patch the server will not take. Its causes are too coarse for that: a StatefulSet's
 * is all of `spec`. The fields are split along their paths, so that those which only go together are tried together.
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
  // One may have lacked only another, which came later or was refused for lack of it.
  const retry = [...refused].filter(([, refusal]) => !refusesChange(refusal)).map(([field]) => field);
  if (retry.length > 0 && retry.length < fields.length) await tryGroup(retry);
  return refused;
}

/** At the first step where the paths part. */
function split(fields: FieldPlan[]): FieldPlan[][] {
  const lines = fields.map((field) => ({ field, steps: pairsFromRoot(field.pair).map(placeOf) }));
  const parts = (depth: number) => new Set(lines.map(({ steps }) => steps[depth]));
  const longest = lines.reduce((most, { steps }) => Math.max(most, steps.length), 0);
  const depth = Array.from({ length: longest }, (_, at) => at).find((at) => parts(at).size > 1);
  if (depth === undefined) return fields.map((field) => [field]);
  return [...parts(depth)].map((step) => lines.filter(({ steps }) => steps[depth] === step).map(({ field }) => field));
}
