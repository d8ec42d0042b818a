import type { Json } from "./value.ts";

/** kustomize breaks a long base64 value into lines. */
const NOT_BASE64 = /[^A-Za-z0-9+/=\n]/;

/** Whether any string in a value, or any key, passes the test. */
export function someText(value: Json | undefined, test: (text: string) => boolean): boolean {
  if (typeof value === "string") return test(value);
  if (typeof value !== "object" || value === null) return false;
  if (Array.isArray(value)) return value.some((item) => someText(item, test));
  return Object.keys(value).some((key) => test(key) || someText(value[key], test));
}

/** Whether `text` contains `part`, directly or once decoded from base64, as in a Secret's `data`. */
export function includesDecoded(text: string, part: string): boolean {
  if (text.length < part.length) return false;
  return text.includes(part) || (!NOT_BASE64.test(text) && Buffer.from(text, "base64").includes(part));
}
