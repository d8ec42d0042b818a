import type { Finding } from "../api/report.ts";

export const VALUE_UNKNOWN = "the declared value is unknown: this field was added, or taken from the deployer";
export const MANIFEST_UNKNOWN = "its manifest is not known in full, so sync it in Argo CD to create it again";

/** Whether the finding is drift that no write can mend, for lack of the declared value. */
export function lacksDeclaredValue({ message }: Finding): boolean {
  return message === VALUE_UNKNOWN || message === MANIFEST_UNKNOWN;
}
