import { z } from "zod";
import { timestamp } from "./fields.ts";
import { SEVERITIES } from "./severity.ts";

/** One period of drift, from the first check that saw it to the next Clean check. Small, and holds no values. */
export const episodeSchema = z.object({
  since: timestamp.describe("When a check first saw it."),
  fingerprint: z.string().describe("A digest of which objects and fields drifted, without any value."),
  members: z
    .string()
    .optional()
    .describe(
      "A digest of each finding, unless there are too many, so that a partial read is not mistaken for a change.",
    ),
  severity: z.enum(SEVERITIES).optional().describe("The highest severity of the findings."),
  ratings: z
    .string()
    .optional()
    .describe("A digest of each critical or high finding with its risk, so that drift that gets worse is a change."),
});

export type Episode = z.infer<typeof episodeSchema>;
