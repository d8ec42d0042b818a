// Flux decodes the top kustomization into kustomize's Go type, without strictness, and writes it out again. That drops
// unknown fields, and turns a number or a boolean into text where the type wants text. kustomize would refuse both.
import { entriesOf, isObject, type Json, type JsonObject, objectAt } from "../../json/value.ts";
import { HELM_FIELDS, INERT_FIELDS, KUSTOMIZATION_LOADS, sameField } from "../kustomize/fields.ts";

/** `text` is text at any depth, and `kept` is left for kustomize to judge. Lists are transparent. */
type GoType = "text" | "kept" | { [field: string]: GoType };

const all = (type: GoType, fields: string[]) => Object.fromEntries(fields.map((field) => [field, type]));
const texts = (...fields: string[]) => all("text", fields);

const image = texts("name", "newName", "newTag", "tagSuffix", "digest");
const options = { ...texts("labels", "annotations"), ...all("kept", ["disableNameSuffixHash", "immutable"]) };
const generator = { ...texts("namespace", "name", "behavior", "literals", "files", "envs", "env"), options };
const target = texts("group", "version", "kind", "name", "namespace", "annotationSelector", "labelSelector");
const patch: GoType = { ...texts("path", "patch"), target, options: "kept" };

const KUSTOMIZATION: GoType = {
  ...all("kept", [...Object.keys(KUSTOMIZATION_LOADS), ...INERT_FIELDS, ...HELM_FIELDS]),
  ...texts("namePrefix", "nameSuffix", "namespace", "commonLabels", "commonAnnotations"),
  ...texts("resources", "bases", "components"),
  metadata: texts("name", "namespace", "labels", "annotations"),
  labels: { pairs: "text", ...all("kept", ["includeSelectors", "includeTemplates", "fields"]) },
  images: image,
  imageTags: image,
  replicas: { name: "text", count: "kept" },
  patches: patch,
  patchesJson6902: patch,
  configMapGenerator: generator,
  secretGenerator: { ...generator, type: "text" },
  generatorOptions: options,
};

export function asFluxReads(kustomization: JsonObject): JsonObject {
  return objectAt(decode(kustomization, KUSTOMIZATION));
}

function decode(value: Json, type: GoType): Json {
  if (type === "kept") return value;
  if (Array.isArray(value)) return value.map((item) => decode(item, type));
  if (!isObject(value)) return type === "text" ? asText(value) : value;
  return Object.fromEntries(
    entriesOf(value).flatMap(([key, inner]) => {
      const field = type === "text" ? ([key, type] as const) : Object.entries(type).find(([it]) => sameField(it, key));
      return field ? [[field[0], decode(inner, field[1])]] : [];
    }),
  );
}

/** Go prints a fraction as a float32, which agrees with JavaScript only for a short one. */
function asText(value: Exclude<Json, object>): Json {
  const text = String(value);
  const isLongFraction = typeof value === "number" && !Number.isInteger(value) && !/^(?!-?0\.0000).{1,7}$/.test(text);
  return value === null || isLongFraction ? value : text;
}
