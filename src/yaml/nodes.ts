import { isObject, type Json, type JsonObject } from "../json/value.ts";
import { errorAt } from "./place.ts";
import { type Budget, INTEGER_KEY_WEIGHT, MAX_DEPTH, spend, tooDeep } from "./limits.ts";
import { type Cursor, isWhite } from "./cursor.ts";
import { Float, floatAsKey, floatAsValue, resolvePlain, resolveTagged } from "./scalar.ts";

/** An unquoted `<<`. */
const MERGE = Symbol("<<");

/** A value that may yet turn out to be a key. */
export type Node = Json | Float | typeof MERGE;

/** The `&anchor` and `!tag` before a node. The anchor has no node until that is complete. */
export interface Properties {
  anchor?: { node?: Node };
  tag?: string;
}

const FAR_INDEX = 2 ** 30 - 1;
const NAME = /[&*]([\w-]+)(?=[ \t\r\n\x85\u2028\u2029?:,\]}%@`])/y;
const TAG = /!<([\w;/?:@&=+$,.!~*'()[\]%-]+)>|!(?![\w-]+!)([\w;/?:@&=+$,.!~*'()[\]%-]*)/y;

/** Builds the values of one document: resolves tags, anchors and aliases, keys and merges, within the limits. */
export class NodeBuilder {
  readonly #cursor: Cursor;
  readonly #budget: Budget;
  readonly #anchors = new Map<string, { node?: Node }>();
  #depth = 0;

  constructor(cursor: Cursor, budget: Budget) {
    this.#cursor = cursor;
    this.#budget = budget;
  }

  enter(): void {
    if (++this.#depth > MAX_DEPTH) throw tooDeep(this.#cursor);
    spend(this.#budget, "collections", 1, this.#cursor);
  }

  leave<T extends Json>(collection: T): T {
    this.#depth--;
    return collection;
  }

  /** Reads the properties that stand here: outside brackets, only those on this line. */
  properties(): Properties | undefined {
    const cursor = this.#cursor;
    const { line } = cursor;
    let found: Properties | undefined;
    while ((cursor.char() === "&" || cursor.char() === "!") && (cursor.flow > 0 || cursor.line === line)) {
      found = this.combine(found, cursor.char() === "&" ? this.#anchor() : this.#tag());
      cursor.fresh = false;
      cursor.skip();
    }
    return found;
  }

  combine(a: Properties | undefined, b: Properties | undefined): Properties | undefined {
    if (!a || !b) return a ?? b;
    if ((a.anchor && b.anchor) || (a.tag && b.tag))
      throw this.#cursor.error("a value has two anchors (&) or two tags (!)");
    return { ...a, ...b };
  }

  #anchor(): Properties {
    const name = this.#cursor.take(NAME)?.[1];
    if (name === undefined) throw this.#cursor.error("a malformed anchor. Quote a value that starts with &");
    const anchor = {};
    this.#anchors.set(name, anchor);
    spend(this.#budget, "aliasedValues", 1, this.#cursor);
    return { anchor };
  }

  #tag(): Properties {
    const match = this.#cursor.take(TAG);
    if (!match || !isWhite(this.#cursor.code()) || match[0] === "!!") {
      throw this.#cursor.error("a malformed tag. Quote a value that starts with !");
    }
    return { tag: match[1]?.replace(/^tag:yaml\.org,2002:/, "!!") ?? match[0] };
  }

  /** The aliased value is shared, not copied, but counts in full: code that walks the result visits it once for each alias. */
  alias(): Node {
    const anchor = this.#anchors.get(this.#cursor.take(NAME)?.[1] ?? "");
    if (!anchor) throw this.#cursor.error("an alias names no anchor. Quote a value that starts with *");
    if (anchor.node === undefined) throw this.#cursor.error("an alias (*) stands inside the value that it names");
    this.#countExpansion(anchor.node, this.#depth);
    return anchor.node === MERGE ? "<<" : anchor.node;
  }

  #countExpansion(node: Node | undefined, depth: number): void {
    spend(this.#budget, "aliasedValues", 1, this.#cursor);
    if (typeof node === "string") spend(this.#budget, "aliasedText", node.length, this.#cursor);
    if (typeof node !== "object" || node === null || node instanceof Float) return;
    if (depth >= MAX_DEPTH) throw tooDeep(this.#cursor);
    if (isObject(node)) spend(this.#budget, "aliasedText", Object.keys(node).join("").length, this.#cursor);
    for (const child of Object.values(node)) this.#countExpansion(child, depth + 1);
  }

  /** `plain` says that `content` is unquoted text, whose type is still open. */
  finish(content: Node, plain: boolean, properties: Properties | undefined): Node {
    const node = typeof content === "string" ? this.#resolve(content, plain, properties?.tag) : content;
    if (properties?.anchor) properties.anchor.node = node;
    return node;
  }

  #resolve(text: string, plain: boolean, tag: string | undefined): Node {
    if (text === "<<" && (tag ? tag === "!!merge" || tag === "!" : plain)) return MERGE;
    if (tag === undefined) return plain ? resolvePlain(text) : text;
    const node = resolveTagged(text, tag);
    if (node === undefined) throw this.#cursor.error("a value does not fit its tag (!!)");
    return node;
  }

  value(node: Node, line: number): Json {
    spend(this.#budget, "values", 1, this.#cursor);
    if (!(node instanceof Float)) return node === MERGE ? "<<" : node;
    if (Number.isFinite(node.value)) return floatAsValue(node);
    throw errorAt({ origin: this.#cursor.origin, line }, "JSON cannot hold an infinite number or a NaN. Quote it");
  }

  /** The later entry wins, so that in kubectl, unlike in the YAML specification, `<<` overrides the keys above it. */
  put(mapping: JsonObject, key: Node, node: Node, line: number): void {
    const value = this.value(node, line);
    if (key !== MERGE) return this.#define(mapping, this.#keyText(key, line), value);
    for (const merged of Array.isArray(value) ? value.toReversed() : [value]) {
      if (!isObject(merged)) throw this.#cursor.error("a merge key (<<) takes a mapping or a list of mappings", line);
      const names = Object.keys(merged);
      spend(this.#budget, "values", names.length, this.#cursor);
      for (const name of names) this.#define(mapping, name, merged[name]);
    }
  }

  #define(mapping: JsonObject, key: string, value: Json | undefined): void {
    if (key.charCodeAt(0) <= 0x39 && /^\d+$/.test(key)) {
      spend(this.#budget, "collections", INTEGER_KEY_WEIGHT, this.#cursor);
      // For a lone key 999, V8 would reserve every index below it. One far index makes the table sparse for good.
      if (!(FAR_INDEX in mapping)) {
        mapping[FAR_INDEX] = null;
        delete mapping[FAR_INDEX];
      }
    }
    if (key !== "__proto__") mapping[key] = value;
    else Object.defineProperty(mapping, key, { value, enumerable: true, writable: true, configurable: true });
  }

  #keyText(key: Json | Float, line: number): string {
    if (typeof key === "string") return key;
    if (key instanceof Float) return floatAsKey(key);
    if (typeof key !== "object") return String(key);
    throw this.#cursor.error(`a key is ${key === null ? "null" : "a list or a mapping"}. Quote it`, line);
  }
}
