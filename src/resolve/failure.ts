// The API server's errors can quote declared and live values, in any encoding. So its message is shown only where the
// object is known to hold no secret; otherwise the text is built from the parts of the error that cannot be a value.
import { idOf, isSecret, type KubeObject } from "../api/object.ts";
import { entriesFor } from "../drift/mask/paths.ts";
import { maskText } from "../drift/mask/text.ts";
import { maskValue, Secrecy } from "../drift/mask/value.ts";
import { KubeError } from "../kube/errors.ts";
import { equal, type Json, listAt, textAt } from "../json/value.ts";
import type { ScanDetails } from "../scan/details.ts";
import type { Declaration } from "../sources/source.ts";

const WITHHELD = "the server's message is not shown, since it may quote a secret";
const MAX_CAUSES = 5;

const REASONS = new Map([
  ["FieldValueRequired", "a value is required"],
  ["FieldValueDuplicate", "duplicate value"],
  ["FieldValueNotSupported", "unsupported value"],
  ["FieldValueForbidden", "forbidden"],
  ["FieldValueNotFound", "not found"],
  ["FieldValueTooLong", "too long"],
  ["FieldValueTooMany", "too many items"],
  ["FieldValueTypeInvalid", "wrong type"],
  ["FieldManagerConflict", "another manager owns it"],
]);

/** Phrases that name a rule or a permission, and cannot contain a value. */
const HARMLESS = [
  /User "[^"]{1,253}" cannot [a-z]+ resource "[a-z\d./-]+" in API group "[a-z\d.-]*"/,
  /admission webhook "[a-z\d.-]+" denied the request/,
  /failed calling webhook "[a-z\d.-]+"/,
  /ValidatingAdmissionPolicy '[a-z\d.-]+'/,
  /exceeded quota|violates PodSecurity|because it is being terminated|the object has been modified/,
];

/** No code or reason tells an immutable field from an invalid value, so only the wording can. */
const IMMUTABLE =
  /immutable|(?:may not|cannot|can not|can't|must not) (?:be )?(?:change|update|modif)|updates to .{1,400} are forbidden/i;

/**
 * Why a write failed, safe to print. `live` is the object that was written to, or null where there was none. Without
 * it, the server's message is withheld, since it may quote a live secret.
 */
export function failureText(
  error: unknown,
  declaration: Declaration | undefined,
  { mask }: Pick<ScanDetails, "mask">,
  live?: KubeObject | null,
): string {
  if (!(error instanceof KubeError)) return mask.message(maskText(error instanceof Error ? error.message : "failed"));
  // Without a Status, the message is the client's own.
  if (error.details === undefined) return mask.message(error.message);
  const known = declaration && !declaration.substitution && live !== undefined;
  const quotable = known && ![declaration.object, live].some((object) => holdsSecret(object, mask));
  return mask.message(maskText(quotable ? error.message : withoutValues(error, declaration)));
}

/** Whether the server refused because something cannot be changed in place. */
export function refusesChange(error: unknown): boolean {
  return error instanceof KubeError && error.code === 422 && causesOf(error).some(saysImmutable);
}

export function causesOf({ details }: KubeError): Json[] {
  return listAt(details, "causes");
}

function saysImmutable(cause: Json): boolean {
  return IMMUTABLE.test((textAt(cause, "message") ?? "").replace(/"(?:[^"\\]|\\.)*"/g, ""));
}

function holdsSecret(object: KubeObject | null, { entries }: ScanDetails["mask"]): boolean {
  if (!object) return false;
  // A manifest may leave out its namespace.
  const anywhere = entries?.map(({ target }) => ({ target: { ...target, namespace: undefined } }));
  if (entriesFor(anywhere, idOf(object), object).length > 0) return true;
  const content = { ...object, metadata: { ...object.metadata, managedFields: undefined } };
  return isSecret(object) || !equal(content, maskValue(content, Secrecy.none));
}

function withoutValues(error: KubeError, declaration: Declaration | undefined): string {
  const causes = causesOf(error).flatMap((cause) => {
    const field = textAt(cause, "field");
    const reason = REASONS.get(textAt(cause, "reason") ?? "") ?? "invalid value";
    // A key can come from a Secret too, and be too short to be recognised.
    const place = declaration?.substitution?.marks ? "a field" : field?.replace(/\[(?!\d+\]).*/s, "[…]");
    return field ? [`${place}: ${saysImmutable(cause) ? "cannot be changed in place" : reason}`] : [];
  });
  const phrases = HARMLESS.flatMap((phrase) => phrase.exec(error.message)?.[0] ?? []);
  const parts = [...phrases, ...[...new Set(causes)].slice(0, MAX_CAUSES), WITHHELD];
  return `${error.failure.replace("-", " ")} (${error.code}): ${parts.join("; ")}`;
}
