import { endOfString, parseJson } from "../json/text.ts";
import { isObject, type Json } from "../json/value.ts";
import { errorAt } from "./place.ts";
import type { Document, DocumentSteps, TextSpan } from "./document.ts";
import {
  type Budget,
  checkDocumentLength,
  startDocument,
  startItem,
  maxDocumentLength,
  INTEGER_KEY_WEIGHT,
  MAX_DEPTH,
  spend,
  tooDeep,
  tooLong,
} from "./limits.ts";
import { yamlDocuments } from "./documents.ts";

const INTEGER_KEY = /"\d+"\s*:/y;

const LONG_EXPONENT = /(?<=(\d[\d.]*))e\+?\d{3,}/iy;
const SURROGATE_ESCAPES = /\\\\|\\ud[89ab][\da-f]{2}\\ud[c-f][\da-f]{2}|(\\ud[89a-f][\da-f]{2})/gi;

/** Stands for the items while the rest of a List is parsed. A later key of the same name replaces it, as it would them. */
const ITEMS = "\0items";

/** Where an object ends, and where the items of its `items` lie. */
interface Extent {
  length: number;
  lastLine: number;
  /** The offsets of the list's brackets, and of the commas between them. */
  bounds: number[];
  /** Of the items that are objects. */
  itemLines: number[];
}

/** Objects one after another. As in kubectl, the rest is YAML when the first or second turns out not to be JSON. */
export function* jsonDocuments({ text, origin, line }: TextSpan, budget: Budget): DocumentSteps {
  let lastEnd = 0;
  for (let start = 0, count = 0; ; count++) {
    for (; /\s/.test(text.charAt(start)); start++) {
      if (text[start] === "\n") line++;
      checkDocumentLength(budget, start - lastEnd, { origin, line });
    }
    if (start >= text.length) return;
    // An empty YAML document, converted to JSON.
    if (/^null(?:\s|$)/.test(text.slice(start, start + 5))) {
      start += "null".length;
      continue;
    }
    const rest = { text: text.slice(start), origin, line };
    startDocument(budget);
    const before = { ...budget };
    const extent = rest.text.startsWith("{") ? yield* measure(rest, budget) : undefined;
    const document = extent && (yield* build(rest, extent));
    if (!extent || !document) {
      if (count > 1) throw errorAt({ origin, line }, "not valid JSON: the object that starts here has a syntax error");
      Object.assign(budget, before);
      return yield* yamlDocuments(rest, budget);
    }
    yield document;
    start += extent.length;
    lastEnd = start;
    line = extent.lastLine;
  }
}

/** Finds the end of the object that starts the text, and checks it against the limits before any of it is built. */
function* measure({ text, origin, line }: TextSpan, budget: Budget): Generator<undefined, Extent | undefined> {
  const place = { origin, line };
  const [bounds, itemLines]: [number[], number[]] = [[], []];
  let [afterItemsKey, inItems] = [false, false];
  let depth = 0;
  let scanned = text.slice(0, maxDocumentLength(budget));
  for (let at = 0; at < scanned.length; at++) {
    const char = text[at];
    if (char === " ") continue;
    if (char === '"') {
      if (depth === 1) afterItemsKey = text.startsWith('"items"', at);
      INTEGER_KEY.lastIndex = at;
      if (INTEGER_KEY.test(text)) spend(budget, "collections", INTEGER_KEY_WEIGHT, place);
      at = endOfString(scanned, at) - 1;
    } else if (char === "{" || char === "[") {
      if (depth === 1) inItems = afterItemsKey && bounds.length === 0 && char === "[";
      if (inItems && depth === 2 && char === "{") itemLines.push(line);
      if (++depth > MAX_DEPTH) throw tooDeep({ origin, line });
      spend(budget, "values", 1, place);
      spend(budget, "collections", 1, place);
    } else if (char === "}" || char === "]") {
      if (--depth === 0) return { length: at + 1, lastLine: line, bounds, itemLines };
      if (inItems && depth === 1 && char === "}") return undefined;
      if (inItems && depth === 1) bounds.push(at);
    } else if (char === ",") spend(budget, "values", 1, place);
    else if (char === "\n") line++;
    else if ((char === "e" || char === "E") && overflows(text, at))
      throw errorAt({ origin, line }, "a number is too large");
    else if (char === "'" || char === "#") return undefined;

    if (inItems && depth === 2 && (char === "[" || char === ",")) {
      yield;
      startItem(budget, bounds.push(at) - 1, { origin, line });
      place.line = line;
      scanned = text.slice(0, at + maxDocumentLength(budget));
    }
  }
  if (scanned.length < text.length) throw tooLong(place);
  return undefined;
}

/** Parses the items of a List one by one. Undefined if the text is not JSON. */
function* build({ text, origin, line }: TextSpan, extent: Extent): Generator<undefined, Document | undefined> {
  const { length, bounds } = extent;
  const [first = 0, last = 0] = [bounds[0], bounds.at(-1)];
  const isEmpty = bounds.length <= 2 && /^[ \t\r\n]*$/.test(text.slice(first + 1, last));
  const value = tryParse(
    isEmpty ? text.slice(0, length) : text.slice(0, first) + JSON.stringify(ITEMS) + text.slice(last + 1, length),
  );
  if (!isObject(value)) return undefined;
  const items: Json[] = [];
  const itemLines = new Map<unknown, number>();
  for (let next = 1; !isEmpty && next < bounds.length; next++) {
    yield;
    const item = tryParse(text.slice((bounds[next - 1] ?? 0) + 1, bounds[next]));
    if (item === undefined) return undefined;
    if (isObject(item)) itemLines.set(item, extent.itemLines[itemLines.size] ?? line);
    items.push(item);
  }
  if (!isEmpty && value.items === ITEMS) value.items = items;
  return { value, place: { origin, line }, itemLines };
}

function overflows(text: string, exponentAt: number): boolean {
  LONG_EXPONENT.lastIndex = exponentAt;
  const match = LONG_EXPONENT.exec(text);
  return match !== null && Number(`${match[1]}${match[0]}`) === Infinity;
}

/** Go reads half of a surrogate pair as U+FFFD. */
function withoutLoneSurrogates(text: string): string {
  let copy: Buffer | undefined;
  for (const match of text.matchAll(SURROGATE_ESCAPES)) {
    if (match[1]) (copy ??= Buffer.from(text, "utf16le")).write("\\ufffd", 2 * match.index, "utf16le");
  }
  return copy?.toString("utf16le") ?? text;
}

/** The parser's own message quotes the text around the fault, so it is dropped. */
function tryParse(text: string): Json | undefined {
  try {
    return parseJson(withoutLoneSurrogates(text));
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}
