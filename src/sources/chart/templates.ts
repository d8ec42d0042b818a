// Changes to the copy of a chart. They let `helm template` see what an install or an upgrade would see.
import { errorAt, type Place } from "../source.ts";
import { type ChartFiles, TEMPLATE } from "./files.ts";

const ACTION = /\{\{.*?\}\}/gs;
/** Strings come first, so that a word in one is not taken for a function. */
const WORD = /"(?:[^"\\\n]|\\.){0,2000}"?|`[^`]{0,2000}`?|(?<![\w.$])(?:now|lookup)\b/g;

/** Every part of the date and the time differs. */
const ANOTHER_TIME = '(dateModify "-9853h7m7s" now)';
const FOUND_OBJECT = '(include "kubedrift.found" 0 | fromJson)';
/** `coalesce` ignores the arguments that follow. `split` makes a map that has an empty string under every key. */
const LOOKUPS = {
  "own-keys": `coalesce ${FOUND_OBJECT}`,
  "any-key": `coalesce (set ${FOUND_OBJECT} "data" (split "," ""))`,
};
/** `$secret.data.password`, or `index $secret.data "password"`. */
const DATA_KEY = /\.data(?:\.(\w{1,253})| "([\w.-]{1,253})")/g;
const MAX_CALLS = 10_000;

/** How a second render differs from the first, besides its random values and its clock. */
export interface Variation {
  upgrade?: boolean;
  /** `lookup` finds an object, whose `data` has the keys that the chart writes or reads, or "" under any key. */
  found?: keyof typeof LOOKUPS;
}

export function mentions(files: ChartFiles, pattern: RegExp | string): boolean {
  return [...files].some(([path, content]) => {
    if (!TEMPLATE.test(path)) return false;
    return typeof pattern === "string" ? textOf(content).includes(pattern) : pattern.test(textOf(content));
  });
}

export function callsLookup(files: ChartFiles): boolean {
  let found = false;
  const note = (word: string) => {
    found ||= word === "lookup";
    return word;
  };
  for (const [path, content] of files) if (TEMPLATE.test(path)) replaceWords(textOf(content), note);
  return found;
}

/** The keys that the templates read by name from the `data` of an object, which may be another chart's. */
export function dataKeysRead(files: ChartFiles): string[] {
  return [...files].flatMap(([path, content]) =>
    TEMPLATE.test(path) ? [...textOf(content).matchAll(DATA_KEY)].flatMap(([, field, key]) => field ?? key ?? []) : [],
  );
}

/** The chart at another time, and with a result for each `lookup` if `found` is set. */
export function varied(files: ChartFiles, place: Place, { found }: Variation = {}): ChartFiles {
  let calls = 0;
  const replace = (word: string) => {
    const replacement = word === "now" ? ANOTHER_TIME : word === "lookup" && found && LOOKUPS[found];
    if (replacement && ++calls > MAX_CALLS) {
      throw errorAt(place, `the chart has more than the limit of ${MAX_CALLS} calls of now and lookup`);
    }
    return replacement || word;
  };
  return new Map(
    [...files].map(([path, content]) => [
      path,
      TEMPLATE.test(path) ? Buffer.from(replaceWords(textOf(content), replace), "latin1") : content,
    ]),
  );
}

function replaceWords(text: string, replace: (word: string) => string): string {
  // Without this, each `{{` after the last `}}` would be searched to the end.
  const end = text.lastIndexOf("}}") + 2;
  return text.slice(0, end).replace(ACTION, (action) => action.replace(WORD, replace)) + text.slice(end);
}

interface Context {
  revision: number;
  /** How many the cluster has. */
  apiVersionCount: number;
  /** The keys of `data` that the chart writes or reads. */
  dataKeys: string[];
}

/**
 * Adds a template that prints nothing. Helm runs the deepest one first, and those after it see what it has set.
 * `helm template` has no flag for the revision, and only adds to its built-in API versions, removed ones included.
 */
export function withContext(files: ChartFiles, { revision, apiVersionCount, dataKeys }: Context): ChartFiles {
  const data = Object.fromEntries(dataKeys.filter((key) => /^[\w.-]+$/.test(key)).map((key) => [key, btoa("found")]));
  const metadata = { name: "found", uid: "found", labels: {}, annotations: {} };
  const found = { data, spec: { clusterIP: "found", volumeName: "found" }, status: {}, items: [], metadata };
  // The copy of KubeVersion is a map, which prints differently as a whole.
  const onlyServed = mentions(files, "APIVersions") && !mentions(files, /Capabilities\.KubeVersion(?!\.)/);
  const text = `
{{- define "kubedrift.found" }}${JSON.stringify(found)}{{ end }}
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
