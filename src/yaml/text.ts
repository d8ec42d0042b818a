import { COLON, type Cursor, HASH, isBlank, isBreak, isWhite, SPACE, TAB, TAB_INDENT } from "./cursor.ts";

const ESCAPES = new Map(
  Object.entries({ 0: "\0", a: "\x07", b: "\b", t: "\t", n: "\n", v: "\v", f: "\f", r: "\r", e: "\x1b" })
    .concat(Object.entries({ N: "\x85", _: "\xa0", L: "\u2028", P: "\u2029" }))
    .concat(["\t", " ", '"', "'", "\\"].map((char) => [char, char])),
);
const CODE_POINT = /x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}/y;
const SINGLE_QUOTED_RUN = /[^'\r\n\x85\u2028\u2029]*/y;
const DOUBLE_QUOTED_RUN = /[^"\\\r\n\x85\u2028\u2029]*/y;
const BLOCK_HEADER = /([|>])(?:([-+])([1-9])?|([1-9])([-+])?)?[ \t]*/y;
const ENDS_FLOW_TEXT = new Set(Buffer.from(",?[]{}"));

/** Joins in batches: `+=` would keep a node for every piece, many times the size of the text. */
class TextBuilder {
  #joined = "";
  #pending: string[] = [];
  add(piece: string): void {
    if (piece === "" || this.#pending.push(piece) < 4096) return;
    this.#joined = this.toString();
    this.#pending = [];
  }
  toString(): string {
    return this.#joined + this.#pending.join("");
  }
}

/** Unquoted text. It goes on over the lines that are indented more than `parent`. */
export function readPlain(cursor: Cursor, parent: number): string {
  const first = plainLine(cursor);
  let pieces: TextBuilder | undefined;
  while (isBreak(cursor.code())) {
    const gap = fold(cursor.takeBreak(), blankLines(cursor, parent));
    cursor.fresh = true;
    if ((cursor.flow === 0 && cursor.column <= parent) || cursor.code() === HASH || cursor.atDocumentEnd()) break;
    const next = plainLine(cursor);
    if (next === "") break;
    cursor.fresh = false;
    pieces ??= new TextBuilder();
    pieces.add(gap + next);
  }
  return pieces ? first + pieces.toString() : first;
}

function plainLine(cursor: Cursor): string {
  const { text, at: start } = cursor;
  const inFlow = cursor.flow > 0;
  let end = start;
  let at = start;
  for (; ; at++) {
    const code = text.charCodeAt(at);
    if (isBlank(code)) continue;
    if (isBreak(code) || (code === HASH && end < at) || (inFlow && ENDS_FLOW_TEXT.has(code))) break;
    if (code === COLON && isWhite(text.charCodeAt(at + 1))) break;
    end = at + 1;
  }
  cursor.at = at;
  return text.slice(start, end);
}

/** Moves to the next text, and gives the line breaks on the way. No tab may stand at or left of column `parent`. */
function blankLines(cursor: Cursor, parent: number): string {
  let breaks: TextBuilder | undefined;
  for (let code = cursor.code(); isWhite(code); code = cursor.code()) {
    if (code === TAB && cursor.column <= parent) throw cursor.error(TAB_INDENT);
    if (code === SPACE) cursor.skipSpaces();
    else if (code === TAB) cursor.at++;
    else (breaks ??= new TextBuilder()).add(cursor.takeBreak());
  }
  return breaks?.toString() ?? "";
}

/** A single line break reads as a space; of several, the first is dropped. */
function fold(first: string, others: string): string {
  return first === "\n" ? others || " " : first + others;
}

export function readQuoted(cursor: Cursor): string {
  const { line, text } = cursor;
  const quote = cursor.char();
  const pieces = new TextBuilder();
  cursor.at++;
  while (!cursor.atDocumentEnd()) {
    const start = cursor.at;
    cursor.take(quote === "'" ? SINGLE_QUOTED_RUN : DOUBLE_QUOTED_RUN);
    let end = cursor.at;
    if (isBreak(cursor.code())) {
      while (end > start && isBlank(text.charCodeAt(end - 1))) end--;
      pieces.add(text.slice(start, end) + fold(cursor.takeBreak(), blankLines(cursor, -1)));
      continue;
    }
    pieces.add(text.slice(start, end));
    cursor.at++;
    if (text[end] === "\\") pieces.add(readEscape(cursor));
    else if (quote === "'" && cursor.char() === "'") pieces.add(text.charAt(cursor.at++));
    else return pieces.toString();
  }
  throw cursor.error("a quote is not closed", line);
}

function readEscape(cursor: Cursor): string {
  if (isBreak(cursor.code())) {
    cursor.takeBreak();
    return blankLines(cursor, -1);
  }
  const simple = ESCAPES.get(cursor.char());
  if (simple !== undefined) {
    cursor.at++;
    return simple;
  }
  const point = Number.parseInt(cursor.take(CODE_POINT)?.[0].slice(1) ?? "", 16);
  if (point < 0xd800 || (point > 0xdfff && point <= 0x10ffff)) return String.fromCodePoint(point);
  throw cursor.error("an unknown escape (\\) in double quotes. Double the backslash, or use single quotes");
}

/** The text under `|` or `>`. */
export function readBlockText(cursor: Cursor, parent: number): string {
  const header = cursor.take(BLOCK_HEADER) ?? [];
  const chomping = header[2] ?? header[5];
  const width = header[3] ?? header[4];
  if (cursor.code() === HASH) cursor.skipLine();
  if (!isBreak(cursor.code()))
    throw cursor.error("text follows | or > on its line. Quote a value that starts with one");
  cursor.takeBreak();

  const stated = width === undefined ? undefined : Math.max(parent, 0) + Number(width);
  let margin = skipMargin(cursor, stated ?? Infinity);
  const indent = stated ?? Math.max(margin.widest, parent + 1, 1);
  const pieces = new TextBuilder();
  let lineBreak = "";
  let wasFoldable = false;
  while (cursor.column === indent && cursor.code() !== 0) {
    const foldable = header[1] === ">" && !isBlank(cursor.code());
    pieces.add(foldable && wasFoldable ? fold(lineBreak, margin.breaks) : lineBreak + margin.breaks);
    wasFoldable = foldable;
    const start = cursor.at;
    cursor.skipLine();
    pieces.add(cursor.text.slice(start, cursor.at));
    lineBreak = cursor.takeBreak();
    margin = skipMargin(cursor, indent);
  }
  if (chomping !== "-") pieces.add(lineBreak);
  if (chomping === "+") pieces.add(margin.breaks);
  cursor.fresh = true;
  return pieces.toString();
}

/** Moves past empty lines and up to `indent` spaces of the next. */
function skipMargin(cursor: Cursor, indent: number): { breaks: string; widest: number } {
  let breaks: TextBuilder | undefined;
  for (let widest = 0; ; ) {
    while (cursor.code() === SPACE && cursor.column < indent) cursor.at++;
    widest = Math.max(widest, cursor.column);
    if (cursor.code() === TAB && cursor.column < indent) throw cursor.error(TAB_INDENT);
    if (!isBreak(cursor.code())) return { breaks: breaks?.toString() ?? "", widest };
    (breaks ??= new TextBuilder()).add(cursor.takeBreak());
  }
}
