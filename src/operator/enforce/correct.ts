import { objectKey } from "../../api/object.ts";
import type { Finding } from "../../api/report.ts";
import { NAMESPACES } from "../../kube/core-kinds.ts";
import { failedWith } from "../../kube/errors.ts";
import { observeOne, type Observer } from "../../kube/read/observation.ts";
import type { Transport } from "../../kube/transport.ts";
import { STILL_OWNED } from "../../resolve/deployer/hand-back.ts";
import { type DeployerLookup, deployerLookup } from "../../resolve/deployer/siblings.ts";
import { failureText } from "../../resolve/failure.ts";
import type { PlanEntry, Step } from "../../resolve/proposal.ts";
import { recreate } from "../../resolve/recreate.ts";
import { proposeRevert } from "../../resolve/revert/propose.ts";
import type { ScanSelection } from "../../resolve/selection.ts";
import type { ScannedObject } from "../../scan/details.ts";

const CONCURRENCY = 4;

/** Why nothing may be written in a namespace now. If the operator may not read it, the write is tried anyway. */
export async function namespaceBlocker(
  observer: Observer,
  name: string,
  signal: AbortSignal,
): Promise<string | undefined> {
  const seen = await observeOne(observer, { resource: NAMESPACES, name }, signal);
  if (seen.state === "unobserved")
    return seen.reason === "no-credentials" ? undefined : "its namespace could not be read";
  return seen.state === "present" && seen.object.metadata.deletionTimestamp
    ? "its namespace is being deleted"
    : undefined;
}

/** Corrects the findings that `isAllowed` accepts, and gives a masked entry for each that was attempted. */
export async function correct(
  selection: ScanSelection,
  isAllowed: (masked: Finding) => boolean,
  writer: Transport,
  signal: AbortSignal,
): Promise<PlanEntry[]> {
  const allowed = (finding: Finding) => isAllowed(selection.mask.finding(finding));
  const objects = selection.objects.filter(({ findings }) => findings.some(allowed));
  const isMissing = ({ findings }: ScannedObject) => findings.some(({ category }) => category === "missing");
  const namespacesFirst = objects
    .filter(isMissing)
    .sort((a, b) => Number(b.id.kind === "Namespace") - Number(a.id.kind === "Namespace"));
  const entries: PlanEntry[] = [];
  const deployerOf = deployerLookup(selection);
  for (const object of namespacesFirst) entries.push(...(await create(selection, object, deployerOf, writer, signal)));

  const present = { ...selection, objects: objects.filter((object) => !isMissing(object)) };
  const skip = (_: unknown, finding: Finding) =>
    allowed(finding) ? undefined : "it is in conflict, or waits for its next attempt";
  const proposal = await proposeRevert(present, writer, { concurrency: CONCURRENCY, skip }, signal);
  const attempted = objects.flatMap(({ findings }) => findings.filter(allowed).map(selection.mask.finding));
  const steps = await proposal.carryOut(signal);
  return [...entries, ...steps.flatMap((step) => byField(step, attempted))].filter(
    ({ finding }) => finding && isAllowed(finding),
  );
}

/** One entry for each field. An entry for the whole object applies to all of them, or says that kubedrift still owns them. */
function byField({ object, entries }: Step, attempted: Finding[]): PlanEntry[] {
  const whole = entries.find(({ finding }) => !finding);
  if (!whole) return entries;
  if (entries.length > 1) return entries.map((entry) => ({ message: STILL_OWNED, ...entry }));
  return attempted
    .filter((finding) => objectKey(finding) === objectKey(object))
    .map((finding) => ({ ...whole, finding }));
}

async function create(
  { mask, request }: ScanSelection,
  object: ScannedObject,
  deployerOf: DeployerLookup,
  writer: Transport,
  signal: AbortSignal,
): Promise<PlanEntry[]> {
  const finding = mask.finding({ category: "missing", ...object.id });
  try {
    const deployer = await deployerOf(object, signal);
    const released = await recreate(object, { deployer, stack: request.policy.ownership?.stack }, writer, signal);
    return [{ action: "created", finding, ...(!released && { message: STILL_OWNED }) }];
  } catch (error) {
    signal.throwIfAborted();
    // Somebody else was quicker.
    if (failedWith(error, "conflict") && error.reason === "AlreadyExists") return [];
    return [{ action: "failed", finding, message: failureText(error, object.declaration, { mask }, null) }];
  }
}
