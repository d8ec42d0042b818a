import { groupOf, type ObjectId } from "../api/object.ts";
import type { PolicySpec } from "../api/policy.ts";
import type { NameMask } from "../drift/mask/identity.ts";
import type { ScannedObject } from "../scan/details.ts";
import type { AdmissionRequest } from "./request.ts";

/** One policy's declaration of one object, with all that a comparison needs. */
export interface IndexedDeclaration {
  /** `namespace/name`. */
  policy: string;
  spec: Partial<PolicySpec>;
  object: ScannedObject;
  mask: NameMask;
  /** The policy lives in another namespace than the object, so the object's writers may have no right to read it. */
  foreign: boolean;
}

export interface PolicyDeclarations extends Pick<IndexedDeclaration, "spec" | "mask"> {
  namespace: string;
  name: string;
  objects: readonly ScannedObject[];
}

type Place = Pick<ObjectId, "namespace" | "name">;

/** Which policies have something to say of a write to which object. */
export class DeclarationIndex {
  readonly #trusted: readonly string[];
  readonly #byObject = new Map<string, Map<string, IndexedDeclaration>>();
  readonly #byPolicy = new Map<string, string[]>();

  constructor(trustedNamespaces: readonly string[]) {
    this.#trusted = trustedNamespaces;
  }

  /** Replaces what the policy covered, and says how many objects it covers now. */
  set({ namespace, name, spec, mask, objects }: PolicyDeclarations): number {
    const policy = `${namespace}/${name}`;
    this.delete(policy);
    const keys: string[] = [];
    for (const object of objects) {
      const { id, lookup, findings } = object;
      // Excluded, beyond the policy's sight, or unreadable.
      if (lookup.state !== "served" || findings.some(({ category }) => category === "unobserved")) continue;
      const foreign = id.namespace !== namespace && !this.#trusted.includes("*");
      // A right to read another namespace is no right to write into the terminals and Events of its people.
      if (foreign && !this.#trusted.includes(namespace)) continue;
      const key = keyOf({ group: groupOf(id.apiVersion), resource: lookup.resource.plural }, id);
      const covers = this.#byObject.get(key) ?? new Map<string, IndexedDeclaration>();
      this.#byObject.set(key, covers.set(policy, { policy, spec, object, mask, foreign }));
      keys.push(key);
    }
    this.#byPolicy.set(policy, keys);
    return keys.length;
  }

  delete(policy: string): void {
    for (const key of this.#byPolicy.get(policy) ?? []) {
      const covers = this.#byObject.get(key);
      covers?.delete(policy);
      if (covers?.size === 0) this.#byObject.delete(key);
    }
    this.#byPolicy.delete(policy);
  }

  /** Foreign ones first, so that a tenant's many policies cannot crowd out the administrators'. */
  of(resource: AdmissionRequest["resource"], place: Place): IndexedDeclaration[] {
    const covers = [...(this.#byObject.get(keyOf(resource, place))?.values() ?? [])];
    return covers.sort((a, b) => Number(b.foreign) - Number(a.foreign) || (a.policy < b.policy ? -1 : 1));
  }
}

/** By resource and not by kind, because that is all that a Scale tells of its object. */
function keyOf({ group = "", resource }: AdmissionRequest["resource"], { namespace = "", name }: Place): string {
  return `${group}/${resource}/${namespace}/${name}`;
}
