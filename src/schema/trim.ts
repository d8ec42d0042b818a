import { entriesOf, isObject, type Json, type JsonObject, listAt, textAt } from "../json/value.ts";

/** Increase this with any change to what is kept: it is part of the disk cache's key for trimmed schemas. */
export const TRIM_EDITION = 2;

const PLAIN = new Set(["$ref", "type", "format", "default", "nullable", "pattern", "required"]);

/** `components.schemas` with only what a shape is compiled from: about a tenth of it. */
export function trimSchemas(schemas: Json): JsonObject {
  return Object.fromEntries(entriesOf(schemas).map(([name, schema]) => [name, trim(schema)]));
}

function trim(schema: Json): Json {
  if (Array.isArray(schema)) return schema.map(trim);
  if (!isObject(schema)) return schema;
  const kept = entriesOf(schema).flatMap(([keyword, value]): [string, Json][] => {
    if (keyword === "properties") return [[keyword, trimSchemas(value)]];
    if (["items", "additionalProperties", "allOf", "oneOf", "anyOf"].includes(keyword)) return [[keyword, trim(value)]];
    if (keyword === "x-kubernetes-validations") {
      const rules = listAt(value).map((validation) => textAt(validation, "rule") ?? "");
      return [[keyword, rules.filter((rule) => rule.includes("has(self.")).map((rule) => ({ rule }))]];
    }
    return PLAIN.has(keyword) || keyword.startsWith("x-kubernetes-") ? [[keyword, value]] : [];
  });
  return Object.fromEntries(kept);
}
