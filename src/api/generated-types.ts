// The types that @kubernetes/client-node generates from Kubernetes' OpenAPI document. No code of it is loaded here.
// Users of the library do not have that package, so no exported signature of the library may lead to this file.
import type * as client from "@kubernetes/client-node";

/** The generator renames reserved words (`_from`, `_default`) and names with dashes (`x_kubernetes_list_type`). */
type JsonName<Name> = Name extends `_${infer Word}`
  ? Word
  : Name extends `x_kubernetes_${string}`
    ? Dashed<Name>
    : Name;
type Dashed<Name> = Name extends `${infer Head}_${infer Tail}` ? `${Head}-${Dashed<Tail>}` : Name;

/** A generated type as it is in JSON: fields have their own names, and a time is a string. */
export type AsJson<T> = T extends Date
  ? string
  : T extends (infer Item)[]
    ? AsJson<Item>[]
    : T extends object
      ? { [Name in keyof T as JsonName<Name>]: AsJson<T[Name]> }
      : T;

type Exports = typeof client;
type Version = `V${1 | 2}${"" | `${"alpha" | "beta"}${1 | 2 | 3}`}`;
type Instance<Class> = Class extends new () => infer T ? T : never;
type ModelName = {
  [Name in keyof Exports]: Exports[Name] extends { attributeTypeMap: unknown } ? Name : never;
}[keyof Exports];

/** `Subject` for `RbacV1Subject` or `V1beta3Subject`. */
type GoName<Name, V extends string = Version> = V extends unknown
  ? Name extends `${string}${V}${infer Rest}`
    ? Extract<Rest, Capitalize<Rest>>
    : never
  : never;

/** Each built-in type by its Go name. A name that several groups or versions have is the union of their types. */
export type GoTypes = { [Name in ModelName as GoName<Name>]: AsJson<Instance<Exports[Name]>> };

/** One built-in type by its generated name, such as `BuiltIn<"V1Lease">`. */
export type BuiltIn<Name extends ModelName> = AsJson<Instance<Exports[Name]>>;

/** The field names of a type, or of any member of a union. */
export type FieldOf<T> = T extends unknown ? keyof T & string : never;
