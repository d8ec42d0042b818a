import { createHash } from "node:crypto";
import type { BaselineEntry } from "../api/policy.ts";
import { printPath } from "../fieldpath/print.ts";
import { canonicalJson } from "../json/text.ts";
import type { Json } from "../json/value.ts";
import { type Difference, isLiveValue } from "./compare.ts";
import type { Applicable, Outcome } from "./exceptions.ts";
import type { Subject } from "./kubernetes-own.ts";
import { plainlyHoldsSecret, REDACTED } from "./mask/names.ts";
import { type MaskedPlace, maskAt, maskPlace } from "./mask/place.ts";
import { pairsFromRoot, type Pair, pathOf, placeOf } from "./pair.ts";
import { resolvePattern } from "./resolve-pattern.ts";
import { isSecret } from "./secret.ts";

/** The `digest` of a baseline entry for this value. */
export function digestOf(value: Json): string {
  return `sha256:${createHash("sha256").update(canonicalJson(value)).digest("hex")}`;
}

/** The entry that accepts a difference, or else the accepted value that it has moved away from. */
export type BaselineMatch = { entry: BaselineEntry } | { movedFrom: Json } | undefined;

interface Candidate {
  entry: BaselineEntry;
  pair: Pair;
  state?: "masked" | "matches" | "moved";
}

/** Weighs one object's differences against its baseline. An entry at a struct accepts its leaves while all of it matches. */
export function baselineOf(subject: Subject, entries: Applicable<BaselineEntry>[]) {
  const byPath = new Map<string, Candidate[]>();
  for (const { entry, pattern } of entries) {
    for (const pair of resolvePattern(subject.root, pattern)) {
      const id = placeOf(pair);
      byPath.set(id, [...(byPath.get(id) ?? []), { entry, pair }]);
    }
  }
  const outcomes: Outcome[] = entries.map(({ entry }) => ({ entry, result: "no-match" }));

  function rule({ category, pair, reordered }: Difference): BaselineMatch {
    if (category === "absent" || byPath.size === 0) return undefined;
    let ruling: BaselineMatch;
    for (const place of pairsFromRoot(pair)) {
      const found = byPath.get(placeOf(place)) ?? [];
      // Items that share a key share a path, and an entry is about the one in hand.
      for (const candidate of place.repeated || reordered
        ? found.map(({ entry }) => ({ entry, pair: place }))
        : found) {
        const { entry } = candidate;
        const state = stateOf(subject, candidate);
        outcomes.push({ entry, result: state === "masked" ? "masked" : "used" });
        if (state === "matches") return { entry };
        if (state === "moved" && place === pair) ruling = { movedFrom: shownValueOf(entry, pair) };
      }
    }
    return ruling;
  }
  return { rule, outcomes };
}

function stateOf(subject: Subject, candidate: Candidate): Candidate["state"] {
  candidate.state ??= weigh(subject, candidate);
  return candidate.state;
}

/** An entry has a masked value as it is shown, and each masked part then stands for the declared one. */
function weigh(subject: Subject, { entry, pair }: Candidate): Candidate["state"] {
  const place = maskPlace(pair);
  const liveIsMasked = maskPlace({ ...pair, declared: undefined }).masked;
  if (!liveIsMasked) {
    // Someone has written the mask itself over the secret.
    const isOverwritten = place.maskedDiffers && canonicalJson(pair.live ?? null).includes(REDACTED);
    return !isOverwritten && matches(subject, entry, pair) ? "matches" : "moved";
  }
  if (!isPlainlySecret(pair) && matches(subject, entry, pair)) return "matches";
  if (!masksOnlyDeclared(place)) return "masked";
  return matches(subject, entry, { ...pair, live: place.live }) ? "matches" : "moved";
}

/** Whether all that is masked of the live value is the same in the declared one. */
export function masksOnlyDeclared({ masked, maskedDiffers, declared, path }: MaskedPlace): boolean {
  return !masked || (declared !== undefined && !maskedDiffers && !path.includes(REDACTED));
}

/**
 * Such a value is never compared with an entry that spells it out: a match would let the entry's author test guesses.
 * One that is masked in doubt, or by `spec.mask`, may have been accepted while it was readable, and stays accepted.
 */
function isPlainlySecret(pair: Pair): boolean {
  const line = pairsFromRoot(pair);
  const root = line[0]?.parent ?? pair;
  if (isSecret(root.live) || root.substitution) return true;
  const isHiddenByPolicyAlone = root.masks?.length && !maskPlace(withoutMasks(pair)).masked;
  return !isHiddenByPolicyAlone && plainlyHoldsSecret(`${printPath(pathOf(pair))} ${canonicalJson(pair.live ?? null)}`);
}

function withoutMasks(pair: Pair): Pair {
  return pair.parent ? { ...pair, parent: withoutMasks(pair.parent) } : { ...pair, masks: undefined };
}

/** The digest of a masked value may be of the value in the clear. */
function shownValueOf({ digest, value = null }: BaselineEntry, pair: Pair): Json {
  if (digest === undefined) return maskAt(pair, value);
  return maskPlace(pair).masked ? REDACTED : digest;
}

function matches(subject: Subject, { digest, value = null }: BaselineEntry, pair: Pair): boolean {
  return digest === undefined ? isLiveValue(subject, pair, value) : digest === digestOf(pair.live ?? null);
}
