import { Command } from "commander";
import { acting, type Run } from "../act/acting.ts";
import { filled } from "../flags/global.ts";
import { addObjectFlags, addWriteFlags } from "../flags/write.ts";
import { withExamples } from "../help.ts";

export function adoptCommand(): Command {
  const command = new Command("adopt").description("print orphans as the manifests that a person would have written");
  addObjectFlags(command).option("--out <dir>", "write one new file for each object into this directory", filled);
  acting(addWriteFlags(command), adopt);
  return withExamples(command, [
    ["One orphan", "$0 adopt -f deploy/ -n shop deploy/worker"],
    ["Every orphan, into the sources", "$0 adopt -f deploy/ -n shop --out deploy/"],
  ]);
}

async function adopt(run: Run<{ out?: string }>): Promise<void> {
  const [{ adoptOrphans }, { printAdoptions, writeAdoptions }] = await Promise.all([
    import("../../resolve/adopt/adopt.ts"),
    import("../act/adoptions.ts"),
  ]);
  const { words, flags, format, signal } = run;
  const adoptions = await adoptOrphans(
    await run.compare({ orphans: "always", everyMatch: true }),
    words.length > 0,
    signal,
  );
  if (flags.out === undefined) printAdoptions(adoptions, format, flags);
  else await writeAdoptions(adoptions, flags.out, run);
}
