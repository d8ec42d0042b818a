import { Command } from "commander";
import { setAction, type CommandRun } from "../act/action.ts";
import { namesPolicy } from "../flags/source.ts";
import { addObjectFlags, addWriteFlags } from "../flags/write.ts";
import { withExamples } from "../help.ts";
import { inform } from "../terminal.ts";

export function pruneCommand(): Command {
  const command = new Command("prune").description("delete a stack's objects that the sources no longer declare");
  setAction(addWriteFlags(addObjectFlags(command)), prune);
  return withExamples(command, [
    ["What would be deleted?", "$0 prune -f deploy/ -n shop --stack shop --dry-run"],
    ["One object, by a policy's sources and stack", "$0 prune --policy shop -n shop configmap/old"],
    ["Cluster-scoped objects too", "$0 prune -f deploy/ --stack shop -l kubedrift.dev/stack=shop"],
  ]);
}

async function prune(run: CommandRun<object>): Promise<void> {
  const [{ proposePrune, requireStack }, { confirmAndDelete }] = await Promise.all([
    import("../../resolve/prune.ts"),
    import("../act/confirm.ts"),
  ]);
  const { words, flags, session, signal } = run;
  if (!namesPolicy(flags)) requireStack(flags.stack);
  const selection = await run.compare({ orphans: "always", pruning: "prune" });
  const proposal = await proposePrune(selection, { transport: session.transport, named: words.length > 0 }, signal);
  if (!selection.request.policy.orphans?.selector) inform("Cluster-scoped objects are pruned only with --selector.");
  await confirmAndDelete(proposal, run);
}
