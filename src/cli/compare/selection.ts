import { narrow } from "../../resolve/narrow.ts";
import type { ScanSelection } from "../../resolve/selection.ts";
import type { Session } from "../cluster.ts";
import type { ActionFlags } from "../flags/write.ts";
import { warnOfInvalidPaths } from "../terminal.ts";
import { compareNow } from "./comparison.ts";

/** The comparison of `diff`, narrowed to the objects that `words` name. It refuses to go on from a failed source. */
export async function selectionOf(words: string[], flags: ActionFlags, session: Session): Promise<ScanSelection> {
  const comparison = await compareNow(flags, session);
  const { report } = comparison;
  const errors = report.sources.flatMap(({ error }) => error ?? []);
  if (errors.length > 0) throw new Error(["a source failed, so nothing is done:", ...errors].join("\n"));
  warnOfInvalidPaths(report);
  return narrow(comparison, { words, paths: flags.path ?? [], everyMatch: flags.everyMatch }, session.signal);
}
