import { canonicalJson } from "../json/text.ts";
import type { Json, JsonObject } from "../json/value.ts";

export type Element =
  /** `verbatim` marks a key of a map of scalars: it ends its path, so it prints unquoted. It is no part of identity. */
  | { type: "field"; name: string; verbatim?: boolean }
  | { type: "key"; key: JsonObject }
  | { type: "value"; value: Json }
  | { type: "index"; index: number };

export type Path = readonly Element[];

/** A path as a policy writes it, where `[*]` stands for every item or key. */
export type Pattern = readonly PatternElement[];
export type PatternElement = Element | { type: "any" };

/** Two elements have the same id if and only if they are equal. */
export function elementId(element: Element): string {
  switch (element.type) {
    case "field":
      return `f:${element.name}`;
    case "key":
      return `k:${canonicalJson(element.key)}`;
    case "value":
      return `v:${canonicalJson(element.value)}`;
    case "index":
      return `i:${element.index}`;
  }
}

/** Two paths have the same id if and only if they are equal. That does not hold for their printed text. */
export function pathId(path: Path): string {
  return JSON.stringify(path.map(elementId));
}

export function fieldPath(...names: string[]): Path {
  return names.map((name) => ({ type: "field", name }));
}
