import { counted } from "../../render/formatter.ts";
import { narrowDespiteFailures } from "../../resolve/failed-sources.ts";
import { narrow } from "../../resolve/narrow.ts";
import type { ScanSelection } from "../../resolve/selection.ts";
import type { Session } from "../cluster.ts";
import type { ActionFlags } from "../flags/write.ts";
import { warn, warnOfInvalidPaths } from "../terminal.ts";
import { type CompareOptions, compareNow } from "./comparison.ts";

export interface SelectOptions extends CompareOptions {
  /** An ambiguous name selects every object that it fits. Only for a command that writes to no cluster or policy. */
  everyMatch?: boolean;
  /** A `*` may stand in a key of `--path`. */
  wildcards?: boolean;
}

/** The comparison of `diff`, narrowed to the objects that `words` name. It throws if a failed source may have one. */
export async function selectionOf(
  words: string[],
  flags: ActionFlags,
  session: Session,
  options: SelectOptions = {},
): Promise<ScanSelection> {
  const comparison = await compareNow(flags, session, options);
  const { report } = comparison;
  const { everyMatch, wildcards } = options;
  const narrowing = { words, paths: flags.path ?? [], everyMatch, wildcards };
  const failed = report.sources.filter(({ error }) => error !== undefined).length;
  const selection = failed > 0 && (await narrowDespiteFailures(comparison, narrowing, session.signal));
  if (selection) warn(`${counted(failed, "source")} failed, but did not deploy what you named`);
  warnOfInvalidPaths(report);
  return selection || narrow(comparison, narrowing, session.signal);
}
