// An absent Job with a TTL has either finished or never run. A comparison need not know which; `apply` has to choose.
import type { ScannedObject } from "../../scan/details.ts";
import { deployerOfSource } from "../deployer/identify.ts";
import type { ScanSelection } from "../selection.ts";

/**
 * Marks such Jobs as missing, so that they are created, where the user named them, where kubedrift is the deployer, and
 * on a first deploy. Any other apply repairs a deployment, and must not run them a second time.
 */
export function withJobsToRun(selection: ScanSelection, named: boolean): ScanSelection {
  const { objects, declared = objects, request, paths } = selection;
  if (paths.length > 0) return selection;
  if (!named && !request.policy.ownership && !declared.every(showsNoDeploy)) return selection;
  return { ...selection, objects: objects.map((each) => (each.expires && isGone(each) ? asMissing(each) : each)) };
}

function isGone({ findings, whenGone }: ScannedObject): boolean {
  return whenGone !== undefined && findings.some(({ message }) => message === whenGone.message);
}

/** A cluster-scoped object, such as the Namespace, may be there before the first deploy. */
function showsNoDeploy(object: ScannedObject): boolean {
  const { id, declaration, findings } = object;
  if (deployerOfSource(declaration)) return false;
  if (!id.namespace || isGone(object) || declaration.unobserved?.reason === "filtered") return true;
  return findings.some(({ category, reason }) => category === "missing" || reason === "unsupported-kind");
}

function asMissing(object: ScannedObject): ScannedObject {
  const declaration = { ...object.declaration, optional: false };
  return { ...object, declaration, whenGone: undefined, findings: [{ category: "missing", ...object.id }] };
}
