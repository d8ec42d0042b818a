/** A JSON value as Kubernetes holds it. An integer is a bigint exactly when it is past ±(2^53 - 1). */
export type Json = Scalar | Json[] | JsonObject;
export type Scalar = null | boolean | number | bigint | string;
export interface JsonObject {
  [key: string]: Json | undefined;
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Reads own keys only: `__proto__` and `constructor` are legal ConfigMap keys. */
export function member(value: Json | undefined, key: string): Json | undefined {
  return isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}

export function dig(value: Json | undefined, ...keys: string[]): Json | undefined {
  let found = value;
  for (const key of keys) found = member(found, key);
  return found;
}

/** The string at these keys; undefined for anything else. */
export function textAt(value: Json | undefined, ...keys: string[]): string | undefined {
  const found = dig(value, ...keys);
  return typeof found === "string" ? found : undefined;
}

/** The list at these keys; empty for anything else. */
export function listAt(value: Json | undefined, ...keys: string[]): Json[] {
  const found = dig(value, ...keys);
  return Array.isArray(found) ? found : [];
}

/** The object at these keys; empty for anything else. */
export function objectAt(value: Json | undefined, ...keys: string[]): JsonObject {
  const found = dig(value, ...keys);
  return isObject(found) ? found : {};
}

export function entriesOf(value: Json | undefined): [string, Json][] {
  if (!isObject(value)) return [];
  return Object.entries(value).filter((entry): entry is [string, Json] => entry[1] !== undefined);
}

export function equal(a: Json | undefined, b: Json | undefined): boolean {
  if (a === b) return true;
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, i) => equal(item, b[i]));
  if (!isObject(a) || !isObject(b)) return false;
  let surplus = 0;
  for (const key of Object.keys(a)) {
    if (a[key] === undefined) continue;
    if (!equal(a[key], member(b, key))) return false;
    surplus++;
  }
  for (const key of Object.keys(b)) if (b[key] !== undefined) surplus--;
  return surplus === 0;
}
