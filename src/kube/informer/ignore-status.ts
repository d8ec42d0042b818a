import { lastFluxApply } from "../../api/flux-status.ts";
import { conditionOf, groupOf, type KubeObject } from "../../api/object.ts";
import { canonicalJson } from "../../json/text.ts";
import { equal, type Json, type JsonObject, listAt, objectAt, textAt } from "../../json/value.ts";
import type { Observation } from "../read/observation.ts";
import { applicationStatus, isApplication, withoutStatusFields } from "./argocd-status.ts";

/** The result of a read that succeeded. */
export type CachedState = Exclude<Observation, { state: "unobserved" }>;

/** True when the two differ at most by an update of the status that no check looks at. */
export function equalIgnoringStatus(a: CachedState, b: CachedState): boolean {
  if (a.state === "gone" || b.state === "gone") return a.state === b.state;
  return equal(withoutStatus(a.object), withoutStatus(b.object));
}

function withoutStatus(object: KubeObject): JsonObject {
  const managedFields = listAt(object.metadata, "managedFields").filter((entry) => !isAboutStatus(entry));
  // A kind without a status subresource counts a status update as a new generation.
  const metadata = { ...object.metadata, resourceVersion: undefined, generation: undefined, managedFields };
  if (isApplication(object)) {
    // The server sorts the entries by their times.
    const entries = managedFields.map((entry) => canonicalJson(withoutStatusFields(entry))).sort();
    return { ...object, metadata: { ...metadata, managedFields: entries }, status: applicationStatus(object) };
  }
  return { ...object, metadata, status: fluxStatus(object) ?? kedaStatus(object) };
}

/** Whether a ScaledObject is active decides whether a scale to zero was KEDA's. */
function kedaStatus(object: KubeObject): Json | undefined {
  return object.kind === "ScaledObject" ? textAt(conditionOf(object, "Active"), "status") : undefined;
}

/** Flux says in the status what is to be deployed and what has been. The rest of it changes at every reconcile. */
function fluxStatus(object: KubeObject): Json | undefined {
  const { apiVersion, status } = object;
  if (!groupOf(apiVersion).endsWith(".toolkit.fluxcd.io")) return undefined;
  const { artifact, lastAttemptedRevision, storageNamespace, inventory } = objectAt(status);
  const applied = lastFluxApply(object);
  const release = textAt(listAt(status, "history")[0], "name");
  const failures = listAt(status, "conditions")
    .filter((condition) => textAt(condition, "status") === "False")
    .map((condition) => textAt(condition, "reason") ?? null);
  return { artifact, applied, lastAttemptedRevision, storageNamespace, inventory, release, failures };
}

function isAboutStatus(entry: Json): boolean {
  if (textAt(entry, "subresource") === "status") return true;
  return Object.keys(objectAt(entry, "fieldsV1")).every((key) => key === "f:status");
}
