import type { KubeObject } from "../api/object.ts";
import { selectorText } from "../api/selector.ts";
import { kindKey } from "../kube/census.ts";
import type { Transport } from "../kube/transport.ts";
import { isSearchedOnlyByName } from "../scan/orphans/kinds.ts";
import { shownId } from "../scan/particulars.ts";
import { proposeDeletion, sortOut, stepOf, unlistedSteps } from "./deletion/delete.ts";
import { NAMESPACE } from "./deletion/order.ts";
import type { Entry, Proposal, Step } from "./proposal.ts";
import type { Situation } from "./situation.ts";

const NOT_BY_LAST_APPLIED =
  "prune cannot go by last-applied annotations: whatever was applied server-side has none, and would be deleted";
const IN_USE: Entry = { action: "left", message: "the sources declare objects in it" };
// A stack's name may be in use in several namespaces, whose cluster-scoped objects the marker does not tell apart.
const NEEDS_SELECTOR: Entry = { action: "left", message: "a cluster-scoped object is pruned only with --selector" };
const NEVER_PRUNED: Entry = {
  action: "left",
  message: "prune deletes no Lease, and none of kubedrift's own kinds",
};

export function requireStack(stack: string | undefined): string {
  if (stack !== undefined) return stack;
  throw new Error("only a stack's own objects are deleted: give --stack NAME, or a policy with ownership.stack");
}

/** Deletes the owned orphans of a comparison made with `pruning`. With `named`, the objects were asked for by name. */
export async function proposePrune(
  situation: Situation,
  { transport, named }: { transport: Transport; named: boolean },
  signal: AbortSignal,
): Promise<Proposal> {
  const { request, cluster, mask } = situation;
  const stack = requireStack(request.policy.ownership?.stack);
  if (goesByLastApplied(situation)) throw new Error(NOT_BY_LAST_APPLIED);
  const { candidates, kept } = ownedIn(situation);
  const aside: Step[] = [
    // An object that was asked for by name, and stays, is a refusal.
    ...[...kept].map(([each, entry]) =>
      stepOf(situation, each, named && entry !== IN_USE ? { ...entry, action: "declined" } : entry),
    ),
    ...(named ? declaredSteps(situation) : []),
    ...unlistedSteps(situation, situation.unlisted),
  ];
  const deleter = { stack, exclude: request.policy.exclude, cluster, transport, mask };
  return proposeDeletion(deleter, candidates, aside, signal);
}

/** The owned orphans that a prune would not delete, each with the reason. */
export async function sparedByPrune(situation: Situation, signal: AbortSignal): Promise<Map<KubeObject, Entry>> {
  const { request, cluster, mask } = situation;
  const { ownership, exclude } = request.policy;
  if (!ownership) return new Map();
  const { candidates, kept } = ownedIn(situation);
  const all = (objects: KubeObject[], entry: Entry) => objects.map((each) => [each, entry] as const);
  const staying = goesByLastApplied(situation)
    ? all(candidates, { action: "declined", message: NOT_BY_LAST_APPLIED })
    : (await sortOut({ stack: ownership.stack, exclude, cluster, mask }, candidates, signal)).staying;
  return new Map([...kept, ...staying]);
}

function goesByLastApplied({ report }: Situation): boolean {
  return report.sources.some(({ type }) => type === "lastApplied");
}

function ownedIn({ objects, orphans, request }: Situation): { candidates: KubeObject[]; kept: Map<KubeObject, Entry> } {
  const namespaces = new Set(objects.map(({ id }) => id.namespace));
  const hasSelector = selectorText(request.policy.orphans?.selector) !== undefined;
  const owned = orphans.filter(({ finding }) => finding.owned).map(({ listed }) => listed);
  const kept = new Map<KubeObject, Entry>();
  for (const object of owned) {
    if (kindKey(object) === NAMESPACE && namespaces.has(object.metadata.name)) kept.set(object, IN_USE);
    else if (isSearchedOnlyByName(object)) kept.set(object, NEVER_PRUNED);
    else if (!object.metadata.namespace && !hasSelector) kept.set(object, NEEDS_SELECTOR);
  }
  return { candidates: owned.filter((each) => !kept.has(each)), kept };
}

/** For objects that were named as orphans, and are none. */
export function declaredSteps(situation: Situation): Step[] {
  return situation.objects.map(({ id }) => ({
    object: shownId(situation, id),
    entries: [{ action: "declined", message: "the sources declare it, so it is no orphan" }],
  }));
}
