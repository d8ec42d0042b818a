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

type ObjectName = Pick<ObjectId, "namespace" | "name">;

/** For each object, the policies that declare it. */
export class DeclarationIndex {
  readonly #trusted: readonly string[];
  readonly #byObject = new Map<string, Map<string, IndexedDeclaration>>();
  readonly #byPolicy = new Map<string, string[]>();

  constructor(trustedNamespaces: readonly string[]) {
    this.#trusted = trustedNamespaces;
  }

  /** Replaces the policy's declarations, and returns how many are indexed. */
  set({ namespace, name, spec, mask, objects }: PolicyDeclarations): number {
    const policy = `${namespace}/${name}`;
    this.delete(policy);
    const keys: string[] = [];
    for (const object of objects) {
      const { id, lookup, findings } = object;
      // Excluded, not visible to the policy, or unreadable.
      if (lookup.state !== "served" || findings.some(({ category }) => category === "unobserved")) continue;
      const foreign = id.namespace !== namespace && !this.#trusted.includes("*");
      // Read access to another namespace does not allow sending warnings and Events to its users.
      if (foreign && !this.#trusted.includes(namespace)) continue;
      const key = keyOf({ group: groupOf(id.apiVersion), resource: lookup.resource.plural }, id);
      const declarations = this.#byObject.get(key) ?? new Map<string, IndexedDeclaration>();
      this.#byObject.set(key, declarations.set(policy, { policy, spec, object, mask, foreign }));
      keys.push(key);
    }
    this.#byPolicy.set(policy, keys);
    return keys.length;
  }

  delete(policy: string): void {
    for (const key of this.#byPolicy.get(policy) ?? []) {
      const declarations = this.#byObject.get(key);
      declarations?.delete(policy);
      if (declarations?.size === 0) this.#byObject.delete(key);
    }
    this.#byPolicy.delete(policy);
  }

  /** Foreign ones first, so that a tenant's many policies cannot crowd out the administrators'. */
  of(resource: AdmissionRequest["resource"], objectName: ObjectName): IndexedDeclaration[] {
    const declarations = [...(this.#byObject.get(keyOf(resource, objectName))?.values() ?? [])];
    return declarations.sort((a, b) => Number(b.foreign) - Number(a.foreign) || (a.policy < b.policy ? -1 : 1));
  }
}

/** By resource and not by kind, because a request for a Scale names only the resource. */
function keyOf({ group = "", resource }: AdmissionRequest["resource"], { namespace = "", name }: ObjectName): string {
  return `${group}/${resource}/${namespace}/${name}`;
}
