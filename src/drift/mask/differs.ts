import { isDrift } from "../../api/category.ts";
import type { Finding } from "../../api/report.ts";
import { equal } from "../../json/value.ts";

export const MASKED_DIFFERS = "the values differ in what is masked";

/** A suffix for the line that describes the finding. */
export function maskedRemark({ maskedDiffers }: Pick<Finding, "maskedDiffers">): string {
  return maskedDiffers ? ` (${MASKED_DIFFERS})` : "";
}

/** Whether a masked part prevents accepting the live value: it differs from the declared one, or none is declared. */
export function masksUndeclared(finding: Finding): boolean {
  return !!finding.masked && (finding.category !== "changed" || differsInMaskedPart(finding));
}

/** For drift in a masked part, when its writers last wrote to the object: the only sign that it has changed again. */
export function maskedWriteTime(finding: Finding): string | undefined {
  if (!isDrift(finding) || !masksUndeclared(finding)) return undefined;
  return finding.owners?.map(({ time }) => time).join();
}

/** Reports written before `maskedDiffers` existed show this only as a `changed` finding with equal masked values. */
export function differsInMaskedPart({ category, declared, live, masked, maskedDiffers, truncated }: Finding): boolean {
  return maskedDiffers ?? (category === "changed" && !!masked && !truncated && equal(declared, live));
}
