import type { ObjectId } from "../../api/object.ts";
import type { ScanDetails } from "../../scan/details.ts";
import { failureText } from "../failure.ts";
import { completed, type PlanEntry, type Proposal, type Step } from "../proposal.ts";
import type { ListChange, ListChanges, PolicyStore } from "./list-changes.ts";

/** An entry of a plan, and the change of the policy that it stands for. */
export interface ExceptionEntry extends PlanEntry {
  change?: ListChange;
}

export interface ExceptionStep {
  object: ObjectId;
  items: ExceptionEntry[];
}

const CONFLICT = "somebody else wrote an entry for this place meanwhile, and theirs stays; run the command again";

/** One change can hold the fields of many objects. */
export function changesIn(planned: readonly ExceptionStep[]): ListChange[] {
  return [...new Set(planned.flatMap(({ items }) => items.flatMap(({ change }) => change ?? [])))];
}

/** All changes are one write, so they are made together or not at all. */
export function proposalOf(
  planned: readonly ExceptionStep[],
  changes: ListChanges,
  store: PolicyStore,
  shown: Pick<ScanDetails, "mask">,
): Proposal {
  const stepsOf = (conflicting: readonly ListChange[]): Step[] =>
    planned
      .filter(({ items }) => items.length > 0)
      .map(({ object, items }) => ({
        object,
        entries: items.map(({ change, ...entry }) =>
          change && conflicting.includes(change) ? { ...entry, action: "conflict", message: CONFLICT } : entry,
        ),
      }));
  const steps = stepsOf([]);
  return {
    steps,
    async carryOut(signal) {
      try {
        return stepsOf(await store.write(changes, signal)).map((step) => completed(step));
      } catch (error) {
        signal.throwIfAborted();
        return steps.map((step) => completed(step, failureText(error, undefined, shown)));
      }
    },
  };
}
