import { isExcepted } from "../../api/category.ts";
import type { HeldEntry } from "../../api/policy.ts";
import { REDACTED } from "../../drift/mask/names.ts";
import { pairsFromRoot, placeOf } from "../../drift/pair.ts";
import { printPath } from "../../fieldpath/print.ts";
import { equal } from "../../json/value.ts";
import { checkPath } from "../../schema/check-path.ts";
import { placesAt, type ScanSelection } from "../selection.ts";
import type { Draft, Item } from "./draft.ts";
import { fieldsAfter, ownEntries, type Sighting, survey } from "./survey.ts";

export interface Handover {
  holder: Pick<HeldEntry, "by" | "reason" | "managers">;
  /** Whether the objects were named. A path is then held even where it has no value yet. */
  named: boolean;
}

const MASKED = "a part of the path is masked; hold the list or the map that it is in, with --path";

/** Holds the situation's paths, whether they differ or not; without any, the fields that have drifted. */
export async function draftHandover(
  selection: ScanSelection,
  handover: Handover,
  signal: AbortSignal,
): Promise<Draft[]> {
  const objects = selection.objects.filter(({ findings }) => selection.paths.length + findings.length > 0);
  const used = new Set<string>();
  const itemsOf = (sighting: Sighting) => {
    const given = selection.paths.filter((path) => applies(path, sighting, handover));
    for (const path of given) used.add(path);
    const paths = selection.paths.length > 0 ? given : driftedPaths(sighting);
    const spelt = new Set(paths.map((path) => spelling(path, sighting)));
    return [...spelt].map((path) => itemOf(selection, sighting, { target: sighting.target, path, ...handover.holder }));
  };
  const drafts = await survey(selection, objects, itemsOf, signal);
  const idle = selection.paths.find((path) => !used.has(path));
  const unseen = drafts.some(({ items }) => items.some(({ action }) => ["unobserved", "declined"].includes(action)));
  if (idle === undefined || unseen) return drafts;
  throw new Error(`--path ${idle}: no object has a value there; name one as KIND/NAME to hold the field in advance`);
}

function applies(path: string, { root }: Sighting, { named }: Handover): boolean {
  if (named) return "pattern" in checkPath(path, root.slot.shape);
  return placesAt([path], root).some(({ declared, live }) => (declared ?? live) !== undefined);
}

function driftedPaths({ fields }: Sighting): string[] {
  const drifted = fields.filter(({ finding }) => !isExcepted(finding));
  return drifted.flatMap(({ finding }) => finding.path ?? []);
}

/** As a report prints it, so that two spellings of a path are one entry. */
function spelling(path: string, { root }: Sighting): string {
  const checked = checkPath(path, root.slot.shape);
  return "pattern" in checked ? printPath(checked.pattern) : path;
}

function itemOf(selection: ScanSelection, sighting: Sighting, entry: HeldEntry): Item {
  const { path } = entry;
  const drift = sighting.fields.find(({ finding }) => finding.path === path)?.finding;
  if (path.includes(REDACTED) || selection.mask.message(path) !== path) {
    return { action: "declined", finding: drift, message: MASKED };
  }
  const old = ownEntries(selection, "heldElsewhere", sighting).find((it) => spelling(it.path, sighting) === path);
  if (old && equal({ ...old, target: entry.target, path }, entry)) return { action: "unchanged", finding: drift };

  const pairs = placesAt([path], sighting.root);
  const held = new Map(sighting.fields.filter((it) => !it.difference).map((it) => [placeOf(it.pair), it.finding]));
  const holders = pairs.map((pair) => pairsFromRoot(pair).flatMap((above) => held.get(placeOf(above)) ?? [])[0]);
  if (!old && holders[0] && holders.every(Boolean)) {
    return { action: "left", finding: holders[0], message: "a wider entry holds it already" };
  }

  const amendment = { old, entry };
  const after = () => fieldsAfter(selection, "heldElsewhere", sighting, [amendment]);
  const finding = (!old && drift) || after().find((field) => field.finding.path === path)?.finding;
  const notes = [...(finding ? [] : [`${path}, for ${entry.by}`]), ...(old ? ["replaces an earlier entry"] : [])];
  return { action: "hold", finding, amendment, message: notes.join("\n") };
}
