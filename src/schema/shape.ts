import type { PatternElement } from "../fieldpath/path.ts";
import type { Json } from "../json/value.ts";
import type { Rule } from "./rule.ts";

/** The structure of a value in a kind's schema, which decides how it is compared. */
export type Shape = StructShape | MapShape | ListShape | ScalarShape | { type: "any" };

export interface StructShape {
  type: "struct";
  atomic: boolean;
  /** Whether the server keeps fields that it has no schema for. */
  open: boolean;
  /** Set for a whole object of a kind that a CRD defines. */
  custom?: boolean;
  readonly fields: ReadonlyMap<string, Slot>;
  required?: readonly string[];
  unions?: readonly Union[];
}

/** Fields whose presence the schema validates together. */
export interface Union {
  members: readonly string[];
  /** The fields whose values choose among them. */
  discriminators: readonly string[];
}

export interface MapShape {
  type: "map";
  atomic: boolean;
  values: Slot;
}

export interface ListShape {
  type: "list";
  /** What tells one item from another: its position, its whole value, or these fields. */
  identity: "position" | "value" | readonly string[];
  items: Slot;
}

export interface ScalarShape {
  type: "scalar";
  /** Set where one value has several spellings. Any string of a custom resource may be a `duration`. */
  format?: "quantity" | "bytes" | "time" | "double" | "duration";
}

/** A field, map value or list item: its shape, and what the server does with it there. */
export interface Slot {
  shape: Shape;
  /** Whether `""`, `0`, `false`, `[]` or `{}` differs in meaning from an unset field. */
  keepsEmpty: boolean;
  nullable?: boolean;
  /** What the server stores for a null that it cannot leave out, such as a label's. */
  nullBecomes?: Json;
  /** The default that the schema itself states. */
  default?: Json;
  /** Only another version of the CRD has this field, so the server drops it from the declared one. */
  otherVersionOnly?: boolean;
  rule?: Rule;
}

/** Without a schema, maps are compared key by key and lists are atomic. */
export const ANY: Slot = { shape: { type: "any" }, keepsEmpty: true, nullable: true };

/** The slot that an element leads to; undefined when the shape has no such place. */
export function slotUnder(shape: Shape, element: PatternElement): Slot | undefined {
  switch (shape.type) {
    case "any":
      return ANY;
    case "scalar":
      return undefined;
    case "list":
      return element.type === "field" ? undefined : shape.items;
    case "map":
      return element.type === "field" || element.type === "any" ? shape.values : undefined;
    case "struct":
      if (element.type === "any") return ANY;
      return element.type === "field" ? (shape.fields.get(element.name) ?? (shape.open ? ANY : undefined)) : undefined;
  }
}

export function shapeAt(root: Shape, path: readonly PatternElement[]): Shape | undefined {
  return path.reduce<Shape | undefined>((shape, element) => shape && slotUnder(shape, element)?.shape, root);
}

export function isScalarMap(shape: Shape | undefined): boolean {
  return shape?.type === "map" && shape.values.shape.type === "scalar";
}
