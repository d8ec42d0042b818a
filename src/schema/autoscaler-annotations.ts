// The server parses the JSON in the annotations of an autoscaling/v1 autoscaler, and prints it anew.
import { dig, equal, type Json, type JsonObject, objectAt } from "../json/value.ts";
import { annotatedMetrics, BEHAVIOR, METRICS, normalized, parseAnnotation } from "./autoscaler-json.ts";
import { ruleFor } from "./defaults/table.ts";
import type { RuleContext } from "./rule.ts";

/** Whether the live annotation is the declared one, as the server prints it. */
export function isReprintedAutoscalerAnnotation({ key, declared, live, object }: RuleContext): boolean {
  if ((key !== METRICS && key !== BEHAVIOR) || object.live.kind !== "HorizontalPodAutoscaler") return false;
  if (typeof declared !== "string") return false;
  const wanted = parseAnnotation(declared);
  if (wanted === undefined) return false;
  if (key === METRICS) return Array.isArray(wanted) && hasAnnotatedMetrics(object);
  return typeof live === "string" ? equal(withDefaults(wanted), parseAnnotation(live)) : equal(wanted, {});
}

function hasAnnotatedMetrics({ declared, live }: RuleContext["object"]): boolean {
  const { cpuTarget, others } = annotatedMetrics(declared);
  const hasTarget = cpuTarget === undefined || cpuTarget === dig(live, "spec", "targetCPUUtilizationPercentage");
  return hasTarget && equal(others, annotatedMetrics(live).others);
}

function withDefaults(behavior: Json): JsonObject {
  const rules = (field: string) => {
    const defaults = ruleFor("HorizontalPodAutoscalerBehavior", field)?.default?.({}, { own: {}, live: {} });
    return { ...objectAt(normalized(defaults ?? {})), ...objectAt(behavior, field.toLowerCase()) };
  };
  return { scaleup: rules("scaleUp"), scaledown: rules("scaleDown") };
}
