import { entriesOf, type Json } from "../json/value.ts";
import type { Pattern, PatternElement } from "./path.ts";

/** `*` stands for any text, and `\*` for a star. Matching each piece at its first chance is exact, and never backtracks. */
export function fitsWildcard(wildcard: string, text: string): boolean {
  if (!wildcard.includes("*")) return wildcard === text;
  const [first = "", ...pieces] = wildcard.split(/(?<!\\)\*/).map((piece) => piece.replaceAll("\\*", "*"));
  const last = pieces.pop();
  if (last === undefined) return first === text;
  let at = first.length;
  for (const piece of pieces) {
    const found = text.indexOf(piece, at);
    if (found < 0) return false;
    at = found + piece.length;
  }
  return text.startsWith(first) && text.endsWith(last) && at <= text.length - last.length;
}

export function hasStar(value: Json | undefined): value is string {
  return typeof value === "string" && value.includes("*");
}

/** The pattern that matches only this path, where a `*` in a key is a wildcard. */
export function withStarsEscaped(path: Pattern): Pattern {
  const escaped = (value: Json) => (hasStar(value) ? value.replaceAll("*", "\\*") : value);
  return path.map((element): PatternElement => {
    if (element.type === "field") return { ...element, name: element.name.replaceAll("*", "\\*") };
    if (element.type === "value") return { ...element, value: escaped(element.value) };
    if (element.type !== "key") return element;
    return { ...element, key: Object.fromEntries(entriesOf(element.key).map(([name, it]) => [name, escaped(it)])) };
  });
}
