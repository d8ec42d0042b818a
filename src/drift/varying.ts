// A chart can render a value differently each time. The declaration then has a placeholder, and the value is not compared.
import type { KubeObject } from "../api/object.ts";
import { someText } from "../json/search.ts";
import { entriesOf, equal, isObject, type Json, listAt } from "../json/value.ts";
import type { Inspection } from "./findings.ts";
import type { Marks } from "./mask/substitution.ts";
import { fieldPair, identify, itemPairs, type Pair, rootPair } from "./pair.ts";

/** Both renders have a value here. */
export const VARIES = "[differs between renders]";
/** A render may have none, or one that the server leaves out. */
export const VARIES_OR_ABSENT = "[differs between renders, or is absent]";

export function isVarying(value: Json | undefined): boolean {
  return value === VARIES || value === VARIES_OR_ABSENT;
}

/** Also finds a placeholder within a text, such as the last-applied annotation. */
export function quotesVarying(text: string): boolean {
  return text.includes(VARIES) || text.includes(VARIES_OR_ABSENT);
}

export function holdsVarying(value: Json | undefined): boolean {
  return someText(value, isVarying);
}

/** The same comparison with the live value in place of each placeholder. It may be a password, so it is masked. */
export function withoutVarying(inspection: Inspection): Inspection {
  const { declared, live, shape, substitution } = inspection;
  const { value, marks } = fill(rootPair(shape, declared, live), substitution?.marks);
  return { ...inspection, declared: value as KubeObject, substitution: { values: substitution?.values ?? [], marks } };
}

interface Filled {
  value: Json | undefined;
  marks: Marks | undefined;
}

function fill(pair: Pair, marks: Marks | undefined): Filled {
  const { declared, live } = pair;
  if (!holdsVarying(declared)) return { value: declared, marks };
  if (isVarying(declared) || hasVaryingKeys(pair)) {
    return { value: live ?? (declared === VARIES_OR_ABSENT ? undefined : declared), marks: { ...marks, whole: true } };
  }
  const under = new Map(marks?.under);
  const valueAt = (key: string, inner: Pair) => {
    const filled = fill(inner, under.get(key));
    if (filled.marks) under.set(key, filled.marks);
    return filled.value;
  };
  if (isObject(declared)) {
    const entries = Object.keys(declared).map((key) => [key, valueAt(key, fieldPair(pair, key))] as const);
    return { value: Object.fromEntries(entriesOf(Object.fromEntries(entries))), marks: { ...marks, under } };
  }
  // Pairs come grouped by key, and the declared order must stay.
  const pairs = new Map<Json | undefined, Pair[]>();
  for (const each of itemPairs(pair, () => true).reverse()) {
    if (!pairs.get(each.declared)?.push(each)) pairs.set(each.declared, [each]);
  }
  const items = listAt(declared).map((item, at) => {
    const own = pairs.get(item)?.pop();
    // An item that is gone keeps its placeholders, so that it is not restored without those values.
    return own?.live === undefined ? item : (valueAt(String(at), own) ?? null);
  });
  if (mayHaveShifted(pair, items)) return { value: declared, marks: { ...marks, whole: true } };
  return { value: items, marks: { ...marks, under } };
}

/** The items of such a list cannot be matched with the live ones. */
function hasVaryingKeys({ slot: { shape }, declared }: Pair): boolean {
  if (shape.type !== "list" || shape.identity === "position") return false;
  return listAt(declared).some((item) => holdsVarying(identify(shape, item)));
}

/** Once a list such as `args` was edited, a position may hold another value. Its placeholders then stay, and block a write. */
function mayHaveShifted({ slot: { shape }, live }: Pair, filled: Json[]): boolean {
  if (shape.type === "list" && shape.identity !== "position") return false;
  return filled.every(isObject) ? filled.length !== listAt(live).length : !equal(filled, live);
}
