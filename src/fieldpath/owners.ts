import { type Json, listAt, member, textAt } from "../json/value.ts";
import { decodeFieldSet, type FieldSet, reaches } from "./fieldset.ts";
import type { Path } from "./path.ts";

/** The manager name alone does not identify a writer: `kubectl` by apply and `kubectl` through `scale` are two. */
export interface Owner {
  manager: string;
  operation: string;
  subresource?: string;
  time?: string;
}

export interface ManagedFields {
  owner: Owner;
  fields: FieldSet;
  /** The version of the kind that `fields` are named in. */
  apiVersion?: string | undefined;
}

/** The server files fields under these names when it no longer knows who wrote them. */
const PLACEHOLDERS = new Set(["before-first-apply", "ancient-changes"]);

/** An object's `managedFields`, latest writer first, without placeholders, and with writes of status only on request. */
export function managedFieldsOf(object: Json, { status = false } = {}): ManagedFields[] {
  return listAt(object, "metadata", "managedFields")
    .flatMap((entry) => {
      const manager = textAt(entry, "manager");
      const subresource = textAt(entry, "subresource");
      const time = textAt(entry, "time");
      if (!manager || PLACEHOLDERS.has(manager) || (subresource === "status" && !status)) return [];
      const operation = textAt(entry, "operation") ?? "Update";
      const owner: Owner = { manager, operation, ...(subresource && { subresource }), ...(time && { time }) };
      return [{ owner, fields: decodeFieldSet(member(entry, "fieldsV1")), apiVersion: textAt(entry, "apiVersion") }];
    })
    .sort((a, b) => (b.owner.time ?? "").localeCompare(a.owner.time ?? ""));
}

/** The writers at or under any of the paths. The owner of an ancestor is never taken for one: that would be a guess. */
export function ownersOf(managed: readonly ManagedFields[], ...paths: Path[]): Owner[] {
  const owners = new Map<string, Owner>();
  for (const { owner, fields } of managed) {
    // One writer has an entry for each API version that it wrote in.
    const id = JSON.stringify([owner.manager, owner.operation, owner.subresource]);
    if (!owners.has(id) && paths.some((path) => reaches(fields, path))) owners.set(id, owner);
  }
  return [...owners.values()];
}
