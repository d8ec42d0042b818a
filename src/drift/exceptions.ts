import type { KubeObject, ObjectId } from "../api/object.ts";
import type { BaselineEntry, HeldEntry, MaskEntry, PolicySpec, SeverityEntry } from "../api/policy.ts";
import type { UnusedException } from "../api/report.ts";
import type { Target } from "../api/target.ts";
import { checkPath } from "../schema/check-path.ts";
import type { Pattern } from "../fieldpath/path.ts";
import { ANY, type Shape } from "../schema/shape.ts";
import { entriesFor, readMask } from "./mask/paths.ts";
import { maskText } from "./mask/text.ts";
import { isTarget } from "./target.ts";

export type Exceptions = Pick<PolicySpec, "exclude" | "heldElsewhere" | "baseline" | "mask" | "severities">;
type ExceptionEntry = Target | HeldEntry | BaselineEntry | MaskEntry | SeverityEntry;

/** The effect of one policy entry on one object. */
export interface Outcome {
  entry: ExceptionEntry;
  result: "used" | "excluded" | UnusedException["reason"];
  detail?: string;
}

export interface Applicable<E> {
  entry: E;
  pattern: Pattern;
}

export interface ObjectExceptions {
  held: Applicable<HeldEntry>[];
  baseline: Applicable<BaselineEntry>[];
  severities?: Applicable<SeverityEntry>[];
  /** The outcomes that need no comparison: of the entries that cannot apply to the object, and of masks. */
  refused: Outcome[];
  /** All of `spec.mask`, since a live label can select the object too. */
  mask?: MaskEntry[];
}

/** The entries whose target is this object, with their paths read against its shape. */
export function exceptionsFor(
  policy: Exceptions,
  { id, declared, shape = ANY.shape }: { id: ObjectId; declared: KubeObject; shape?: Shape },
  now: Date,
): ObjectExceptions {
  const refused: Outcome[] = [];
  const read = <E extends HeldEntry | BaselineEntry>(entries: E[] = [], refuse?: Refusal<E>) =>
    entries.flatMap((entry) => {
      if (!isTarget(entry.target, id, declared)) return [];
      const checked = checkPath(entry.path, shape);
      const refusal =
        "pattern" in checked ? refuse?.(entry, checked.pattern) : invalid(`in a ${id.kind}, ${checked.problem}`);
      if (refusal) refused.push({ entry, ...refusal });
      return "pattern" in checked && !refusal ? [{ entry, pattern: checked.pattern }] : [];
    });
  const baseline = read(policy.baseline, (entry, pattern) => {
    if (pattern.some(({ type }) => type === "any"))
      return invalid("a baseline accepts one value, so it cannot use [*]");
    return expiryOf(entry) <= now.getTime() ? { result: "expired", detail: entry.expiresAt } : undefined;
  });
  for (const entry of entriesFor(policy.mask, id, declared)) {
    const { problem } = readMask(entry, shape);
    refused.push(problem ? { entry, ...invalid(`in a ${id.kind}, ${problem}`) } : { entry, result: "used" });
  }
  const severities = (policy.severities ?? []).flatMap((entry) => {
    if (!isTarget(entry.target, id, declared)) return [];
    const checked = entry.path === undefined ? { pattern: [] } : checkPath(entry.path, shape);
    refused.push(
      "pattern" in checked ? { entry, result: "used" } : { entry, ...invalid(`in a ${id.kind}, ${checked.problem}`) },
    );
    return "pattern" in checked ? [{ entry, pattern: checked.pattern }] : [];
  });
  return { severities, held: read(policy.heldElsewhere), baseline, refused, mask: policy.mask };
}

type Refusal<E> = (entry: E, pattern: Pattern) => Omit<Outcome, "entry"> | undefined;

const invalid = (detail: string): Omit<Outcome, "entry"> => ({ result: "invalid-path", detail });

function expiryOf({ expiresAt }: BaselineEntry): number {
  return expiresAt === undefined ? Number.POSITIVE_INFINITY : Date.parse(expiresAt);
}

export function nextExpiry({ baseline = [] }: Exceptions, now: Date): Date | undefined {
  const coming = baseline.map(expiryOf).filter((time) => time > now.getTime() && Number.isFinite(time));
  return coming.length > 0 ? new Date(coming.reduce((a, b) => Math.min(a, b))) : undefined;
}

/** If an entry targets several objects, its outcome is the first of these that it had on any. */
const MESSAGES: Record<Outcome["result"], (detail?: string) => string> = {
  used: () => "",
  masked: () =>
    "a masked part of the live value is not the declared one, so it cannot be accepted; hold the field instead",
  unobserved: () => "its target was not seen",
  expired: (time) => `it expired at ${time}`,
  "no-match": () => "it matches no difference",
  "invalid-path": (problem) => `its path is not valid: ${problem}`,
  excluded: () => "the policy excludes its target",
  "no-target": () => "its target matches no declared object",
};
const PRECEDENCE = Object.keys(MESSAGES);

export function unusedExceptions(
  policy: Exceptions,
  outcomes: Iterable<Outcome>,
  sourceFailed: boolean,
): UnusedException[] {
  const best = new Map<ExceptionEntry, Outcome>();
  for (const outcome of outcomes) {
    const known = best.get(outcome.entry);
    if (!known || PRECEDENCE.indexOf(outcome.result) < PRECEDENCE.indexOf(known.result))
      best.set(outcome.entry, outcome);
  }
  return (["heldElsewhere", "baseline", "exclude", "mask", "severities"] as const).flatMap((type) =>
    (policy[type] ?? []).flatMap((entry: ExceptionEntry, index) => {
      const path = "path" in entry ? entry.path : undefined;
      const { result, detail } = best.get(entry) ?? withoutTarget(path, sourceFailed);
      // A mask or a severity that matches nothing is not reported as unused: it may be for an orphan, or for a future value.
      if (result === "used" || ((type === "mask" || type === "severities") && result !== "invalid-path")) return [];
      const reason = result === "excluded" ? "unobserved" : result;
      return [{ type, index, ...(path && { path: maskText(path) }), reason, message: MESSAGES[result](detail) }];
    }),
  );
}

function withoutTarget(path: string | undefined, sourceFailed: boolean): Omit<Outcome, "entry"> {
  // The source that failed may be the one that declares the target.
  if (sourceFailed) return { result: "unobserved" };
  const checked = path === undefined ? undefined : checkPath(path, ANY.shape);
  return checked && "problem" in checked ? invalid(checked.problem) : { result: "no-target" };
}
