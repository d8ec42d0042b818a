import type { KubeObject } from "../../api/object.ts";
import type { Finding } from "../../api/report.ts";
import { type ManagedFields, managedFieldsOf } from "../../fieldpath/owners.ts";
import { textAt } from "../../json/value.ts";

/** The server reads its clock twice, and keeps whole seconds. */
const SAME_REQUEST_MS = 1000;

/**
 * Who made an object. The server records only each manager's latest write, so the creator is the one whose write is as
 * old as the object. Where there is no such one, all writers are given, and the message says so.
 */
export function creatorOf(object: KubeObject): Pick<Finding, "owners" | "message"> {
  const created = Date.parse(textAt(object.metadata, "creationTimestamp") ?? "");
  const writers = managedFieldsOf(object)
    .filter(({ owner }) => !owner.subresource)
    .sort((a, b) => (a.owner.time ?? "").localeCompare(b.owner.time ?? ""));
  const first = writers.filter(({ owner }) => Math.abs(Date.parse(owner.time ?? "") - created) <= SAME_REQUEST_MS);
  const substantial = first.filter(wroteContent);
  const creators = substantial.length > 0 ? substantial : first;
  const owners = (creators.length > 0 ? creators : writers).map(({ owner }) => owner);
  return creators.length === 1 ? { owners } : { owners, message: "the server does not record who created it" };
}

/** A manager that wrote only metadata in the object's first second is not its creator. */
export function wroteContent({ fields }: ManagedFields): boolean {
  return [...fields.children.values()].some(({ element }) => element.type === "field" && element.name !== "metadata");
}
