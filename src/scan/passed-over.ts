import { idOf, objectKey } from "../api/object.ts";
import type { Declared } from "./declared.ts";
import { isExempt } from "./orphans/exempt.ts";

/** Whether a source compared nothing and skipped objects that are neither exempt nor covered by another source. */
export function passedOverAll({ passedOver, objects, carriers }: Declared): boolean {
  if (passedOver.length === 0) return false;
  const covered = new Set([...objects.map(({ id }) => id), ...carriers].map(objectKey));
  return passedOver.some((object) => !isExempt(object) && !covered.has(objectKey(idOf(object))));
}
