// Each chart is copied to a directory with a random name, in which no other field can put a file.
import { randomUUID } from "node:crypto";
import { isAbsolute, join } from "node:path";
import { entriesOf, isObject, type Json, type JsonObject, listAt, textAt } from "../../json/value.ts";
import type { Budget } from "../../yaml/limits.ts";
import { type ChartFiles, mappingAt, readChart } from "../chart/files.ts";
import { entryAt, placeIn, type TreePath } from "../confinement.ts";
import { errorAt } from "../source.ts";
import { sameField } from "./fields.ts";
import type { Kustomization } from "./kustomization.ts";

/** kustomize makes a path or an argument of these. */
const NAMES = ["name", "releaseName"];
const NAME = /^\w[\w.-]{0,200}$/;
const PASSED_ON = [
  ...NAMES,
  "namespace",
  "valuesFile",
  "additionalValuesFiles",
  "valuesInline",
  "valuesMerge",
  "includeCRDs",
  "skipHooks",
  "skipTests",
  "apiVersions",
  "kubeVersion",
];
/** Without them kustomize cannot download anything. */
const DROPPED = ["repo", "version", "devel", "debug"];

interface ChartCollector {
  tree: TreePath;
  budget: Budget;
  charts: Map<string, ChartFiles>;
  values: Json[];
}

/** Copies the kustomization's charts into `collector`, and returns its fields with the copies in their place. */
export async function withChartsCopied(
  { file, fields }: Kustomization,
  directory: string,
  { tree, budget, charts, values }: ChartCollector,
): Promise<JsonObject> {
  const refusal = (cause: string) => errorAt(placeIn(tree, file), cause);
  const { helmCharts: entries, helmGlobals, ...others } = respelled(fields, ["helmCharts", "helmGlobals"]);
  if (entries === undefined || entries === null) return others;
  if (!Array.isArray(entries) || !entries.every(isObject)) throw refusal("helmCharts must be a list of mappings");
  const home = textAt(respelled(helmGlobals, ["chartHome"]), "chartHome") || "charts";
  const chartHome = randomUUID();
  const copied = new Map<string, string>();
  const helmCharts: JsonObject[] = [];
  for (const [at, entry] of entries.entries()) {
    const chart = respelled(entry, [...PASSED_ON, ...DROPPED]);
    const problem = problemOf(chart);
    if (problem) throw refusal(`helmCharts[${at}] ${problem}`);
    const [name = "", repo, version] = ["name", "repo", "version"].map((key) => textAt(chart, key));
    const path = join(directory, home, repo && version ? `${name}-${version}` : "", name);
    const found = isAbsolute(home) ? undefined : await entryAt(tree.root, path);
    if (!found?.isDirectory) {
      const advice = repo ? "Commit the directory that kustomize build --enable-helm downloads" : "Check chartHome";
      throw refusal(`helmCharts[${at}] (${name}) is not in the repository, and no chart is downloaded. ${advice}`);
    }
    // Two versions of one chart have the same name.
    const copy = copied.get(found.path) ?? `${name}-${at}`;
    if (!copied.has(found.path))
      charts.set(join(directory, chartHome, copy), await readChart(tree, found.path, budget));
    copied.set(found.path, copy);
    values.push(chart.valuesInline ?? null);
    const named = [chart.valuesFile, ...listAt(chart.additionalValuesFiles)].filter((each) => typeof each === "string");
    for (const file of [join(found.path, "values.yaml"), ...named.map((each) => join(directory, each))]) {
      values.push((await mappingAt(file, { tree, budget })) ?? null);
    }
    helmCharts.push({ ...Object.fromEntries(entriesOf(chart).filter(([key]) => PASSED_ON.includes(key))), name: copy });
  }
  return { ...others, helmGlobals: { chartHome }, helmCharts };
}

function problemOf(chart: JsonObject): string | undefined {
  // Helm runs a nameTemplate with functions that a chart does not get, such as a DNS lookup.
  if (Object.keys(chart).some((key) => ![...PASSED_ON, ...DROPPED].includes(key))) {
    return "has nameTemplate, which is not run, or a field that is not known";
  }
  const bad = NAMES.find((key) => (key === "name" || chart[key]) && !NAME.test(textAt(chart, key) ?? ""));
  return bad && `needs a ${bad} of letters, digits, dashes and dots`;
}

/** The mapping with each of these fields in its usual spelling. */
function respelled(value: Json | undefined, fields: string[]): JsonObject {
  return Object.fromEntries(
    entriesOf(value).map(([key, item]) => [fields.find((field) => sameField(field, key)) ?? key, item]),
  );
}
