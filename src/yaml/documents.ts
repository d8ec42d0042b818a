import { errorAt } from "./place.ts";
import type { DocumentSteps, TextSpan } from "./document.ts";
import { type Budget, checkDocumentLength } from "./limits.ts";
import { parseDocument } from "./parser.ts";

// oxlint-disable-next-line no-control-regex
const CONTROL = /[\0-\x08\v\f\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]/;
const SCANNED_A_STEP = 2 ** 20;

/** kubectl cuts at every line that starts with `---` before it parses, so anchors end there too. */
export function* yamlDocuments({ text, origin, line }: TextSpan, budget: Budget): DocumentSteps {
  let lastEnd = 0;
  for (let start = 0; start < text.length; ) {
    const isSeparator = text.startsWith("---", start);
    const { length, lines } = yield* scanTo(isSeparator ? "\n" : "\n---", { text: text.slice(start), origin, line });
    const part = text.slice(start, start + length);
    start += length;
    if (isSeparator) {
      // So that a file of nothing else is limited too.
      checkDocumentLength(budget, start - lastEnd, { origin, line });
      yield;
      if (!/^---\s*(?:#|$)/.test(part))
        throw errorAt({ origin, line }, "only a comment may follow the document separator (---) on its line");
    } else {
      yield yield* parseDocument({ text: part, origin, line }, budget);
      lastEnd = start;
    }
    line += lines;
  }
}

/** Measures the text up to and with the line break that starts `end`, and refuses control characters in it. */
function* scanTo(
  end: string,
  { text, origin, line }: TextSpan,
): Generator<undefined, { length: number; lines: number }> {
  for (let at = 0, lines = 0; ; at += SCANNED_A_STEP) {
    const found = text.slice(at, at + SCANNED_A_STEP + end.length - 1).indexOf(end);
    const part = text.slice(at, at + (found + 1 || SCANNED_A_STEP));
    const control = part.search(CONTROL);
    if (control >= 0) {
      const place = { origin, line: line + lines + countLines(part.slice(0, control)) };
      throw errorAt(place, "has a control character. Save it as text, in UTF-8 or in UTF-16 with a byte order mark");
    }
    lines += countLines(part);
    if (found >= 0 || at + part.length >= text.length) return { length: at + part.length, lines };
    yield;
  }
}

function countLines(text: string): number {
  let count = 0;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) count++;
  return count;
}
