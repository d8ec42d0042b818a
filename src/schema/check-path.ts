import { closest } from "fastest-levenshtein";
import { PathSyntaxError, parsePath } from "../fieldpath/parse.ts";
import type { Pattern, PatternElement } from "../fieldpath/path.ts";
import { printPath } from "../fieldpath/print.ts";
import { isScalarMap, type Shape, type StructShape, shapeAt, slotUnder } from "./shape.ts";

export type CheckedPath = { pattern: Pattern } | { problem: string };

/** Reads a path from a policy against the shape of its target. Only a hold takes `wildcards` in keys. */
export function checkPath(text: string, root: Shape, { wildcards = false } = {}): CheckedPath {
  let pattern: Pattern;
  try {
    pattern = parsePath(text, (prefix) => isScalarMap(shapeAt(root, prefix)));
  } catch (error) {
    if (error instanceof PathSyntaxError) return { problem: error.message };
    throw error;
  }
  let shape = root;
  for (const [depth, element] of pattern.entries()) {
    const next = slotUnder(shape, element)?.shape;
    const problem = next ? unknownKey(element, next) : whyNot(shape, element);
    if (!next || problem) return { problem: `${printPath(pattern.slice(0, depth)) || "the object"} ${problem}` };
    shape = next;
  }
  const problem = impossibleName(pattern, wildcards);
  return problem ? { problem } : { pattern };
}

/** The server allows neither character in the name of a label or an annotation, so these are habits from JSONPath. */
function impossibleName(pattern: Pattern, wildcards: boolean): string | undefined {
  const [holder, map = "", name = ""] = pattern.slice(-3).map((step) => (step.type === "field" ? step.name : ""));
  if (holder !== "metadata" || !["labels", "annotations"].includes(map)) return undefined;
  const place = printPath(pattern.slice(0, -1));
  if (!wildcards && name.includes("*")) return `${place} has no name with "*"; give one name, or [*] for all`;
  return name.includes("\\") ? `${place} has no name with a backslash; its dots need no escaping` : undefined;
}

function unknownKey(element: PatternElement, item: Shape): string | undefined {
  if (element.type !== "key") return undefined;
  if (item.type === "scalar") return 'is a list of plain values; choose one as in [="value"]';
  if (item.type !== "struct" || item.open) return undefined;
  const unknown = Object.keys(element.key).find((name) => !item.fields.has(name));
  return unknown && `has items with ${noSuchField(item, unknown)}`;
}

function whyNot(shape: Shape, element: PatternElement): string {
  if (shape.type === "struct" && element.type === "field") return `has ${noSuchField(shape, element.name)}`;
  if (shape.type !== "list") return shape.type === "scalar" ? "has nothing under it" : "is not a list";
  const example = typeof shape.identity === "string" ? "0" : shape.identity.map((key) => `${key}=...`).join(",");
  return `is a list; choose its items with [${example}] or [*]`;
}

export function noSuchField(shape: StructShape, name: string): string {
  const names = [...shape.fields.keys()];
  const nearest = names.length > 0 ? `; the nearest is "${closest(name.slice(0, 100), names)}"` : "";
  return `no field ${JSON.stringify(name)}${nearest}`;
}
