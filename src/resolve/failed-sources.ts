import { describeObject } from "../api/object.ts";
import { type Observer, observeOne } from "../kube/read/observation.ts";
import type { FailedSource } from "../scan/declared.ts";
import { addressOf, maskedId, type ScannedObject } from "../scan/details.ts";
import { isStillDeployedBy, leavesTracking } from "../scan/failed-deployers.ts";
import { type Comparison, type Narrowing, narrow } from "./narrow.ts";
import type { ScanSelection } from "./selection.ts";

/**
 * Narrows a comparison in which a source failed. Only named objects may then be acted on, each of which shows that
 * another source deployed it. Nothing may be pruned, since what the failed source declares is unknown.
 */
export async function narrowDespiteFailures(
  comparison: Comparison,
  narrowing: Narrowing,
  signal: AbortSignal,
): Promise<ScanSelection> {
  const errors = comparison.report.sources.flatMap(({ error }) => error ?? []);
  const refusal = (...notes: string[]) =>
    new Error(["a source failed, so nothing is done:", ...errors, ...notes].join("\n"));
  const { failed, request, report } = comparison;
  const isPossible = !request.pruning && failed.every(leavesTracking) && report.summary.objects > 0;
  if (!isPossible) throw refusal();
  if (narrowing.words.length === 0) throw refusal("To act on another source's objects, name them: KIND/NAMESPACE/NAME");

  const selection = await narrow(comparison, narrowing, signal).catch((error: unknown) => {
    throw error instanceof Error && !signal.aborted ? refusal(error.message) : error;
  });
  const isSure = (object: ScannedObject) => isOfWorkingSource(object, failed, comparison.cluster.observer, signal);
  const doubted = await Promise.all(selection.objects.map(async (each) => ((await isSure(each)) ? [] : each.id)));
  const [first] = [...doubted.flat(), ...selection.orphans.map(({ finding }) => finding), ...selection.unlisted];
  if (first) throw refusal(`${describeObject(maskedId(selection, first))} may belong to a source that failed`);
  return selection;
}

/** Whether the live object shows that the source which declares it deployed it, and so none of those that failed. */
export async function isOfWorkingSource(
  object: ScannedObject,
  failed: readonly FailedSource[],
  observer: Observer,
  signal: AbortSignal,
): Promise<boolean> {
  const [address, { deployer }] = [addressOf(object), object.declaration];
  if (!address || !deployer || object.source?.error !== undefined) return false;
  const seen = await observeOne(observer, address, signal);
  return seen.state === "present" && isStillDeployedBy(deployer, seen.object, failed);
}
