import { yamlLines } from "../../render/yaml.ts";
import type { ListChanges } from "../../resolve/exceptions/list-changes.ts";
import type { Step } from "../../resolve/proposal.ts";

/** The new entries as YAML. The policy's other entries are not printed: one written by hand can hold a secret. */
export function renderPolicyEntries(
  { list, original, changes }: ListChanges,
  { live, outcome }: { live: boolean; outcome: Step[] | undefined },
): string {
  if (changes.length === 0) return "";
  const failed = outcome?.some(({ entries }) => entries.some(({ action }) => action === "failed"));
  const written = outcome !== undefined && !failed;
  const heading = live
    ? "Keep this in the policy's manifest too, or its next apply may undo it."
    : `This ${written ? "is now" : "belongs"} in the policy file.`;
  const gone = changes.flatMap(({ old }) => (old ? `${list}[${original.indexOf(old)}]` : []));
  const entries = changes.flatMap(({ entry }) => entry ?? []);
  const lines = [
    `# ${heading}`,
    ...(gone.length > 0 ? [`# ${written ? "Removed" : "To remove"}: ${gone.join(", ")}.`] : []),
    ...(entries.length > 0 && original.length > gone.length ? ["# The list's other entries are unchanged."] : []),
    ...(entries.length > 0 ? yamlLines({ spec: { [list]: entries } }) : []),
  ];
  return `\n${lines.join("\n")}\n`;
}
