import type { FieldOf, GoTypes } from "../../api/generated-types.ts";
import type { Json } from "../../json/value.ts";
import type { Default, Rule } from "../rule.ts";

type ValueOf<T, Field> = T extends unknown ? T[Field & keyof T] : never;

/** The struct is read from a manifest, so its fields have the right names but may hold anything. */
type DefaultIn<T> = (self: Partial<Record<FieldOf<T>, Json>>, object: Parameters<Default>[1]) => Json | undefined;

type RuleIn<T> = Omit<Rule, "default" | "alias"> & { default?: DefaultIn<T>; alias?: FieldOf<T> };

/** Rules by the fields of a Go type. A scalar or a function is short for a default. */
export type RulesOf<Name extends keyof GoTypes> = {
  [Field in FieldOf<GoTypes[Name]>]?:
    | RuleIn<GoTypes[Name]>
    | DefaultIn<GoTypes[Name]>
    | Extract<ValueOf<GoTypes[Name], Field>, string | number | boolean>;
};

/** Rules by the name of a Go type. A type or a field that Kubernetes does not have does not compile. */
export type RuleTable = { [Name in keyof GoTypes]?: RulesOf<Name> };
