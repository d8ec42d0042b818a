import { createHmac, randomBytes } from "node:crypto";
import { LAST_APPLIED } from "../../api/names.ts";
import { isSecret, type KubeObject } from "../../api/object.ts";
import { parseJson, stringifyJson } from "../../json/text.ts";
import { entriesOf, isObject, type Json, type JsonObject, objectAt, textAt } from "../../json/value.ts";

/** Neither leaves the process, so a hash is useless anywhere else, and no real value starts with the tag. */
const KEY = randomBytes(32);
/** A multiple of three bytes long, so that its base64 starts the base64 of every hash. */
const TAG = randomBytes(9).toString("hex");
const TAG_IN_BASE64 = base64(TAG);

/**
 * A Secret with a keyed digest in place of each value, also inside its last-applied annotation. Two hashed Secrets
 * compare as the originals do. Hashing twice changes nothing, and any other kind is returned as it is.
 */
export function hashSecretValues(object: KubeObject): KubeObject {
  if (!isSecret(object)) return object;
  const { apiVersion, kind, metadata } = object;
  return { ...hashValues(object), apiVersion, kind, metadata: { ...metadata, ...hashedAnnotations(object) } };
}

export function hasHashedValues(object: KubeObject): boolean {
  return isSecret(object) && entriesOf(object.data).some(([, value]) => startsWith(value, TAG_IN_BASE64));
}

/** Whether such a hash is anywhere in this value, which must then never be written. */
export function containsHashedValue(value: Json): boolean {
  const text = stringifyJson(value);
  return text.includes(TAG) || text.includes(TAG_IN_BASE64);
}

function hashValues(secret: JsonObject): JsonObject {
  const hashed = { ...secret };
  if (isObject(secret.data)) hashed.data = mapValues(secret.data, hashEncoded);
  if (isObject(secret.stringData)) hashed.stringData = mapValues(secret.stringData, hashText);
  return hashed;
}

function hashedAnnotations(secret: JsonObject): JsonObject {
  const annotations = objectAt(secret, "metadata", "annotations");
  const text = textAt(annotations, LAST_APPLIED);
  return text?.trim() ? { annotations: { ...annotations, [LAST_APPLIED]: hashApplied(text) } } : {};
}

/** Where the text is not one object's JSON, nobody can say which parts of it are values. */
function hashApplied(text: string): string {
  try {
    const applied = parseJson(text);
    if (!isObject(applied) || applied.items !== undefined) return "unreadable";
    const metadata = { ...objectAt(applied, "metadata"), ...hashedAnnotations(applied) };
    return stringifyJson({ ...hashValues(applied), metadata });
  } catch {
    return "unreadable";
  }
}

function hashEncoded(value: Json): Json {
  if (typeof value !== "string" || value.startsWith(TAG_IN_BASE64)) return value;
  return base64(digest(Buffer.from(value, "base64")));
}

function hashText(value: Json): Json {
  if (value === null || startsWith(value, TAG)) return value;
  return digest(Buffer.from(typeof value === "string" ? value : stringifyJson(value)));
}

/** An empty value stays empty: the comparison takes it for a null. */
function digest(bytes: Buffer): string {
  return bytes.length === 0 ? "" : TAG + createHmac("sha256", KEY).update(bytes).digest("base64url");
}

function mapValues(values: JsonObject, change: (value: Json) => Json): JsonObject {
  return Object.fromEntries(entriesOf(values).map(([key, value]) => [key, change(value)]));
}

function startsWith(value: Json, tag: string): boolean {
  return typeof value === "string" && value.startsWith(tag);
}

function base64(text: string): string {
  return Buffer.from(text).toString("base64");
}
