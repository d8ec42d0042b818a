import { isSecret, type KubeObject } from "../../api/object.ts";
import { entriesOf, equal, isObject, type Json, member } from "../../json/value.ts";
import { withStringDataMerged } from "../secret.ts";

/** Which parts of a declared value came from a Secret. A value without any has no marks. */
export interface Marks {
  /** The whole value came from a Secret, so the live value there may be an older secret. */
  whole?: boolean;
  /** The value's key came from a Secret too. */
  key?: boolean;
  /** By key, or by position in a list. */
  under?: ReadonlyMap<string, Marks>;
}

/** What a source took from Secrets. It holds secrets itself, and is never output. */
export interface Substitution {
  marks?: Marks;
  /** Every value of those Secrets, since a copy can turn up where nothing was substituted. */
  values: readonly string[];
}

/** `blanked` is the same object with a placeholder for each secret. The marks fit the object as it is compared. */
export function objectMarks(object: KubeObject, blanked: KubeObject | undefined): Marks | undefined {
  if (!blanked || !isSecret(object)) return marksOf(object, blanked);
  return marksOf(withStringDataMerged(object), withStringDataMerged(blanked));
}

function marksOf(value: Json | undefined, blanked: Json | undefined): Marks | undefined {
  if (equal(value, blanked)) return undefined;
  const under = new Map<string, Marks>();
  const note = (key: string, marks: Marks | undefined) => marks && under.set(key, marks);
  if (Array.isArray(value) && Array.isArray(blanked) && value.length === blanked.length) {
    value.forEach((item, at) => void note(String(at), marksOf(item, blanked[at])));
  } else if (isObject(value) && isObject(blanked)) {
    for (const [key, item] of entriesOf(value)) {
      const counterpart = member(blanked, key);
      note(key, counterpart === undefined ? { whole: true, key: true } : marksOf(item, counterpart));
    }
  }
  return under.size > 0 ? { under } : { whole: true };
}

export function marksAt(marks: Marks | undefined, ...keys: string[]): Marks | undefined {
  return keys.reduce((above, key) => (above?.whole ? above : above?.under?.get(key)), marks);
}

/** Shorter values, such as `true` or `prod`, occur by chance too often to count as a copy of a secret. */
export const SHORTEST_COPY = 6;

export function quotesAny(text: string, values: readonly string[]): boolean {
  return values.some((value) => value.length >= SHORTEST_COPY && text.includes(value));
}
