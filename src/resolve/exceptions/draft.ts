import type { ObjectId } from "../../api/object.ts";
import type { ScanDetails } from "../../scan/details.ts";
import { failureText } from "../failure.ts";
import { concluded, type PlanEntry, type Proposal, type Step } from "../proposal.ts";
import type { Amendment, Amendments, PolicyStore } from "./amendment.ts";

/** An entry of a plan, and the change of the policy that it stands for. */
export interface Item extends PlanEntry {
  amendment?: Amendment;
}

export interface Draft {
  object: ObjectId;
  items: Item[];
}

const CONTESTED = "somebody else wrote an entry for this place meanwhile, and theirs stays; run the command again";

export function amendmentsIn(drafts: readonly Draft[]): Amendment[] {
  return drafts.flatMap(({ items }) => items.flatMap(({ amendment }) => amendment ?? []));
}

/** All amendments are one write, so they are made together or not at all. */
export function proposalOf(
  drafts: readonly Draft[],
  amendments: Amendments,
  store: PolicyStore,
  shown: Pick<ScanDetails, "mask">,
): Proposal {
  const stepsOf = (contested: readonly Amendment[]): Step[] =>
    drafts
      .filter(({ items }) => items.length > 0)
      .map(({ object, items }) => ({
        object,
        entries: items.map(({ amendment, ...entry }) =>
          amendment && contested.includes(amendment) ? { ...entry, action: "conflict", message: CONTESTED } : entry,
        ),
      }));
  const steps = stepsOf([]);
  return {
    steps,
    async carryOut(signal) {
      try {
        return stepsOf(await store.write(amendments, signal)).map((step) => concluded(step));
      } catch (error) {
        signal.throwIfAborted();
        return steps.map((step) => concluded(step, failureText(error, undefined, shown)));
      }
    },
  };
}
