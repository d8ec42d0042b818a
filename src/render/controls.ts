/** Characters that a terminal interprets or hides: C0, DEL, C1, line separators, bidi and zero-width marks. */
const CONTROL = /[\p{Cc}\p{Bidi_Control}\u200b\u2028\u2029\u2060\ufeff\ufffe\uffff]/gu;
const SHORT: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** One line in which each control character is spelled out, as JSON and YAML spell it between double quotes. */
export function escapeControls(text: string): string {
  return text.replace(CONTROL, (char) => SHORT[char] ?? `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** The same, but line breaks stay. */
export function escapeLines(text: string): string {
  return text.split("\n").map(escapeControls).join("\n");
}
