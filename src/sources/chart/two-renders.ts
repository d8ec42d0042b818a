// What a chart declares is what two renders of it agree on.
import { describeObject, idOf, isSecret, type KubeObject, type ObjectId, objectKey } from "../../api/object.ts";
import { maskKey } from "../../drift/mask/value.ts";
import { withStringDataMerged } from "../../drift/secret.ts";
import { holdsVarying, isVarying, VARIES, VARIES_OR_ABSENT } from "../../drift/varying.ts";
import { groupBy } from "../../json/group.ts";
import { entriesOf, equal, isObject, type Json, type JsonObject, member } from "../../json/value.ts";
import type { Declaration } from "../source.ts";

const PLACES_NAMED = 8;
const UNSTABLE = "its name, or whether the chart has it, differs between two renders";

const keyOf = ({ object }: Declaration) => objectKey(idOf(object));

export function agreedOn(first: readonly Declaration[], second: readonly Declaration[]): Declaration[] {
  const others = groupBy(second, keyOf);
  const declarations: Declaration[] = [];
  const unmatched: Declaration[] = [];
  for (const declaration of first) {
    const other = others.get(keyOf(declaration))?.shift();
    if (!other) unmatched.push(declaration);
    else if (equal(declaration.object, other.object)) declarations.push(declaration);
    else declarations.push({ ...declaration, object: commonObject(declaration.object, other.object), varies: true });
  }
  const rest = groupBy([...others.values()].flat(), ({ object }) => object.kind);
  for (const each of unmatched) declarations.push(unstable(each, rest.get(each.object.kind)?.shift()));
  return [...declarations, ...[...rest.values()].flat().map((each) => unstable(each))];
}

function commonObject(a: KubeObject, b: KubeObject): KubeObject {
  const [first, second] = isSecret(a) ? [withStringDataMerged(a), withStringDataMerged(b)] : [a, b];
  const metadata = { ...commonFields(first.metadata, second.metadata), name: a.metadata.name };
  return { ...commonFields(first, second), apiVersion: a.apiVersion, kind: a.kind, metadata };
}

function commonFields(a: JsonObject, b: JsonObject): JsonObject {
  return Object.fromEntries(Object.keys({ ...a, ...b }).map((key) => [key, common(member(a, key), member(b, key))]));
}

function common(a: Json | undefined, b: Json | undefined): Json | undefined {
  if (equal(a, b)) return a;
  if (Array.isArray(a) && Array.isArray(b) && a.length === b.length) return a.map((x, at) => common(x, b[at]) ?? null);
  // If each has a key that the other lacks, the keys are random, and the live ones are yet others.
  if (isObject(a) && isObject(b) && (hasKeysOf(a, b) || hasKeysOf(b, a))) return commonFields(a, b);
  // The server leaves out an empty value, and a number that varies may be 0.
  return a && b && typeof a !== "number" ? VARIES : VARIES_OR_ABSENT;
}

function hasKeysOf(a: JsonObject, b: JsonObject): boolean {
  return Object.keys(b).every((key) => Object.hasOwn(a, key));
}

/** Two names become a pattern such as `migrate-*`, which is the same after the next render. */
function unstable(declaration: Declaration, other?: Declaration): Declaration {
  const { apiVersion, kind, metadata } = declaration.object;
  const prefix = other && commonPrefix(metadata.name, other.object.metadata.name);
  const name = prefix === undefined ? metadata.name : `${prefix}*`;
  return {
    place: declaration.place,
    object: { apiVersion, kind, metadata: { name, namespace: metadata.namespace } },
    unobserved: { state: "unobserved", reason: "filtered", message: UNSTABLE },
    ...(prefix !== undefined && { mayBe: (id: ObjectId) => id.kind === kind && id.name.startsWith(prefix) }),
  };
}

/** Up to the last dash or dot that both have. */
function commonPrefix(a: string, b: string): string {
  let end = 0;
  for (let at = 0; at < a.length && a[at] === b[at]; at++) if (a[at] === "-" || a[at] === ".") end = at + 1;
  return a.slice(0, end);
}

/** For the source's message. */
export function varyingNote(declarations: readonly Declaration[]): string | undefined {
  const places = declarations.flatMap(({ object, unobserved, varies }) => {
    const paths = unobserved?.message === UNSTABLE ? [""] : varies ? pathsIn(object, " ") : [];
    return paths.map((path) => describeObject({ kind: object.kind, name: maskKey(object.metadata.name) }) + path);
  });
  if (places.length === 0) return undefined;
  const more = places.length > PLACES_NAMED ? `, and ${places.length - PLACES_NAMED} more` : "";
  return `not compared and never written, since two renders differ there: ${places.slice(0, PLACES_NAMED).join(", ")}${more}`;
}

function pathsIn(value: Json, path: string): string[] {
  if (isVarying(value)) return [path];
  if (!holdsVarying(value)) return [];
  if (Array.isArray(value)) return value.flatMap((item, at) => pathsIn(item, `${path}[${at}]`));
  return entriesOf(value).flatMap(([key, item]) => pathsIn(item, `${path}.${maskKey(key)}`));
}
