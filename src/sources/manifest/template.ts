import { dig, type Json, type JsonObject, listAt, member, objectAt } from "../../json/value.ts";

const POD_SPECS = new Map([
  ["v1", ["spec"]],
  ["apps/v1", ["spec", "template", "spec"]],
  ["batch/v1", ["spec", "template", "spec"]],
]);

/** Many strings are meant to hold templates (alert rules, ConfigMaps), so this looks only at fields that never are. */
export function hasTemplateField(object: JsonObject): boolean {
  const path = typeof object.apiVersion === "string" ? POD_SPECS.get(object.apiVersion) : undefined;
  const pod = path && dig(object.kind === "CronJob" ? dig(object, "spec", "jobTemplate") : object, ...path);
  const labels = objectAt(object, "metadata", "labels");
  const fields: (Json | undefined)[] = [
    object.apiVersion,
    object.kind,
    dig(object, "metadata", "name"),
    dig(object, "metadata", "namespace"),
    ...Object.keys(labels),
    ...Object.values(labels),
    ...[...listAt(pod, "containers"), ...listAt(pod, "initContainers")].map((container) => member(container, "image")),
  ];
  return fields.some((field) => typeof field === "string" && field.includes("{{"));
}
