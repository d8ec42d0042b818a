import { join } from "node:path";
import { closest } from "fastest-levenshtein";
import { stringifyJson } from "../../json/text.ts";
import { isObject, type Json, type JsonObject } from "../../json/value.ts";
import { contentOf, type TreeEntry, entryAt, placeIn, type TreePath } from "../confinement.ts";
import type { Budget } from "../../yaml/limits.ts";
import type { SourceParser } from "../parser.ts";
import { errorAt, type Place } from "../source.ts";
import { HELM_FIELDS, INERT_FIELDS, KUSTOMIZATION_FILES, KUSTOMIZATION_LOADS, sameField } from "./fields.ts";

export const NO_HELM = "Helm charts are not inflated by this generator. Use the field helmCharts";

const KNOWN_FIELDS = [...Object.keys(KUSTOMIZATION_LOADS), ...INERT_FIELDS];

export interface Kustomization {
  /** Relative to the root. */
  file: string;
  fields: JsonObject;
}

/** The kustomization of a directory, if it has one. It has only fields whose effect is known. */
export async function kustomizationIn(
  tree: TreePath,
  directory: string,
  budget: Budget,
): Promise<Kustomization | undefined> {
  const found: [string, TreeEntry][] = [];
  for (const file of KUSTOMIZATION_FILES.map((name) => join(directory, name))) {
    const entry = await entryAt(tree.root, file);
    if (entry && !entry.isDirectory) found.push([file, entry]);
  }
  if (found.length > 1) throw errorAt(placeIn(tree, directory), "has more than one kustomization file");
  if (!found[0]) return undefined;
  const [file, entry] = found[0];
  const place = placeIn(tree, file);
  const [fields = {}] = await mappingsOf(await contentOf(tree, entry), place, tree.parser, budget);
  for (const field of Object.keys(fields)) checkField(field, place);
  return { file, fields };
}

function checkField(field: string, place: Place): void {
  if (HELM_FIELDS.some((known) => sameField(known, field))) throw errorAt(place, NO_HELM);
  if (KNOWN_FIELDS.some((known) => sameField(known, field))) return;
  const nearest = closest(field.slice(0, 100), KNOWN_FIELDS);
  throw errorAt(place, `has a field that is not known. The nearest known one is ${nearest}`);
}

export async function mappingsOf(
  content: Uint8Array | string,
  { origin }: Place,
  parser: SourceParser,
  budget: Budget,
): Promise<JsonObject[]> {
  const mappings: JsonObject[] = [];
  await parser.eachDocument(content, origin, budget, ({ value, place }) => {
    if (value === null) return;
    if (!isObject(value)) throw errorAt(place, "expected a mapping");
    // A List is limited only item by item, and these mappings are written out again in one go.
    if (budget.limitDocuments && Array.isArray(value.items)) throw errorAt(place, "expected a mapping, not a List");
    mappings.push(value);
  });
  return mappings;
}

/** JSON that YAML reads alike: YAML takes some of these characters for line breaks, and refuses the others. */
export function unambiguous(value: Json): string {
  const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return stringifyJson(value).replace(/[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g, escaped);
}
