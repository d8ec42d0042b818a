import { endOfString, parseJson } from "../json/text.ts";
import { isObject, type Json, listAt } from "../json/value.ts";
import { errorAt } from "./place.ts";
import type { Document, TextSpan } from "./document.ts";
import {
  type Budget,
  checkDocumentLength,
  startDocument,
  MAX_DOCUMENT_LENGTH,
  INTEGER_KEY_WEIGHT,
  MAX_DEPTH,
  spend,
  tooDeep,
} from "./limits.ts";
import { yamlDocuments } from "./documents.ts";

const INTEGER_KEY = /"\d+"\s*:/y;

const LONG_EXPONENT = /(?<=(\d[\d.]*))e\+?\d{3,}/iy;
const SURROGATE_ESCAPES = /\\\\|\\ud[89ab][\da-f]{2}\\ud[c-f][\da-f]{2}|(\\ud[89a-f][\da-f]{2})/gi;

/** Objects one after another. As in kubectl, the rest is YAML when the first or second turns out not to be JSON. */
export function* jsonDocuments({ text, origin, line }: TextSpan, budget: Budget): Generator<Document, void> {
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
    const extent = rest.text.startsWith("{") ? measure(rest, budget) : undefined;
    const value = extent && tryParse(rest.text.slice(0, extent.length));
    if (!extent || value === undefined) {
      if (count > 1) throw errorAt({ origin, line }, "not valid JSON: the object that starts here has a syntax error");
      Object.assign(budget, before);
      return yield* yamlDocuments(rest, budget);
    }
    const items = listAt(value, "items").filter(isObject);
    const itemLines = new Map(items.map((item, i) => [item, extent.itemLines[i] ?? line]));
    yield { value, place: { origin, line }, itemLines };
    start += extent.length;
    lastEnd = start;
    line = extent.lastLine;
  }
}

/** Finds the end of the object that starts the text, and checks it against the limits before any of it is built. */
function measure({ text, origin, line }: TextSpan, budget: Budget) {
  const place = { origin, line };
  const itemLines: number[] = [];
  let inItems = false;
  let depth = 0;
  const scanned = budget.limitDocuments ? text.slice(0, MAX_DOCUMENT_LENGTH) : text;
  for (let at = 0; at < scanned.length; at++) {
    const char = text[at];
    if (char === " ") continue;
    if (char === '"') {
      if (depth === 1) inItems = text.startsWith('"items"', at);
      INTEGER_KEY.lastIndex = at;
      if (INTEGER_KEY.test(text)) spend(budget, "collections", INTEGER_KEY_WEIGHT, place);
      at = endOfString(scanned, at) - 1;
    } else if (char === "{" || char === "[") {
      if (inItems && depth === 2 && char === "{") itemLines.push(line);
      if (++depth > MAX_DEPTH) throw tooDeep({ origin, line });
      spend(budget, "values", 1, place);
      spend(budget, "collections", 1, place);
    } else if (char === "}" || char === "]") {
      if (--depth === 0) return { length: at + 1, lastLine: line, itemLines };
    } else if (char === ",") spend(budget, "values", 1, place);
    else if (char === "\n") line++;
    else if ((char === "e" || char === "E") && overflows(text, at))
      throw errorAt({ origin, line }, "a number is too large");
    else if (char === "'" || char === "#") return undefined;
  }
  checkDocumentLength(budget, text.length, place);
  return undefined;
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
