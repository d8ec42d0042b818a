import type { Finding } from "../../api/report.ts";
import type { Field } from "../../drift/findings.ts";
import type { Pair } from "../../drift/pair.ts";
import { type PlanEntry, isWrite } from "../proposal.ts";
import { partnersOf } from "./partners.ts";

export interface FieldPlanner<T extends PlanEntry> {
  /** Whether the user asked about the field. */
  isAsked: (field: Field) => boolean;
  /** What would be done about the field by itself. `needed` is set when another field needs it. */
  plan: (field: Field, needed: boolean) => T;
}

export interface Planned<T> {
  entry: T;
  /** The fields that must be in the same write. */
  partners: Field[];
}

/**
 * Plans the fields that were asked about, and with them those that they exclude or need. A field whose partner
 * cannot be written is declined, since writing it alone would leave an object that does not work.
 */
export function planTogether<T extends PlanEntry>(
  root: Pair,
  fields: readonly Field[],
  { isAsked, plan }: FieldPlanner<T>,
): Map<Field, Planned<T>> {
  const partners = partnersOf(root, fields);
  const planned = new Map<Field, Planned<T>>();
  const partnersFor = (field: Field, { action }: T) => (isWrite(action) ? (partners.get(field) ?? []) : []);
  const add = (field: Field, entry: T) => {
    const others = partnersFor(field, entry);
    const names = others.map((other) => pathIn(plan(other, true).finding)).join(", ");
    const message = [entry.message, `goes together with ${names}`].filter(Boolean).join("\n");
    planned.set(field, { entry: others.length > 0 ? { ...entry, message } : entry, partners: others });
  };
  for (const field of fields.filter(isAsked)) {
    const entry = plan(field, false);
    const others = partnersFor(field, entry);
    const unwritable = others.map((other) => plan(other, true)).find(({ action }) => !isWrite(action));
    if (unwritable) add(field, { ...entry, action: "declined", message: withoutPartner(unwritable) });
    else if (!planned.has(field)) add(field, entry);
    for (const other of unwritable ? [] : others) add(other, plan(other, true));
  }
  return planned;
}

const pathIn = (finding: Finding | undefined) => finding?.path ?? "another field";

/** Why a field is not written, given the entry of the partner that is not. */
function withoutPartner({ finding, message }: PlanEntry): string {
  return `it works only together with ${pathIn(finding)}, which stays: ${message ?? `it is ${finding?.category}`}`;
}
