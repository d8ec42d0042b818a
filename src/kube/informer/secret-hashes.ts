import { createHmac, randomBytes } from "node:crypto";
import { LAST_APPLIED } from "../../api/names.ts";
import { isSecret, type KubeObject } from "../../api/object.ts";
import { parseJson, stringifyJson } from "../../json/text.ts";
import { entriesOf, isObject, type Json, type JsonObject, objectAt, textAt } from "../../json/value.ts";

/** Neither leaves the process, so a seal says nothing anywhere else, and no real value starts with the tag. */
const KEY = randomBytes(32);
/** A multiple of three bytes long, so that its base64 starts the base64 of every seal. */
const TAG = randomBytes(9).toString("hex");
const TAG_IN_BASE64 = base64(TAG);

/**
 * A Secret with a keyed digest in place of each value, also inside its last-applied annotation. Two sealed Secrets
 * compare as the originals do. Sealing twice changes nothing, and any other kind is returned as it is.
 */
export function hashSecretValues(object: KubeObject): KubeObject {
  if (!isSecret(object)) return object;
  const { apiVersion, kind, metadata } = object;
  return { ...sealValues(object), apiVersion, kind, metadata: { ...metadata, ...sealedAnnotations(object) } };
}

export function hasHashedValues(object: KubeObject): boolean {
  return isSecret(object) && entriesOf(object.data).some(([, value]) => startsWith(value, TAG_IN_BASE64));
}

/** Whether a seal is anywhere in this value, which must then never be written. */
export function containsHashedValue(value: Json): boolean {
  const text = stringifyJson(value);
  return text.includes(TAG) || text.includes(TAG_IN_BASE64);
}

function sealValues(secret: JsonObject): JsonObject {
  const sealed = { ...secret };
  if (isObject(secret.data)) sealed.data = mapValues(secret.data, sealEncoded);
  if (isObject(secret.stringData)) sealed.stringData = mapValues(secret.stringData, sealText);
  return sealed;
}

function sealedAnnotations(secret: JsonObject): JsonObject {
  const annotations = objectAt(secret, "metadata", "annotations");
  const text = textAt(annotations, LAST_APPLIED);
  return text?.trim() ? { annotations: { ...annotations, [LAST_APPLIED]: sealApplied(text) } } : {};
}

/** Where the text is not one object's JSON, nobody can say which parts of it are values. */
function sealApplied(text: string): string {
  try {
    const applied = parseJson(text);
    if (!isObject(applied) || applied.items !== undefined) return "unreadable";
    const metadata = { ...objectAt(applied, "metadata"), ...sealedAnnotations(applied) };
    return stringifyJson({ ...sealValues(applied), metadata });
  } catch {
    return "unreadable";
  }
}

function sealEncoded(value: Json): Json {
  if (typeof value !== "string" || value.startsWith(TAG_IN_BASE64)) return value;
  return base64(digest(Buffer.from(value, "base64")));
}

function sealText(value: Json): Json {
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
