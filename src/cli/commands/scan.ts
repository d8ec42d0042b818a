import { Command } from "commander";
import { addDiffFlags, type DiffFlags, runDiff } from "../compare/run-diff.ts";
import { withExamples } from "../help.ts";

type ScanFlags = DiffFlags & { listSources?: boolean };

export function scanCommand(): Command {
  const command = new Command("scan").description(
    "compare the whole cluster with whatever deployed it: Flux, Argo CD, Helm or kubectl apply",
  );
  addDiffFlags(command)
    .option("--list-sources", "list every release, application and Kustomization, also the clean ones")
    .action(() => scan(command.args, command.optsWithGlobals<ScanFlags>()));
  return withExamples(command, [
    ["Every namespace", "$0 scan"],
    ["One namespace, and what nothing manages there", "$0 scan -n shop --orphans"],
    ["Fail a pipeline only on serious drift", "$0 scan --fail-on high"],
    ["Every finding, as a report", "$0 scan -o json"],
  ]);
}

async function scan([stray]: string[], given: ScanFlags): Promise<void> {
  if (stray !== undefined) throw new Error(`scan takes no argument; for one namespace, write: -n ${stray}`);
  const allNamespaces = given.allNamespaces ?? given.namespace === undefined;
  const flags = { ...given, discover: true, holdKnown: true, allNamespaces };
  const { renderScan } = await import("../render/report.ts");
  await runDiff(flags, (report, format) => renderScan(report, format, flags), { countUnmanaged: true });
}
