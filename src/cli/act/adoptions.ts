import { describeObject } from "../../api/object.ts";
import { escapeControls } from "../../render/controls.ts";
import { toYaml } from "../../render/yaml.ts";
import type { Adoption } from "../../resolve/adopt/adopt.ts";
import { proposeFiles } from "../../resolve/adopt/files.ts";
import { isUnresolved } from "../../resolve/proposal.ts";
import { EXIT } from "../exit.ts";
import type { PlainFormat } from "../flags/global.ts";
import type { WriteFlags } from "../flags/write.ts";
import { dataText } from "../render/data.ts";
import { inform, print, warn } from "../terminal.ts";
import { type WriteContext, confirmAndWrite } from "./confirm.ts";

/** Only manifests go to stdout, so that it can be redirected to a file. */
export function printAdoptions(adoptions: Adoption[], format: PlainFormat, { dryRun }: WriteFlags): void {
  const items = adoptions.flatMap(({ manifest }) => manifest ?? []);
  if (format === "json") print(dataText({ apiVersion: "v1", kind: "List", items }, format));
  else print(adoptions.flatMap((each) => textOf(each) ?? []).join(""));

  for (const { object, entries } of adoptions) {
    for (const { message = "" } of entries) warn(`${describeObject(object)}: ${message.replace(/\n */g, " ")}`);
  }
  const unresolved = adoptions.filter(({ entries }) => entries.some(({ action }) => isUnresolved(action))).length;
  inform(`Result: ${items.length} printed${unresolved > 0 ? `, ${unresolved} unresolved` : ""}.`);
  process.exitCode = unresolved > 0 && !dryRun ? EXIT.drift : EXIT.clean;
}

export async function writeAdoptions(adoptions: Adoption[], directory: string, context: WriteContext): Promise<void> {
  const files = adoptions.map((each) => ({ ...each, text: textOf(each) }));
  await confirmAndWrite(await proposeFiles(directory, files), context);
}

/** Comments in the file say what was left out, so that its reviewer sees it. */
function textOf({ manifest, entries }: Adoption): string | undefined {
  const notes = entries
    .flatMap(({ message }) => message?.split("\n") ?? [])
    .map((line) => `# ${escapeControls(line)}\n`);
  return manifest && `---\n${notes.join("")}${toYaml(manifest)}`;
}
