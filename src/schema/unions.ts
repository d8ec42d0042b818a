import { type Json, type JsonObject, listAt, textAt } from "../json/value.ts";
import type { Union } from "./shape.ts";

const PRESENCE_TEST = /\bhas\(self\.(\w+)\)/g;
const COMPARISON = /\bself\.(\w+)\s*(?:[!=]=|in\b)/g;

export function requiredIn(schema: Json): string[] {
  return listAt(schema, "required").filter((name) => typeof name === "string");
}

/** From a struct's `oneOf` and `anyOf`, and from its CEL rules that test for a field. Those are read, not evaluated. */
export function unionsIn(schema: JsonObject): Union[] {
  const branching = ["oneOf", "anyOf"].map((keyword) => ({
    members: listAt(schema, keyword).flatMap(requiredIn),
    discriminators: [],
  }));
  const validated = listAt(schema, "x-kubernetes-validations").map((validation) => {
    const names = (pattern: RegExp) =>
      [...(textAt(validation, "rule") ?? "").matchAll(pattern)].flatMap(([, name]) => name ?? []);
    return { members: names(PRESENCE_TEST), discriminators: names(COMPARISON) };
  });
  return [...branching, ...validated].filter(({ members }) => members.length > 0);
}
