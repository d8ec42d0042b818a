import type { Command } from "commander";
import type { ScanSelection } from "../../resolve/selection.ts";
import { type Session, withCluster } from "../cluster.ts";
import type { SelectOptions } from "../compare/selection.ts";
import { chooseFormat, PLAIN_FORMATS } from "../flags/global.ts";
import { checkSourceFlags } from "../flags/source.ts";
import type { ActionFlags } from "../flags/write.ts";
import type { WriteContext } from "./confirm.ts";

/** One run of a command that acts on a comparison. */
export interface CommandRun<Flags> extends WriteContext {
  /** The objects that were named. */
  words: string[];
  flags: Flags & ActionFlags;
  session: Session;
  compare: (options?: SelectOptions) => Promise<ScanSelection>;
}

/** Makes `work` the command's action. `check` validates the flags before any request. */
export function setAction<Flags = object>(
  command: Command,
  work: (run: CommandRun<Flags>) => Promise<void>,
  check: (flags: ActionFlags) => void = checkSourceFlags,
): Command {
  return command.action(async () => {
    const [words, flags] = [command.args, command.optsWithGlobals<Flags & ActionFlags>()];
    const format = chooseFormat(flags.output, PLAIN_FORMATS);
    check(flags);
    const [{ checkPolicyFile }, { selectionOf }] = await Promise.all([
      import("../compare/comparison.ts"),
      import("../compare/selection.ts"),
    ]);
    const run = (session: Session) => {
      const compare = (options?: SelectOptions) => selectionOf(words, flags, session, options);
      return work({ words, flags, format, session, signal: session.signal, compare });
    };
    await withCluster(flags, run, (session) => checkPolicyFile(flags, session));
  });
}
