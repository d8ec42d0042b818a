import { isDrift } from "../../api/category.ts";
import type { Finding } from "../../api/report.ts";
import { equal } from "../../json/value.ts";

export const MASKED_DIFFERS = "the values differ in what is masked";

/** For the end of a line about the finding. */
export function maskedRemark({ maskedDiffers }: Pick<Finding, "maskedDiffers">): string {
  return maskedDiffers ? ` (${MASKED_DIFFERS})` : "";
}

/** Whether a masked part stands in the way of accepting the live value: it differs, or nothing is declared. */
export function masksUndeclared(finding: Finding): boolean {
  return !!finding.masked && (finding.category !== "changed" || differsInMaskedPart(finding));
}

/** For drift in a masked part, when its writers last wrote to the object: the only sign that it has changed again. */
export function maskedWriteTime(finding: Finding): string | undefined {
  if (!isDrift(finding) || !masksUndeclared(finding)) return undefined;
  return finding.owners?.map(({ time }) => time).join();
}

/** A report from before `maskedDiffers` shows it only by a changed value whose sides look alike. */
export function differsInMaskedPart({ category, declared, live, masked, maskedDiffers, truncated }: Finding): boolean {
  return maskedDiffers ?? (category === "changed" && !!masked && !truncated && equal(declared, live));
}
