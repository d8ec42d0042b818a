import type { KubeObject } from "../api/object.ts";
import { type PolicySpec, parsePolicySpec } from "../api/policy.ts";
import { ValidationError } from "../api/validate.ts";
import { parseJson, stringifyJson } from "../json/text.ts";
import { isObject, type JsonObject, textAt } from "../json/value.ts";

const IDENTITY = [["apiVersion"], ["kind"], ["metadata", "name"]];

/** Copies the value as JSON, so that a typed client's class instances and dates compare as the server sent them. */
function givenJson(value: unknown, name: string): JsonObject {
  const json = isObject(value) ? parseJson(stringifyJson(value)) : undefined;
  if (isObject(json)) return json;
  throw new ValidationError(`${name}: must be an object`);
}

export function givenObject(value: unknown, name: string): KubeObject {
  const json = givenJson(value, name);
  const lacking = IDENTITY.find((keys) => !textAt(json, ...keys));
  if (lacking) throw new ValidationError(`${name}.${lacking.join(".")}: must be a string that is not empty`);
  return json as KubeObject;
}

/** A policy's spec under the same rules as in a cluster, except that it needs no source. */
export function givenPolicy(value: unknown): PolicySpec {
  const json = givenJson(value, "policy");
  if (json.sources !== undefined) return parsePolicySpec(json);
  return { ...parsePolicySpec({ ...json, sources: [{ lastApplied: {} }] }), sources: [] };
}
