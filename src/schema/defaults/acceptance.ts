import { GROUP } from "../../api/names.ts";
import { IGNORED } from "../rule.ts";
import type { Slot } from "../shape.ts";

/**
 * Admission may overwrite who accepted a baseline entry and when, whatever the source says. If these two fields were
 * compared, a policy that is itself declared would drift for ever, and Enforce would keep putting it back.
 */
export function ignoreAcceptedBy(group: string, kind: string, spec: Slot | undefined): void {
  if (group !== GROUP || !/^(Cluster)?DriftPolicy$/.test(kind) || spec?.shape.type !== "struct") return;
  const baseline = spec.shape.fields.get("baseline")?.shape;
  if (baseline?.type !== "list" || baseline.items.shape.type !== "struct") return;
  for (const name of ["acceptedBy", "acceptedAt"]) {
    const slot = baseline.items.shape.fields.get(name);
    if (slot) slot.rule = IGNORED;
  }
}
