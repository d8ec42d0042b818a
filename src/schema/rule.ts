import type { Owner } from "../fieldpath/owners.ts";
import type { Path } from "../fieldpath/path.ts";
import type { Json, JsonObject } from "../json/value.ts";

export interface Sides<T> {
  declared: T;
  live: T;
}

/** The value that a rule is applied to. For a map or a list, the rule is applied to each entry or item. */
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

/** Called once with the declared struct and once with the live one. Either result counts as a default. */
export type Default = (self: JsonObject, object: { own: JsonObject; live: JsonObject }) => Json | undefined;

/** What Kubernetes does with one field of a built-in type, beyond what its schema says. */
export interface Rule {
  /** The value when the source does not set the field. For a struct or a map it may give only some of the fields. */
  default?: Default;
  /** Whether Kubernetes set this value, for a field that the source does not set and that has no fixed default. */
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
 * True when only Kubernetes can have chosen the live value. Allocation and admission run after the server has noted who
 * wrote what, so their values have no owner. A manager that applies `""`, 0 or null to request a value becomes the
 * owner of the assigned one.
 */
export function chosenByKubernetes(context: RuleContext): boolean {
  const asked = context.declared !== undefined;
  return context.owners().every((owner) => CONTROL_PLANE.test(owner.manager) || (asked && owner.operation === "Apply"));
}

export const ASSIGNED = { setByKubernetes: chosenByKubernetes } satisfies Rule;
