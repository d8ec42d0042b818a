import pLimit from "p-limit";
import type { Finding } from "../../api/report.ts";
import { isAboutEncryptedValues } from "../../drift/sops.ts";
import { getObject } from "../../kube/objects.ts";
import type { Transport } from "../../kube/transport.ts";
import { comparedAddressOf, shownId } from "../../scan/particulars.ts";
import { failureText } from "../failure.ts";
import { ENCRYPTED } from "../placeholders.ts";
import type { Entry, Proposal, Step } from "../proposal.ts";
import type { Situation } from "../situation.ts";
import { draft, isToWrite } from "./draft.ts";
import { type Prescription, Reversion } from "./reversion.ts";
import { type Patient, type Skip, survey, type Verdict, WHY_LEFT } from "./survey.ts";

export interface RevertOptions {
  concurrency: number;
  skip?: Skip;
}

interface Examined {
  entries: Entry[];
  prescription?: Prescription;
}

const DELETED = "the object is not there, and revert creates nothing; apply does";
const ORPHAN = "no source declares the object, and revert deletes nothing; see prune and adopt";

/** Plans to put the drifted fields back. Each object with drift is read once more, since a scan keeps no live copy. */
export async function proposeRevert(
  situation: Situation,
  transport: Transport,
  { concurrency, skip }: RevertOptions,
  signal: AbortSignal,
): Promise<Proposal> {
  const limit = pLimit(concurrency);
  const planned = await limit.map(situation.objects, async (object) => ({
    object: shownId(situation, object.id),
    ...(await examine({ situation, object, skip }, transport, signal)),
  }));
  const orphans = situation.paths.length > 0 ? [] : situation.orphans.map(({ finding }) => finding);
  const others = [...orphans, ...situation.unlisted].map((finding) => ({
    object: shownId(situation, finding),
    entries: [unwritten(situation.mask.finding(finding))],
  }));
  const all: (Step & Examined)[] = [...planned.filter(({ entries }) => entries.length > 0), ...others];
  return {
    steps: all.map(({ object, entries }) => ({ object, entries })),
    carryOut: (writing) =>
      limit.map(all, async ({ object, entries, prescription }) => ({
        object,
        entries: prescription ? await new Reversion(prescription, transport, writing).run() : entries,
      })),
  };
}

async function examine(patient: Patient, transport: Transport, signal: AbortSignal): Promise<Examined> {
  const { situation, object } = patient;
  const address = comparedAddressOf(object);
  const needsFields = ({ path, category }: Finding) =>
    path !== undefined && (situation.paths.length > 0 || !WHY_LEFT[category]);
  if (!address || !object.findings.some(needsFields)) {
    return { entries: object.findings.map((finding) => unwritten(situation.mask.finding(finding))) };
  }
  try {
    const live = await getObject(transport, address, signal);
    if (!live) return { entries: [{ action: "declined", message: DELETED }] };
    const surveyed = survey(patient, live);
    if (!surveyed) return { entries: [{ action: "declined", message: "its declaration changed; run revert again" }] };
    const keys = new Set(surveyed.verdicts.filter(isToWrite).map(({ key }) => key));
    const { companions } = draft(patient, live, keys);
    const verdicts = inOrder(surveyed.verdicts, companions);
    const entries = verdicts.flatMap(({ entry }) => entry ?? []);
    const named = new Set(companions.map(({ key }) => key));
    return keys.size > 0
      ? { entries, prescription: { ...patient, address, live, verdicts, companions: named } }
      : { entries };
  } catch (error) {
    signal.throwIfAborted();
    return { entries: [{ action: "unobserved", message: failureText(error, object.declaration, situation) }] };
  }
}

/** Values first, then removals, then what is not written. The last write names the companions. */
function inOrder(verdicts: Verdict[], companions: Verdict[]): Verdict[] {
  const rank = (verdict: Verdict) => (verdict.entry?.action === "revert" ? 0 : isToWrite(verdict) ? 1 : 2);
  const sorted = verdicts.toSorted((a, b) => rank(a) - rank(b));
  const last = sorted.findLast(isToWrite);
  const notes = companions.map(({ finding }) => `also clears ${finding.path}, a default that went with the drift`);
  return sorted.map((verdict) => {
    if (verdict !== last || !verdict.entry || notes.length === 0) return verdict;
    return { ...verdict, entry: { ...verdict.entry, message: [verdict.entry.message ?? [], notes].flat().join("\n") } };
  });
}

function unwritten(finding: Finding): Entry {
  const { category, reason, message } = finding;
  if (isAboutEncryptedValues(finding)) return { action: "declined", message: ENCRYPTED };
  if (category === "unobserved") return { action: reason === "filtered" ? "left" : "unobserved", finding, message };
  const left = WHY_LEFT[category];
  if (left) return { action: "left", finding, message: left };
  return { action: "declined", finding, message: category === "orphan" ? ORPHAN : DELETED };
}
