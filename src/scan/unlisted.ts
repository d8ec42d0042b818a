import { EVERY } from "../api/names.ts";
import type { ObjectId } from "../api/object.ts";
import type { Finding } from "../api/report.ts";
import type { Target } from "../api/target.ts";
import { isTarget } from "../drift/target.ts";
import { kindKey, type Unlisted } from "../kube/read/list-kinds.ts";

/** Whether one of the targets fits every object of a kind, whatever its name and labels. */
export function excludesKind(targets: readonly Target[] | undefined, kind: Omit<ObjectId, "name">): boolean {
  const id = { ...kind, name: EVERY };
  const blank = { apiVersion: id.apiVersion, kind: id.kind, metadata: { name: EVERY } };
  return targets?.some((target) => !target.selector && isTarget(target, id, blank)) ?? false;
}

/** One finding for each kind, however many lists of it failed. */
export function unlistedFindings(unlisted: readonly Unlisted[]): Finding[] {
  const findings = new Map<string, Finding>();
  for (const { id, cause } of unlisted) {
    const first = findings.get(kindKey(id));
    if (!first)
      findings.set(kindKey(id), { category: "unobserved", ...id, reason: cause.reason, message: cause.message });
    else if (first.namespace !== id.namespace) delete first.namespace;
  }
  return [...findings.values()];
}
