// A chart can put `db.password` under any name, where nothing else would show it to be a secret.
import { saysSecret } from "../../drift/mask/names.ts";
import { objectMarks, SHORTEST_COPY } from "../../drift/mask/substitution.ts";
import { varyingObjects } from "../../drift/varying.ts";
import { entriesOf, isObject, type Json, type JsonObject } from "../../json/value.ts";
import { copyFinder } from "../flux/copies.ts";
import type { Declaration, Place } from "../source.ts";

/** Marks each copy of a value whose own name says that it is secret. */
export function withSecretValues(declarations: Declaration[], values: Json[], place: Place): Declaration[] {
  const secrets = [...new Set(secretsIn(values))].flatMap((text) => [text, Buffer.from(text).toString("base64")]);
  if (secrets.length === 0) return declarations;
  const hasCopy = copyFinder(secrets, place);
  const blankFields = (value: Json): JsonObject =>
    Object.fromEntries(entriesOf(value).map(([key, item]) => [key, blank(item)]));
  const blank = (value: Json): Json => {
    if (Array.isArray(value)) return value.map(blank);
    return isObject(value) ? blankFields(value) : hasCopy(String(value)) ? [] : value;
  };
  return declarations.map((declaration) => {
    const { object } = declaration;
    const { apiVersion, kind } = object;
    const metadata = { name: "", ...blankFields(object.metadata) };
    const marks = objectMarks(object, { ...blankFields(object), apiVersion, kind, metadata });
    return marks || varyingObjects.has(object)
      ? { ...declaration, substitution: { values: secrets, marks } }
      : declaration;
  });
}

function secretsIn(value: Json, name?: string): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => secretsIn(item, name));
  if (isObject(value)) return entriesOf(value).flatMap(([key, item]) => secretsIn(item, key));
  const text = String(value);
  return text.length >= SHORTEST_COPY && saysSecret(name, text) ? [text] : [];
}
