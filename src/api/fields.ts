import { z } from "zod";
import type { Json } from "../json/value.ts";

export const count = z.int().min(0);
export const timestamp = z.iso.datetime({ offset: true });
export const filled = z.string().min(1);

export const namespaceName = z
  .string()
  .max(63)
  .regex(/^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/, "must be the name of a namespace");

/** The name of an object in the policy's own namespace. */
export const localName = (kind: string) =>
  filled.max(253).regex(/^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/, `must be the name of a ${kind} in the policy's namespace`);

export const secretRef = z.strictObject({ name: localName("Secret").describe("The Secret's name.") });

/** Kinds as kubectl takes them. */
export const kindNames = z.array(filled.max(253)).min(1).max(256);

// Without `nullable` the server would prune a null, which is a value like any other here.
export const anyJson = z.custom<Json>().meta({ "x-kubernetes-preserve-unknown-fields": true, nullable: true });

/** For `.meta()`: CEL rules by which the API server refuses at apply time what zod would refuse later. */
export function celRules(...rules: { rule: string; message: string }[]) {
  return { "x-kubernetes-validations": rules };
}

/** Refuses, in zod and on the server alike, an object that has none or several of these keys. */
export function exactlyOne<Schema extends z.ZodObject>(schema: Schema, what: string, keys: string[]) {
  const message = `${what} needs exactly one of ${keys.join(", ")}`;
  const rule = `${keys.map((key) => `(has(self.${key}) ? 1 : 0)`).join(" + ")} == 1`;
  return schema
    .refine((value) => keys.filter((key) => key in value).length === 1, message)
    .meta(celRules({ rule, message }));
}
