import { narrow } from "../../resolve/narrow.ts";
import type { ScanSelection } from "../../resolve/selection.ts";
import type { Session } from "../cluster.ts";
import type { ActionFlags } from "../flags/write.ts";
import { warnOfInvalidPaths } from "../terminal.ts";
import { type CompareOptions, compareNow } from "./comparison.ts";

export interface SelectOptions extends CompareOptions {
  /** An ambiguous name selects every object that it fits. Only for a command that writes to no cluster or policy. */
  everyMatch?: boolean;
  /** A `*` may stand in a key of `--path`. */
  wildcards?: boolean;
}

/** The comparison of `diff`, narrowed to the objects that `words` name. It throws if a source failed. */
export async function selectionOf(
  words: string[],
  flags: ActionFlags,
  session: Session,
  options: SelectOptions = {},
): Promise<ScanSelection> {
  const comparison = await compareNow(flags, session, options);
  const { report } = comparison;
  const errors = report.sources.flatMap(({ error }) => error ?? []);
  if (errors.length > 0) throw new Error(["a source failed, so nothing is done:", ...errors].join("\n"));
  warnOfInvalidPaths(report);
  const { everyMatch, wildcards } = options;
  return narrow(comparison, { words, paths: flags.path ?? [], everyMatch, wildcards }, session.signal);
}
