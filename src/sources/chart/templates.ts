// Changes to the copy of a chart. They let `helm template` see what an install or an upgrade would see.
import type { ChartFiles } from "./files.ts";

const TEMPLATE = /(?:^|\/)templates\//;
const ACTION = /\{\{.*?\}\}/gs;
/** Strings come first, so that a word in one is not taken for a function. */
const WORD = /"(?:[^"\\\n]|\\.){0,2000}"?|`[^`]{0,2000}`?|(?<![\w.$])(?:now|lookup)\b/g;

/** Every part of the date and the time differs. */
const ANOTHER_TIME = '(dateModify "-9853h7m7s" now)';
/** `coalesce` ignores the arguments that follow. `split` makes a map that has an empty string under every key. */
const SOMETHING_FOUND =
  'coalesce (dict "data" (split "," "") "spec" (dict) "status" (dict) "items" (list) "metadata" (dict "labels" (dict) "annotations" (dict)))';

/** How a second render differs from the first, besides its random values and its clock. */
export interface Variation {
  /** It is an upgrade. */
  upgrade?: boolean;
  /** `lookup` finds an object. */
  found?: boolean;
}

export function mentions(files: ChartFiles, pattern: RegExp | string): boolean {
  return [...files].some(([path, content]) => {
    if (!TEMPLATE.test(path)) return false;
    return typeof pattern === "string" ? textOf(content).includes(pattern) : pattern.test(textOf(content));
  });
}

export function calls(files: ChartFiles, name: "lookup"): boolean {
  return [...files].some(([path, content]) => {
    return TEMPLATE.test(path) && replaceCalls(textOf(content), { [name]: "" }) !== textOf(content);
  });
}

/** The chart at another time. */
export function varied(files: ChartFiles, { found }: Variation = {}): ChartFiles {
  const replacements = { now: ANOTHER_TIME, ...(found && { lookup: SOMETHING_FOUND }) };
  return new Map(
    [...files].map(([path, content]) => [
      path,
      TEMPLATE.test(path) ? Buffer.from(replaceCalls(textOf(content), replacements), "latin1") : content,
    ]),
  );
}

function replaceCalls(text: string, replacements: Record<string, string>): string {
  // Without this, each `{{` after the last `}}` would be searched to the end.
  const end = text.lastIndexOf("}}") + 2;
  const replaced = text.slice(0, end).replace(ACTION, (action) => action.replace(WORD, (w) => replacements[w] ?? w));
  return replaced + text.slice(end);
}

/**
 * Adds a template that prints nothing. Helm runs the deepest one first, and those after it see what it has set.
 * `helm template` has no flag for the revision, and only adds to its built-in API versions, removed ones included.
 */
export function withContext(files: ChartFiles, revision: number, apiVersionCount: number): ChartFiles {
  // The copy of KubeVersion is a map, which prints differently as a whole.
  const onlyServed = mentions(files, "APIVersions") && !mentions(files, /Capabilities\.KubeVersion(?!\.)/);
  const text = `
{{- define "kubedrift.capabilities" }}
{{- $_ := set .chart "Capabilities" .served }}
{{- range .chart.Subcharts }}{{ include "kubedrift.capabilities" (dict "chart" . "served" $.served) }}{{ end }}
{{- end }}
{{- $_ := set .Release "Revision" ${revision} }}
{{- if ${onlyServed} }}
{{- $all := .Capabilities.APIVersions }}
{{- $apis := slice $all (sub (len $all) ${apiVersionCount}) }}
{{- $v := .Capabilities.KubeVersion }}
{{- $kube := dict "Version" $v.Version "GitVersion" $v.Version "String" $v.Version "Major" $v.Major "Minor" $v.Minor }}
{{- $served := dict "APIVersions" $apis "KubeVersion" $kube "HelmVersion" .Capabilities.HelmVersion }}
{{- include "kubedrift.capabilities" (dict "chart" . "served" $served) }}
{{- end }}`;
  const depth = [...files.keys()].reduce((most, path) => Math.max(most, path.split("/").length), 0);
  return new Map(files).set(`templates/${"k/".repeat(depth)}kubedrift.yaml`, Buffer.from(text));
}

function textOf(content: Uint8Array): string {
  return Buffer.from(content.buffer, content.byteOffset, content.byteLength).toString("latin1");
}
