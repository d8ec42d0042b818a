import type { Field } from "../drift/findings.ts";
import { type Pair, placeOf } from "../drift/pair.ts";
import { placesAt } from "./selection.ts";

/** Why a known writer's field is not written. Undefined for any other field, and where a path names the field itself. */
export function knownWriterRefusal({ finding, pair }: Field, root: Pair, paths: readonly string[]): string | undefined {
  if (!finding.knownWriter || placesAt(paths, root).some((place) => placeOf(place) === placeOf(pair))) return undefined;
  return `the known writer ${finding.knownWriter} wrote it, so it stays unless --path names it`;
}
