import { tryParseJson } from "../json/text.ts";
import { entriesOf, isObject, type Json, member } from "../json/value.ts";
import { type Element, elementId, type Path } from "./path.ts";

/** A set of paths as a tree. A node that only leads to members is not one itself. */
export interface FieldSet {
  member: boolean;
  children: ReadonlyMap<string, { element: Element; set: FieldSet }>;
}

/** Decodes a `fieldsV1` document. Keys of an unknown or damaged form are skipped, as the API server skips them. */
export function decodeFieldSet(fieldsV1: Json | undefined): FieldSet {
  return { member: false, children: childrenOf(fieldsV1) };
}

/** Decodes its children on first use, since most callers look up a single path. */
class EncodedSet implements FieldSet {
  readonly member: boolean;
  readonly #node: Json;
  #children: FieldSet["children"] | undefined;

  constructor(node: Json) {
    this.#node = node;
    this.member = member(node, ".") !== undefined || entriesOf(node).length === 0;
  }

  get children(): FieldSet["children"] {
    return (this.#children ??= childrenOf(this.#node));
  }
}

function childrenOf(node: Json | undefined): FieldSet["children"] {
  const children = new Map<string, { element: Element; set: FieldSet }>();
  for (const [key, child] of entriesOf(node)) {
    const element = decodeElement(key);
    if (element) children.set(elementId(element), { element, set: new EncodedSet(child) });
  }
  return children;
}

function decodeElement(key: string): Element | undefined {
  const rest = key.slice(2);
  if (key.startsWith("f:")) return { type: "field", name: rest };
  if (key.startsWith("i:")) return /^\d+$/.test(rest) ? { type: "index", index: Number(rest) } : undefined;
  const value = tryParseJson(rest);
  if (key.startsWith("v:") && value !== undefined) return { type: "value", value };
  return key.startsWith("k:") && isObject(value) ? { type: "key", key: value } : undefined;
}

/** Whether the set has this path or any path under it. */
export function reaches(set: FieldSet, path: Path): boolean {
  let node: FieldSet | undefined = set;
  for (const element of path) node = node?.children.get(elementId(element))?.set;
  return node !== undefined && (node.member || node.children.size > 0);
}

export function* pathsOf(set: FieldSet, prefix: Path = []): Generator<Path> {
  if (set.member) yield prefix;
  for (const child of set.children.values()) yield* pathsOf(child.set, [...prefix, child.element]);
}
