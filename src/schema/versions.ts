// A custom resource is stored once, and may be served in several versions whose schemas differ.
import { dig } from "../json/value.ts";
import type { Rule } from "./rule.ts";
import type { Shape, Slot, StructShape } from "./shape.ts";

/** A value that has no writer was derived by a conversion webhook. */
const OF_ANOTHER_VERSION: Rule = {
  stamped: (found) => found.owners().length === 0 && dig(found.object.live, "metadata", "managedFields") !== undefined,
};

const merged = new WeakMap<StructShape, WeakMap<StructShape, StructShape>>();

/**
 * The declared version's shape, with the fields and the defaults that only the other version has. The server fills in
 * the stored version's defaults on every read. The same two shapes give the same object.
 */
export function withVersion(own: StructShape, other: StructShape): StructShape {
  const known = merged.get(own) ?? new WeakMap<StructShape, StructShape>();
  const shape = known.get(other) ?? mergeStructs(own, other);
  merged.set(own, known.set(other, shape));
  return shape;
}

function mergeStructs(own: StructShape, other: StructShape): StructShape {
  let fields: Map<string, Slot> | undefined;
  const merge = () => {
    const all = new Map(own.fields);
    for (const [name, theirs] of other.fields) {
      const ours = own.fields.get(name);
      if (ours) all.set(name, mergeSlots(ours, theirs));
      else all.set(name, own.open ? theirs : { ...theirs, rule: OF_ANOTHER_VERSION, otherVersionOnly: true });
    }
    return all;
  };
  return {
    type: "struct",
    atomic: own.atomic,
    open: own.open,
    get fields() {
      fields ??= merge();
      return fields;
    },
  };
}

function mergeSlots(own: Slot, other: Slot): Slot {
  if (own.shape === other.shape) return own;
  return { ...own, shape: mergeShapes(own.shape, other.shape), default: own.default ?? other.default };
}

function mergeShapes(own: Shape, other: Shape): Shape {
  if (own.type === "struct" && other.type === "struct") return mergeStructs(own, other);
  if (own.type === "list" && other.type === "list") return { ...own, items: mergeSlots(own.items, other.items) };
  if (own.type === "map" && other.type === "map") return { ...own, values: mergeSlots(own.values, other.values) };
  if (own.type === "any" && other.type === "struct") {
    return mergeStructs({ type: "struct", atomic: false, open: true, fields: new Map() }, other);
  }
  return own;
}
