import type { z } from "zod";
import { entriesOf, isObject, type Json } from "../json/value.ts";

const MAX_PROBLEMS = 5;
const ANY_JSON_KEYS: ReadonlySet<string> = new Set(["value", "declared", "live", "accepted"]);
const TYPE_NAMES: Record<string, string> = {
  array: "a list",
  boolean: "true or false",
  int: "a whole number",
  number: "a number",
  object: "a map",
  record: "a map",
  string: "a string",
};

export interface Problem {
  path: PropertyKey[];
  message: string;
}

/** JSON that does not fit its schema. The message names each field, and quotes no value. */
export class ValidationError extends Error {
  override readonly name = "ValidationError";
  /** Each bad field, with its path below the validated value. Unset where no schema found the fault. */
  declare readonly problems?: Problem[];
}

/** `root` is what the message calls the value, such as `spec`. */
export function validate<T>(schema: z.ZodType<T>, json: Json | undefined, root: string): T {
  const result = schema.safeParse(pruneNulls(json ?? undefined), { error: explain });
  if (result.success) return result.data;
  const problems = result.error.issues.flatMap((issue) => {
    const paths = issue.code === "unrecognized_keys" ? issue.keys.map((key) => [...issue.path, key]) : [issue.path];
    return paths.map((path) => {
      const field = path.map((key) => (typeof key === "number" ? `[${key}]` : `.${String(key)}`)).join("");
      return { path, message: `${root}${field}: ${issue.message}` };
    });
  });
  throw Object.assign(new ValidationError(joinProblems(problems.map(({ message }) => message))), { problems });
}

export function joinProblems(messages: string[]): string {
  const more = messages.length > MAX_PROBLEMS ? [`and ${messages.length - MAX_PROBLEMS} more`] : [];
  return [...messages.slice(0, MAX_PROBLEMS), ...more].join("; ");
}

/** Drops null fields as the API server does, so that a file means the same before and after it is applied. */
function pruneNulls(json: Json | undefined): unknown {
  if (Array.isArray(json)) return json.map(pruneNulls);
  if (!isObject(json)) return json;
  const kept = entriesOf(json).filter(([key, value]) => value !== null || ANY_JSON_KEYS.has(key));
  return Object.fromEntries(kept.map(([key, value]) => [key, ANY_JSON_KEYS.has(key) ? value : pruneNulls(value)]));
}

function explain(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return "is required";
  switch (issue.code) {
    case "invalid_type":
      return `must be ${TYPE_NAMES[issue.expected] ?? issue.expected}`;
    case "invalid_value":
      return `must be one of ${issue.values.join(", ")}`;
    case "invalid_format":
      return issue.format === "datetime" ? "must be a time such as 2026-01-05T10:42:00Z" : undefined;
    case "too_small":
      if (issue.origin === "number") return `must be at least ${issue.minimum}`;
      return issue.minimum === 1 ? "must not be empty" : undefined;
    case "too_big":
      if (issue.origin === "number" || issue.origin === "int") return `must be at most ${issue.maximum}`;
      return `must have at most ${issue.maximum} ${issue.origin === "string" ? "characters" : "items"}`;
    case "unrecognized_keys":
      return `unknown field (this version has ${knownKeys(issue.inst).join(", ")})`;
    default:
      return undefined;
  }
}

function knownKeys(schema: unknown): string[] {
  return isObject(schema) && isObject(schema.shape) ? Object.keys(schema.shape) : [];
}
