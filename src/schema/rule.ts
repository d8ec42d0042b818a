import type { Owner } from "../fieldpath/owners.ts";
import type { Path } from "../fieldpath/path.ts";
import type { Json, JsonObject } from "../json/value.ts";

export interface Sides<T> {
  declared: T;
  live: T;
}

/** A value that a rule is asked about. For a map or a list, each entry or item is asked about by itself. */
export interface RuleContext extends Sides<Json | undefined> {
  /** The map key, for an entry of a map. */
  key: string;
  path: Path;
  /** The struct that has the rule's field, then the struct around that one. */
  parent: Sides<JsonObject>;
  grandparent: Sides<JsonObject>;
  object: Sides<JsonObject>;
  /** The recorded writers of the live value, or of another path. */
  owners(path?: Path): Owner[];
}

/** Asked once about the declared struct and once about the live one; either answer is a default. */
export type Default = (self: JsonObject, object: { own: JsonObject; live: JsonObject }) => Json | undefined;

/** What Kubernetes does with one field of a built-in type, beyond what its schema says. */
export interface Rule {
  /** The value where the source is silent. For a struct or a map it may name only some leaves. */
  default?: Default;
  /** Whether Kubernetes put this here, where the source is silent and the value cannot be foreseen. */
  setByKubernetes?: (context: RuleContext) => boolean;
  /** Whether the server overwrites or drops whatever the source says here. */
  ignored?: (context: RuleContext) => boolean;
  /** A deprecated sibling that the source may use in place of this field. */
  alias?: string;
  /** For a keyed list: whether Kubernetes acts differently on these two orders of the same items. */
  reordered?: (declared: JsonObject[], live: JsonObject[]) => boolean;
}

export const IGNORED = { ignored: () => true } satisfies Rule;

export function fixed(value: Json): Default {
  return () => value;
}

/** The names under which the control plane writes, also where a distribution builds it into one program. */
const CONTROL_PLANE =
  /^(?:kube-(?:apiserver|controller-manager|scheduler)|kubelet|(?:.+-)?cloud-controller-manager|k3s|kubelite|hyperkube)$/;

/**
 * True when only Kubernetes can have chosen the live value. Allocation and admission run after the server has noted
 * who wrote what, so their values have no owner. An applier that asks for a value with `""`, 0 or null owns the answer.
 */
export function chosenByKubernetes(context: RuleContext): boolean {
  const asked = context.declared !== undefined;
  return context.owners().every((owner) => CONTROL_PLANE.test(owner.manager) || (asked && owner.operation === "Apply"));
}

export const ASSIGNED = { setByKubernetes: chosenByKubernetes } satisfies Rule;
