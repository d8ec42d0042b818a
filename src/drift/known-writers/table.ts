import type { PolicySpec } from "../../api/policy.ts";
import { AUTOSCALING_ROWS } from "./autoscaling-rows.ts";
import { CERTIFICATE_ROWS } from "./certificate-rows.ts";
import { CONTROLLER_ROWS } from "./controller-rows.ts";
import { PLATFORM_ROWS } from "./platform-rows.ts";
import type { Row } from "./row.ts";

/** The first row that fits names the writer. */
export const ROWS: readonly Row[] = [
  ...Object.values(AUTOSCALING_ROWS),
  ...CERTIFICATE_ROWS,
  ...CONTROLLER_ROWS,
  ...PLATFORM_ROWS,
];

export const KNOWN_WRITERS = [...new Set(ROWS.map(({ name }) => name))].sort();

/** One message for each name in `except` that no row has. */
export function unknownWriters(holdKnown: PolicySpec["holdKnown"]): string[] {
  return (holdKnown?.except ?? [])
    .filter((name) => !KNOWN_WRITERS.includes(name))
    .map((name) => `holdKnown.except: ${name} is not a known writer; the names are ${KNOWN_WRITERS.join(", ")}`);
}
