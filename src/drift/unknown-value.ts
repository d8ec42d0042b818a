import type { Finding } from "../api/report.ts";

export const VALUE_UNKNOWN = "the declared value is unknown: its writer added this field, or took it from the deployer";

/** Whether the finding is drift that no write can mend, for lack of the declared value. */
export function lacksDeclaredValue({ message }: Finding): boolean {
  return message === VALUE_UNKNOWN;
}
