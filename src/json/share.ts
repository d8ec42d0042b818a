import type { Json, JsonObject } from "./value.ts";

const MAX_DEPTH = 64;
/** Most of `managedFields` is empty objects, at 56 bytes each. */
const EMPTY_FIELD_SET = Object.freeze({});

/**
 * Saves memory in a cache: replaces each part of `object` that equals the same part of `similar` by a reference to that.
 * Its value stays the same. Nobody may change either of them afterwards.
 */
export function shareEqualParts<T extends JsonObject>(object: T, similar: JsonObject | undefined): T {
  share(object, similar, 0, false);
  return object;
}

/** Returns `similar` if the two are equal, with their keys in the same order. */
function share(
  value: Json | undefined,
  similar: Json | undefined,
  depth: number,
  inFieldSet: boolean,
): Json | undefined {
  // Equal strings are not always the same string in memory.
  if (value === similar) return similar;
  if (!isContainer(value) || depth > MAX_DEPTH) return value;
  const keys = Object.keys(value);
  if (inFieldSet && keys.length === 0 && !Array.isArray(value)) return EMPTY_FIELD_SET;
  const other = isContainer(similar) && Array.isArray(similar) === Array.isArray(value) ? similar : undefined;
  const otherKeys = other && Object.keys(other);
  let same = keys.length === otherKeys?.length;
  for (const [index, key] of keys.entries()) {
    const theirs = other && Object.hasOwn(other, key) ? other[key] : undefined;
    const shared = share(value[key], theirs, depth + 1, inFieldSet || key === "fieldsV1");
    value[key] = shared;
    same &&= shared === theirs && otherKeys?.[index] === key;
  }
  return same ? other : value;
}

function isContainer(value: Json | undefined): value is JsonObject {
  return typeof value === "object" && value !== null;
}
