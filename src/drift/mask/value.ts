import { parseJson, stringifyJson } from "../../json/text.ts";
import { entriesOf, equal, isObject, type Json, type JsonObject, member, textAt } from "../../json/value.ts";
import { isSecret } from "../secret.ts";
import { isSecretFlag, REDACTED, readName, saysSecret } from "./names.ts";
import { hidesAll, type Masks, masksUnderField, masksUnderItem } from "./paths.ts";
import { maskText } from "./text.ts";

/** How much of a value is hidden, from least to most. */
export const Secrecy = {
  /** Only what its own text gives away. */
  none: 0,
  /** The same, in text that is stored as base64. */
  encoded: 1,
  /** A Secret's metadata, where any annotation may be a copy of its values. */
  secretMetadata: 2,
  /** Every string that is not a reference. */
  strings: 3,
  /** Every scalar. */
  all: 4,
} as const;
export type Secrecy = (typeof Secrecy)[keyof typeof Secrecy];

const READABLE_IN_SECRET = new Set(["apiVersion", "kind", "type", "immutable"]);
const REFERENCE_FIELDS = new Set(
  "name namespace key optional secretName items defaultMode path audience expirationSeconds".split(" "),
);
const READABLE_METADATA = new Set(
  `name generateName namespace labels finalizers ownerReferences uid resourceVersion generation creationTimestamp
  deletionTimestamp deletionGracePeriodSeconds`.split(/\s+/),
);
/** What calls an item's value: an env var's or header's `name`, a tag's `key`, a JSON patch's `path`. */
const NAMING_FIELDS = ["name", "Name", "key", "Key", "path"];
const NAMED_FIELDS = new Set(["value", "Value", "values", "default"]);
/** Indenting costs the square of the depth. */
const MAX_JSON_DEPTH = 100;

/** The secrecy of a field, from that of the object that has it. */
export function secrecyOfField(above: Secrecy, parent: Json | undefined, name: string): Secrecy {
  if (above === Secrecy.all) return above;
  // Any other field counts, since a mistyped or wrongly indented `stringData` holds the same values.
  if (above === Secrecy.secretMetadata) return READABLE_METADATA.has(name) ? Secrecy.none : Secrecy.all;
  if (isSecret(parent) && !READABLE_IN_SECRET.has(name))
    return name === "metadata" ? Secrecy.secretMetadata : Secrecy.all;
  if (name === "binaryData" && above === Secrecy.none) return Secrecy.encoded;
  if (NAMED_FIELDS.has(name) && NAMING_FIELDS.some((field) => saysSecret(textAt(parent, field))))
    return Secrecy.strings;
  const meaning = readName(name);
  if (meaning === "secret") return pointsToSecret(name, member(parent, name)) ? Secrecy.none : Secrecy.strings;
  return meaning === "reference" && above === Secrecy.strings ? Secrecy.none : above;
}

/** The secrecy of a list item: in a command line, the argument after `--password` is one, and so is curl's login. */
export function secrecyOfItem(above: Secrecy, previous: Json | undefined, item: Json | undefined): Secrecy {
  if (above === Secrecy.secretMetadata) return Secrecy.all;
  const text = typeof item === "string" ? item : "";
  const isLogin = (previous === "-u" || previous === "--user") && /^[^:]*:(?!\d+$)/.test(text);
  return above < Secrecy.strings && (isLogin || (isSecretFlag(previous) && !text.startsWith("--")))
    ? Secrecy.strings
    : above;
}

/** Every finding under a map asks about that map, and listing its keys each time would take quadratic time. */
const selectors = new WeakMap<JsonObject, boolean>();

/** A Secret volume, a token projection, or a selector such as `bearerTokenSecret: {name, key}`. */
function pointsToSecret(name: string, value: Json | undefined): boolean {
  if (!isObject(value) || !/secret$|^serviceAccountToken$/i.test(name)) return false;
  if (!selectors.has(value)) {
    const located = ["name", "secretName", "path"].some((field) => member(value, field) !== undefined);
    selectors.set(value, located && entriesOf(value).every(([field]) => REFERENCE_FIELDS.has(field)));
  }
  return selectors.get(value) === true;
}

/** A key can hold a value: a URL, or `{password:x}`, which YAML reads as one key for want of a space. */
export function maskKey(name: string): string {
  return /[:=]/.test(name) ? maskText(name) : name;
}

export function maskValue(value: Json, above: Secrecy, masks: Masks = []): Json {
  const secrecy = hidesAll(masks) ? Secrecy.all : above;
  if (Array.isArray(value)) {
    return value.map((item, at) =>
      maskValue(item, secrecyOfItem(secrecy, value[at - 1], item), masksUnderItem(masks, [at], [item])),
    );
  }
  if (isObject(value)) {
    const entries = entriesOf(value).map(([name, item]) => [
      maskKey(name),
      maskValue(item, secrecyOfField(secrecy, value, name), masksUnderField(masks, name)),
    ]);
    return Object.fromEntries(entries) as Json;
  }
  if (secrecy === Secrecy.all) return REDACTED;
  if (typeof value !== "string") return value;
  if (secrecy === Secrecy.strings) return REDACTED;
  if (secrecy !== Secrecy.encoded) return maskString(value);
  const decoded = Buffer.from(value, "base64").toString();
  return maskString(decoded) === decoded ? value : REDACTED;
}

/** JSON in a string, such as a tool's copy of the whole manifest, is masked as the value that it spells. */
function maskString(text: string): string {
  if (!/^\s*[[{]/.test(text)) return maskText(text);
  try {
    const value = parseJson(text);
    if (isDeeperThan(MAX_JSON_DEPTH, value)) return REDACTED;
    const masked = maskValue(value, Secrecy.none);
    return equal(value, masked) ? text : stringifyJson(masked, text.trim().includes("\n") ? 2 : 0);
  } catch {
    return maskText(text);
  }
}

function isDeeperThan(depth: number, value: Json | undefined): boolean {
  if (typeof value !== "object" || value === null) return false;
  return depth === 0 || Object.values(value).some((item) => isDeeperThan(depth - 1, item));
}
