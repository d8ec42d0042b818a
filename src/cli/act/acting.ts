import type { Command } from "commander";
import type { ScanSelection } from "../../resolve/selection.ts";
import { type Session, withCluster } from "../cluster.ts";
import type { ComparisonFlags } from "../compare/comparison.ts";
import { chooseFormat, PLAIN_FORMATS } from "../flags/global.ts";
import { checkSourceFlags } from "../flags/source.ts";
import type { ActionFlags } from "../flags/write.ts";
import type { Occasion } from "./writing.ts";

/** One run of a command that acts on a comparison. */
export interface Run<Flags> extends Occasion {
  /** The objects that were named. */
  words: string[];
  flags: Flags & ActionFlags;
  session: Session;
  /** Compares now, by the flags and what the command adds to them. */
  compare: (added?: Partial<ComparisonFlags>) => Promise<ScanSelection>;
}

/** Makes `work` the command's action. `check` refuses what it can before the cluster is asked anything. */
export function acting<Flags = object>(
  command: Command,
  work: (run: Run<Flags>) => Promise<void>,
  check: (flags: ActionFlags) => void = checkSourceFlags,
): Command {
  return command.action(async () => {
    const [words, flags] = [command.args, command.optsWithGlobals<Flags & ActionFlags>()];
    const format = chooseFormat(flags.output, PLAIN_FORMATS);
    check(flags);
    const { selectionOf } = await import("../compare/selection.ts");
    await withCluster(flags, (session) => {
      const compare: Run<Flags>["compare"] = (added) => selectionOf(words, { ...flags, ...added }, session);
      return work({ words, flags, format, session, signal: session.signal, compare });
    });
  });
}
