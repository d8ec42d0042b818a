import { errorAt } from "./place.ts";
import type { Document, TextSpan } from "./document.ts";
import { type Budget, checkDocumentLength, MAX_DOCUMENT_LENGTH, startDocument } from "./limits.ts";
import { parseDocument } from "./parser.ts";

// oxlint-disable-next-line no-control-regex
const CONTROL = /[\0-\x08\v\f\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]/;

/** kubectl cuts at every line that starts with `---` before it parses, so anchors end there too. */
export function* yamlDocuments({ text, origin, line }: TextSpan, budget: Budget): Generator<Document, void> {
  let lastEnd = 0;
  for (let start = 0; start < text.length; ) {
    const isSeparator = text.startsWith("---", start);
    const searched = budget.limitDocuments ? text.slice(0, start + MAX_DOCUMENT_LENGTH + "---".length) : text;
    const end = searched.indexOf(isSeparator ? "\n" : "\n---", start) + 1 || text.length;
    // Separators count, so that a file of nothing else is limited too.
    checkDocumentLength(budget, end - lastEnd, { origin, line });
    const part = text.slice(start, end);
    const control = part.search(CONTROL);
    if (control >= 0) {
      const place = { origin, line: line + countLines(part.slice(0, control)) };
      throw errorAt(place, "has a control character. Save it as text, in UTF-8 or in UTF-16 with a byte order mark");
    }
    if (!isSeparator) {
      startDocument(budget);
      yield parseDocument({ text: part, origin, line }, budget);
      lastEnd = end;
    } else if (!/^---\s*(?:#|$)/.test(part)) {
      throw errorAt({ origin, line }, "only a comment may follow the document separator (---) on its line");
    }
    line += countLines(part);
    start = end;
  }
}

function countLines(text: string): number {
  let count = 0;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) count++;
  return count;
}
