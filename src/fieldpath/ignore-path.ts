// The paths of Flux's and Argo CD's ignore rules. Unlike a policy's, they know nothing of a kind's list keys.
import type { Json } from "../json/value.ts";

export type IgnoreStep =
  /** A field, an index of a list, or either: only the value says which a JSON pointer means. */
  | { type: "child"; name?: string; index?: number }
  | { type: "each" }
  | { type: "select"; test: (value: Json) => boolean };

export type IgnorePath = readonly IgnoreStep[];

/** RFC 6901, with the negative indices that both tools allow. Undefined for text that is no pointer. */
export function parsePointer(text: string): IgnorePath | undefined {
  const [before, ...tokens] = text.split("/");
  if (before !== "") return undefined;
  return tokens.map((token) => ({
    type: "child",
    name: token.replaceAll("~1", "/").replaceAll("~0", "~"),
    ...(/^-?\d+$/.test(token) && { index: Number(token) }),
  }));
}
