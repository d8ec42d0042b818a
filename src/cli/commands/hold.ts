import { Command } from "commander";
import type { HoldFlags } from "../act/amending.ts";
import { filled, moreNames } from "../flags/global.ts";
import { addObjectFlags, addPathFlag, addWriteFlags } from "../flags/write.ts";
import { withExamples } from "../help.ts";

export function holdCommand(): Command {
  const command = new Command("hold").description("hand fields over to another writer, in a policy's heldElsewhere");
  addPathFlag(addObjectFlags(command))
    .requiredOption("--by <holder>", "who operates the fields, such as hpa", filled)
    .requiredOption("--reason <text>", "why the fields are theirs", filled)
    .option("--managers <names>", "the field managers that may write them, comma-separated; default: any", moreNames);
  addWriteFlags(command).action(async () => {
    await (await import("../act/amending.ts")).hold(command.args, command.optsWithGlobals<HoldFlags>());
  });
  return withExamples(command, [
    [
      "The autoscaler owns the replicas",
      "$0 hold Deployment/web --path .spec.replicas --by hpa --reason 'scales with load' --policy shop",
    ],
    [
      "All that has drifted in one object",
      "$0 hold Secret/tls --by cert-manager --reason renewed -f deploy/ --policy-file policy.yaml",
    ],
  ]);
}
