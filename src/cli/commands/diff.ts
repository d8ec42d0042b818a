import { Command } from "commander";
import { filterReport, lastWritten } from "../../render/filter.ts";
import { withCluster } from "../cluster.ts";
import { exitCodeOf } from "../exit.ts";
import { chooseFormat, FORMATS, nonEmpty, type GlobalFlags } from "../flags/global.ts";
import { addSourceFlags, checkSourceFlags, type SourceFlags } from "../flags/source.ts";
import { addTriageFlags, type TriageFlags } from "../flags/triage.ts";
import { withExamples } from "../help.ts";
import { printReportProblems, print } from "../terminal.ts";

type DiffFlags = GlobalFlags & SourceFlags & TriageFlags & { snapshot?: string };

export function diffCommand(): Command {
  const command = new Command("diff").description("compare manifests with the cluster now; needs no operator");
  addTriageFlags(addSourceFlags(command), "whose writer has written to the object")
    .option("--snapshot <file>", "also say what changed since the record in this file, then replace it", nonEmpty)
    .allowExcessArguments()
    .action(() => diff(command.args, command.optsWithGlobals<DiffFlags>()));
  return withExamples(command, [
    ["A directory of manifests", "$0 diff -f deploy/ -R -n shop"],
    ["Every Helm release of the cluster", "$0 diff --helm '*' -A"],
    ["Whatever kubectl or Argo CD applied", "$0 diff --last-applied -A"],
    ["Fail a pipeline only on serious drift", "$0 diff -f deploy/ --fail-on high"],
    ["A kustomization", "$0 diff -k overlays/prod"],
    ["The same files, with a policy's exceptions", "$0 diff -f deploy/ --policy-file policy.yaml"],
    ["Also what changed since the last run", "$0 diff -f deploy/ --snapshot drift.json"],
    ["What the operator would report, as JSON", "$0 diff --policy shop -n shop -o json"],
  ]);
}

async function diff([stray]: string[], flags: DiffFlags): Promise<void> {
  if (stray !== undefined) throw new Error(`diff takes no argument; each path needs its own flag: -f ${stray}`);
  const format = chooseFormat(flags.output, FORMATS);
  checkSourceFlags(flags);
  const [{ checkPolicyFile, compareNow }, { renderReport }] = await Promise.all([
    import("../compare/comparison.ts"),
    import("../render/report.ts"),
  ]);
  const file = flags.snapshot
    ? await (await import("../compare/snapshot-file.ts")).openSnapshotFile(flags.snapshot)
    : undefined;
  const scanned = await withCluster(
    flags,
    (session) => compareNow(flags, session, { traced: file !== undefined, readOnly: true }),
    (session) => checkPolicyFile(flags, session),
  );
  const recorded = file && (await import("../compare/snapshot-file.ts")).compareWithFile(file, scanned);
  const { report } = recorded ?? scanned;
  printReportProblems(report, format);
  print(renderReport(filterReport(report, flags, lastWritten), format, flags));
  await recorded?.save();
  process.exitCode = exitCodeOf(report, flags.failOn);
}
