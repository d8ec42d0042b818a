import type { Field } from "../../drift/findings.ts";
import { maskPlace } from "../../drift/mask/place.ts";
import type { Pair } from "../../drift/pair.ts";
import { textAt } from "../../json/value.ts";
import { failedWith } from "../../kube/errors.ts";
import { causesOf } from "../failure.ts";
import type { PlanEntry } from "../proposal.ts";
import { placesAt } from "../selection.ts";
import { isApplier } from "./stack.ts";

/** Another manager's claim on a field. `path` is masked. */
export interface Conflict {
  manager: string;
  path: string;
}

const WAYS_OUT = [
  "Nothing of this object is applied. There are two ways out:",
  "  take the fields over, with --force-conflicts",
  "  or leave them to their manager, with hold --path PATH --by WHO --reason WHY",
];

export const UNPLANNED = [
  "That was written after the plan was made, so it is not forced.",
  "Nothing of this object is applied: run apply again.",
];

/** What the server will say, from the owners that it has recorded. Foreseeing it takes no right to write. */
export function conflictsOf({ finding: { owners = [], path = "", category } }: Field, stack?: string): Conflict[] {
  const others = category === "changed" ? owners.filter((owner) => !isApplier(owner, stack)) : [];
  return others.map(({ manager }) => ({ manager, path }));
}

/** Those that the server named in a refusal. A path can hold a secret, so only a place in the object is shown. */
export function conflictsIn(error: unknown, root: Pair | undefined): Conflict[] {
  if (!failedWith(error, "conflict")) return [];
  return causesOf(error)
    .filter((cause) => textAt(cause, "reason") === "FieldManagerConflict")
    .map((cause) => {
      const [pair] = root ? placesAt([textAt(cause, "field") ?? ""], root) : [];
      return {
        manager: /"((?:[^"\\]|\\.)*)"/.exec(textAt(cause, "message") ?? "")?.[1] ?? "another manager",
        path: pair && (pair.live ?? pair.declared) !== undefined ? maskPlace(pair).path : "a field",
      };
    });
}

/** One entry for the object, with its fields under their managers. */
export function conflictEntry(conflicts: readonly Conflict[], advice = WAYS_OUT): PlanEntry {
  const managers = [...new Set(conflicts.map(({ manager }) => manager))].sort();
  const groups = managers.flatMap((manager) => [
    `${manager} owns:`,
    ...new Set(conflicts.filter((each) => each.manager === manager).map(({ path }) => `  ${path}`)),
  ]);
  return { action: "conflict", message: [...groups, ...advice].join("\n") };
}
