import { equal, type Json } from "../json/value.ts";
import { sameDuration } from "./duration.ts";
import { sameQuantity } from "./quantity.ts";
import type { Shape } from "./shape.ts";

/** Whether the live value is the declared one, as the server spells it. */
export function sameSpelled(shape: Shape, declared: Json, live: Json): boolean {
  if (equal(declared, live)) return true;
  if (shape.type !== "scalar" && shape.type !== "any") return false;
  const format = shape.type === "any" ? "duration" : shape.format;
  if (format === "quantity") return sameQuantity(declared, live);
  if (format === "double") return isNumber(declared) && isNumber(live) && Number(declared) === Number(live);
  if (typeof declared !== "string" || typeof live !== "string") return false;
  if (format === "duration") return sameDuration(declared, live);
  if (format === "bytes") return canonicalBase64(declared) === live;
  // Stored in UTC, and cut to the second unless the type has a fraction to keep.
  if (format === "time") return Date.parse(live.includes(".") ? declared : wholeSeconds(declared)) === Date.parse(live);
  return false;
}

function isNumber(value: Json): boolean {
  return typeof value === "number" || typeof value === "bigint";
}

function canonicalBase64(text: string): string {
  return Buffer.from(text, "base64").toString("base64");
}

function wholeSeconds(time: string): string {
  return time.replace(/\.\d+/, "");
}
