// A custom resource is stored once, and may be served in several versions whose schemas differ.
import type { Shape, Slot, StructShape } from "./shape.ts";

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

/** Whether an object may hold something outside its status that the other version shows and the declared one does not. */
export function isWider(other: StructShape, own: StructShape): boolean {
  const content = new Map([...other.fields].filter(([name]) => name !== "status"));
  return addsFields({ type: "struct", atomic: false, open: other.open, fields: content }, own);
}

function addsFields(other: Shape, own: Shape): boolean {
  if (other === own) return false;
  if (own.type === "list" && other.type === "list") return addsFields(other.items.shape, own.items.shape);
  if (own.type === "map" && other.type === "map") return addsFields(other.values.shape, own.values.shape);
  if (own.type !== "struct") return false;
  if (other.type !== "struct") return !own.open;
  if (other.open && !own.open) return true;
  return [...other.fields].some(([name, theirs]) => {
    const ours = own.fields.get(name);
    return ours ? addsFields(theirs.shape, ours.shape) : !own.open;
  });
}

function mergeStructs(own: StructShape, other: StructShape): StructShape {
  let fields: Map<string, Slot> | undefined;
  const merge = () => {
    const all = new Map(own.fields);
    for (const [name, theirs] of other.fields) {
      const ours = own.fields.get(name);
      if (ours) all.set(name, mergeSlots(ours, theirs));
      else all.set(name, own.open ? theirs : { ...theirs, otherVersionOnly: true });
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
