import { errorAt, type Place, type SourceError } from "./place.ts";
import type { TextSpan } from "./document.ts";
import { HELM_ACTION, UNRENDERED } from "./template.ts";

export const SPACE = 0x20;
export const TAB = 0x09;
export const HASH = 0x23;
export const COLON = 0x3a;
const LF = 0x0a;
const CR = 0x0d;

export const TAB_INDENT = "a tab is used for indentation. Use spaces";

/** Mistakes from pasting and from editors. The parser fails on these a line later, or for another reason. */
const HINTS: [RegExp, string][] = [
  [/^```/m, "There is a Markdown fence (```) at or above this line"],
  [/(?:^ *|[:-])\xa0/m, "There is a no-break space (U+00A0) at or above this line"],
  [/^ *\/[/*]/m, "If // or /* at or above this line starts a comment, use #"],
  [/\r---/, "Lines end in a bare CR: save the file with LF or CRLF"],
];
/** How far back from a fault a hint is looked for. */
const HINT_REACH = 2 ** 20;

/** YAML 1.1 also breaks lines at NEL and at Unicode's line and paragraph separators. */
export function isBreak(code: number): boolean {
  return code <= CR
    ? code === LF || code === CR
    : code >= 0x85 && (code === 0x85 || code === 0x2028 || code === 0x2029);
}

export function isBlank(code: number): boolean {
  return code === SPACE || code === TAB;
}

export function isWhite(code: number): boolean {
  return isBlank(code) || isBreak(code);
}

/** A position in one document. The text ends with a line break, so no scan of a line runs off its end. */
export class Cursor {
  /** The lines that may be read so far. */
  text = "";
  readonly origin: string;
  at = 0;
  line: number;
  lineStart = 0;
  /** How many [ and { are open. */
  flow = 0;
  /** Whether a block mapping or list may start here: at the start of a line, or after `- `. */
  fresh = true;
  readonly #whole: string;
  #searchedTo = 0;

  constructor({ text, origin, line }: TextSpan) {
    this.#whole = text.endsWith("\n") ? text : `${text}\n`;
    this.origin = origin;
    this.line = line;
    if (text.startsWith("\ufeff")) this.at = this.lineStart = 1;
  }

  /** Lets the cursor read the lines that end within `length` characters from here. */
  allow(length: number): void {
    const end = Math.min(this.at + length, this.#whole.length);
    const lastBreak = this.#whole.slice(this.#searchedTo, end).lastIndexOf("\n");
    if (lastBreak >= 0) this.text = this.#whole.slice(0, this.#searchedTo + lastBreak + 1);
    this.#searchedTo = end;
  }

  /** Whether the cursor has read all that it may, and the document goes on. */
  get isCutOff(): boolean {
    return this.at >= this.text.length && this.text.length < this.#whole.length;
  }

  get column(): number {
    return this.at - this.lineStart;
  }

  get place(): Place {
    return { origin: this.origin, line: this.line };
  }

  /** 0 past the end. */
  code(ahead = 0): number {
    const at = this.at + ahead;
    return at < this.text.length ? this.text.charCodeAt(at) : 0;
  }

  char(): string {
    return this.text.charAt(this.at);
  }

  /** Whether `-`, `?` or `:` stands here as a word of its own. */
  atIndicator(char: string): boolean {
    return this.char() === char && isWhite(this.code(1));
  }

  atDocumentEnd(): boolean {
    if (this.at >= this.text.length) return true;
    if (this.at !== this.lineStart || !isWhite(this.code(3))) return false;
    return this.text.startsWith("...", this.at) || this.text.startsWith("---", this.at);
  }

  /** Consumes what a sticky pattern matches here. */
  take(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.at;
    const match = pattern.exec(this.text);
    if (match) this.at = pattern.lastIndex;
    return match;
  }

  /** Consumes a line break, and gives it as a value holds it. kubectl drops one CR before YAML sees the line. */
  takeBreak(): string {
    const code = this.code();
    if (code === CR && this.code(1) === CR && this.code(2) === LF) this.at++;
    if (code === CR && this.code(1) === LF) this.at++;
    this.lineStart = ++this.at;
    this.line++;
    return code > 0x85 ? String.fromCharCode(code) : "\n";
  }

  skipSpaces(): void {
    const { text } = this;
    let { at } = this;
    while (at < text.length && text.charCodeAt(at) === SPACE) at++;
    this.at = at;
  }

  skipLine(): void {
    let { at } = this;
    while (!isBreak(this.text.charCodeAt(at))) at++;
    this.at = at;
  }

  /** Moves past spaces, comments and line breaks. */
  skip(): void {
    for (let code = this.code(); ; code = this.code()) {
      if (code === SPACE) this.skipSpaces();
      else if (code === HASH) this.skipLine();
      else if (code === TAB) {
        if (this.fresh && this.flow === 0) throw this.error(TAB_INDENT);
        this.at++;
      } else if (isBreak(code)) {
        this.takeBreak();
        this.fresh = true;
      } else return;
    }
  }

  /** `cause` never holds any of the text, which may be a secret. */
  error(cause: string, line = this.line): SourceError {
    const end = this.text.indexOf("\n", this.at);
    if (HELM_ACTION.test(this.text.slice(this.lineStart, end))) return errorAt(this.place, UNRENDERED);
    const hint = HINTS.find(([pattern]) => pattern.test(this.text.slice(0, end).slice(-HINT_REACH)))?.[1];
    const format = this.text.startsWith("{") ? "JSON or YAML" : "YAML";
    return errorAt({ origin: this.origin, line }, `not valid ${format}: ${cause}${hint ? `. ${hint}` : ""}`);
  }
}
