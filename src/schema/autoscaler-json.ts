// autoscaling/v1 keeps the fields of v2 as JSON in annotations. This reads that JSON as the server does.
import { dig, entriesOf, isObject, type Json, type JsonObject, listAt, textAt } from "../json/value.ts";
import { parseQuantity } from "./quantity.ts";

export const METRICS = "autoscaling.alpha.kubernetes.io/metrics";
export const BEHAVIOR = "autoscaling.alpha.kubernetes.io/behavior";
const QUANTITIES = new Set(["targetvalue", "targetaveragevalue", "averagevalue", "tolerance"]);

/** The server moves a CPU utilization out of the annotation, and shows the first as `targetCPUUtilizationPercentage`. */
export function annotatedMetrics(autoscaler: JsonObject): { cpuTarget: Json | undefined; others: Json[] } {
  const metrics = listAt(parseAnnotation(textAt(autoscaler, "metadata", "annotations", METRICS) ?? "[]"));
  const targets = metrics.map((metric) =>
    textAt(metric, "resource", "name") === "cpu" ? dig(metric, "resource", "targetaverageutilization") : undefined,
  );
  return {
    cpuTarget: targets.find((target) => target !== undefined),
    others: metrics.filter((_, at) => targets[at] === undefined),
  };
}

export function parseAnnotation(text: string): Json | undefined {
  try {
    return normalized(JSON.parse(text) as Json);
  } catch {
    return undefined;
  }
}

/** Go matches keys in any letter case, and prints a field that was left out as null, `""` or the quantity 0. */
export function normalized(value: Json): Json {
  if (Array.isArray(value)) return value.map(normalized);
  if (!isObject(value)) return value;
  const fields = entriesOf(value).flatMap(([spelled, inner]): [string, Json][] => {
    const name = spelled.toLowerCase();
    const amount = QUANTITIES.has(name) ? parseQuantity(inner) : undefined;
    if (inner === null || inner === "" || (name === "targetvalue" && amount === 0n)) return [];
    if (name === "matchlabels") return [[name, inner]];
    return [[name, amount === undefined ? normalized(inner) : String(amount)]];
  });
  return Object.fromEntries(fields);
}
