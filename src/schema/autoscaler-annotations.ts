// autoscaling/v1 keeps the fields of v2 as JSON in annotations. The server parses that JSON and prints it anew.
import { entriesOf, equal, isObject, type Json, type JsonObject, objectAt } from "../json/value.ts";
import { ruleFor } from "./defaults/table.ts";
import { parseQuantity } from "./quantity.ts";
import type { Sighting } from "./rule.ts";

const METRICS = "autoscaling.alpha.kubernetes.io/metrics";
const BEHAVIOR = "autoscaling.alpha.kubernetes.io/behavior";
const QUANTITIES = new Set(["targetvalue", "targetaveragevalue", "averagevalue", "tolerance"]);

/** Whether the live annotation is the declared one, as the server prints it. */
export function isReprintedAutoscalerAnnotation({ key, declared, live, object }: Sighting): boolean {
  if ((key !== METRICS && key !== BEHAVIOR) || object.live.kind !== "HorizontalPodAutoscaler") return false;
  if (typeof declared !== "string") return false;
  const wanted = parse(declared);
  if (wanted === undefined) return false;
  if (typeof live !== "string") return equal(wanted, key === METRICS ? [] : {});
  return equal(key === BEHAVIOR ? withDefaults(wanted) : wanted, parse(live));
}

function parse(text: string): Json | undefined {
  try {
    return normalized(JSON.parse(text) as Json);
  } catch {
    return undefined;
  }
}

/** Go matches keys in any letter case, and prints a field that was left out as null, `""` or the quantity 0. */
function normalized(value: Json): Json {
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

function withDefaults(behavior: Json): JsonObject {
  const rules = (field: string) => {
    const defaults = ruleFor("HorizontalPodAutoscalerBehavior", field)?.default?.({}, { own: {}, live: {} });
    return { ...objectAt(normalized(defaults ?? {})), ...objectAt(behavior, field.toLowerCase()) };
  };
  return { scaleup: rules("scaleUp"), scaledown: rules("scaleDown") };
}
