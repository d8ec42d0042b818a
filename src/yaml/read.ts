import type { Json } from "../json/value.ts";
import type { Document, DocumentSteps } from "./document.ts";
import { yamlDocuments } from "./documents.ts";
import { jsonDocuments } from "./json.ts";
import { type Budget, MAX_BYTES } from "./limits.ts";

/** The top-level values of this YAML or JSON, whatever they are. The caller accounts for its bytes. */
export function* documentsOf(content: Uint8Array | string, origin: string, budget: Budget): Generator<Document, void> {
  for (const document of documentSteps(content, origin, budget)) if (document) yield document;
}

/** As `documentsOf`, for a caller that lets other work run. */
export function documentSteps(content: Uint8Array | string, origin: string, budget: Budget): DocumentSteps {
  const span = { text: textOf(content), origin, line: 1 };
  const documents = /^\s*\{/.test(span.text) ? jsonDocuments : yamlDocuments;
  return documents(span, budget);
}

/** Directives, and the `---` that opens the first document, with the comments before them. */
const DOCUMENT_START = /^(?:(?:%.*|[ \t]*(?:#.*)?)\r?\n)*---(?=\s|$)/;

/** The first document of a file that kubectl gives whole to its YAML parser, as it does a kubeconfig. */
export function firstValueOf(content: Uint8Array | string, origin: string, budget: Budget): Json {
  const text = textOf(content).replace(DOCUMENT_START, (start) => start.replace(/[^\n]/g, ""));
  const [first] = documentsOf(text, origin, budget);
  return first?.value ?? null;
}

/** As in kubectl, only a byte order mark selects UTF-16, and bytes that are not UTF-8 become U+FFFD. */
export function decodeText(content: Uint8Array | string): string {
  if (typeof content === "string") return content.replace(/^\ufeff/, "");
  const [first, second] = content;
  if (first === 0xff && second === 0xfe) return new TextDecoder("utf-16le").decode(content);
  if (first === 0xfe && second === 0xff) return new TextDecoder("utf-16be").decode(content);
  return new TextDecoder().decode(content);
}

/** One character past Latin-1 doubles the size of a text. Node keeps a large string made from UTF-16 outside the heap. */
function textOf(content: Uint8Array | string): string {
  const text = decodeText(content);
  const isLargeAndWide = text.length > MAX_BYTES / 4 && /[\u0100-\uffff]/.test(text);
  return isLargeAndWide ? Buffer.from(text, "utf16le").toString("utf16le") : text;
}
