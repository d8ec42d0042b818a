import { isSecret, type KubeObject } from "../../api/object.ts";
import type { PolicySpec } from "../../api/policy.ts";
import type { NameMask } from "../../drift/mask/identity.ts";
import { masksOf } from "../../drift/mask/paths.ts";
import { maskPlace } from "../../drift/mask/place.ts";
import { maskKey, maskValue, Secrecy } from "../../drift/mask/value.ts";
import { fieldPair, itemPairs, nameOf, type Pair, rootPair } from "../../drift/pair.ts";
import { entriesOf, isObject, type Json, type JsonObject, listAt, member, objectAt } from "../../json/value.ts";
import type { StructShape } from "../../schema/shape.ts";
import { minimalManifest } from "./minimal-manifest.ts";

/** A place where the manifest does not have the live value. */
export interface Gap {
  path: string;
  /** `key`: a Secret's key, whose value is not compared. `refused`: the server rejects the placeholder. `open`: it may not. */
  type: "key" | "refused" | "open";
}

export interface Manifest {
  /** Masked, and so safe to print. */
  object: JsonObject;
  gaps: Gap[];
}

/** The manifest that a person would have written for a live object. */
export function manifestOf(
  live: KubeObject,
  shape: StructShape,
  mask: NameMask,
  holdKnown?: PolicySpec["holdKnown"],
): Manifest {
  const minimal = minimalManifest(live, shape, holdKnown);
  const gaps: Gap[] = [];
  const note = (pair: Pair, type: Gap["type"]) => gaps.push({ path: mask.message(maskPlace(pair).path), type });

  const show = (pair: Pair, masked: Json | undefined): Json => {
    const { live: value } = pair;
    if (Array.isArray(value)) {
      const pairs = itemPairs(pair, () => true);
      const byValue = new Map(pairs.map((item) => [item.live, item]));
      return value.map((item, at) =>
        show((pairs[at]?.live === item ? pairs[at] : byValue.get(item)) ?? pair, listAt(masked)[at]),
      );
    }
    if (isObject(value)) return Object.fromEntries(entriesOf(value).map(([name]) => showField(pair, name, masked)));
    const shown = typeof masked === "string" ? mask.message(masked) : (masked ?? null);
    if (shown === value) return shown;
    const type = isSecret(live) && isData(pair) ? "key" : pair.slot.shape.type === "scalar" ? "refused" : "open";
    note(pair, type);
    // A string would be applied over the real value. A list in its place is refused, and so is bad base64.
    return type === "refused" ? [shown] : shown;
  };
  const showField = (parent: Pair, name: string, masked: Json | undefined): [string, Json] => {
    const field = fieldPair(parent, name);
    const key = mask.message(maskKey(name));
    if (key !== name) note(field, "open");
    return [key, show(field, member(masked, maskKey(name)))];
  };
  const masks = masksOf(mask.entries, rootPair(shape, live, live));
  const masked = objectAt(maskValue(minimal, Secrecy.none, masks));
  // Under a mask on every value, the manifest still says which object it is.
  const { apiVersion, kind, metadata } = live;
  const identity = { name: metadata.name, namespace: metadata.namespace };
  const named = { ...masked, apiVersion, kind, metadata: { ...objectAt(masked.metadata), ...identity } };
  return { object: objectAt(show({ ...rootPair(shape, minimal, minimal), masks }, named)), gaps };
}

function isData({ parent }: Pair): boolean {
  return parent !== undefined && nameOf(parent) === "data" && parent.parent?.parent === undefined;
}
