import { Command } from "commander";
import type { PlannedObject } from "../../resolve/plan.ts";
import { setAction, type CommandRun } from "../act/action.ts";
import { EXIT, type ExitCode, worstOf } from "../exit.ts";
import { addObjectFlags, addPathFlag } from "../flags/write.ts";
import { withExamples } from "../help.ts";
import { print, warn } from "../terminal.ts";

export function planCommand(): Command {
  const command = new Command("plan").description("say what each object needs to be as declared; changes nothing");
  setAction(addPathFlag(addObjectFlags(command)), plan);
  return withExamples(command, [
    ["What would have to be created or updated?", "$0 plan -f deploy/ -n shop"],
    ["And what of this stack is no longer declared?", "$0 plan -f deploy/ -n shop --stack shop"],
    ["One object, as JSON", "$0 plan Deployment/web -f deploy/ -n shop -o json"],
  ]);
}

async function plan({ compare, format, signal, words }: CommandRun<object>): Promise<void> {
  const [{ planOf }, { renderPlan }, { withJobsToRun }] = await Promise.all([
    import("../../resolve/plan.ts"),
    import("../render/plan.ts"),
    import("../../resolve/apply/expiring-jobs.ts"),
  ]);
  const selection = await compare({
    orphans: "also-for-a-stack",
    pruning: "plan",
    readOnly: true,
    everyMatch: true,
  });
  for (const warning of selection.report.warnings ?? []) warn(warning);
  const objects = await planOf(withJobsToRun(selection, words.length > 0), signal);
  print(renderPlan(objects, format));
  process.exitCode = worstOf(objects.map(exitCodeOf));
}

/** As in `diff`: an orphan is drift even if it stays, and an excluded object does not make the result incomplete. */
function exitCodeOf({ action, reason, spared }: PlannedObject): ExitCode {
  if (action === "unobserved") return reason === "filtered" ? EXIT.clean : EXIT.incomplete;
  return action === "noop" && !spared ? EXIT.clean : EXIT.drift;
}
