import type { Finding } from "../../api/report.ts";
import { equal } from "../../json/value.ts";

export const MASKED_DIFFERS = "the values differ in what is masked";

/** A report from before `maskedDiffers` shows it only by a changed value whose sides look alike. */
export function differsInMaskedPart({ category, declared, live, masked, maskedDiffers, truncated }: Finding): boolean {
  return maskedDiffers ?? (category === "changed" && !!masked && !truncated && equal(declared, live));
}
