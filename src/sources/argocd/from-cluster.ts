// Declarations from the cluster alone: the Application says which objects, and each object what was applied to it.
import { ARGOCD_TRACKING_ID, LAST_APPLIED } from "../../api/names.ts";
import { describeObject, groupOf, type KubeObject, objectKey } from "../../api/object.ts";
import { inferDeclared } from "../../drift/inferred.ts";
import { reaches } from "../../fieldpath/fieldset.ts";
import { type ManagedFields, managedFieldsOf } from "../../fieldpath/owners.ts";
import { fieldPath } from "../../fieldpath/path.ts";
import { textAt } from "../../json/value.ts";
import { kindKey } from "../../kube/read/list-kinds.ts";
import type { Unobserved } from "../../kube/read/observation.ts";
import { appliedTo } from "../last-applied.ts";
import type { Declaration, Redeclared } from "../source.ts";
import {
  deployedRevisions,
  type InventoryEntry,
  inventoryOf,
  isAhead,
  isSyncing,
  lastSynced,
  lastSyncWasWhole,
} from "./application.ts";
import { isUncompared } from "./hooks.ts";

const MANAGERS = ["argocd-controller", "argocd-application-controller"];
const ANNOTATION = fieldPath("metadata", "annotations", LAST_APPLIED);

const unread = (message: string): Unobserved => ({ state: "unobserved", reason: "read-failed", message });
/** Only Argo CD's API could tell, so a retry would not help. */
const unknown = (message: string): Unobserved => ({ state: "unobserved", reason: "no-credentials", message });
const filtered = (message: string): Unobserved => ({ state: "unobserved", reason: "filtered", message });

const NOT_YET_SYNCED = filtered("it is new in the source and not yet synced, which is no drift");
const NOT_MANAGED = filtered("Argo CD lists it, but does not sync it");

export function declaredInCluster(application: KubeObject, origin: string): Declaration[] {
  const whyGone = absenceRule(application);
  return inventoryOf(application)
    .filter(({ hook }) => !hook)
    .map((entry) => {
      const { apiVersion, kind, namespace, name } = entry.id;
      return {
        object: { apiVersion, kind, metadata: { name, ...(namespace && { namespace }) } },
        place: { origin: `${origin}, ${describeObject(entry.id)}` },
        inferred: { why: "Argo CD keeps no copy of its manifest in the cluster" },
        decryption: "none",
        redeclare: entry.status === undefined ? redeclareIfManaged : redeclare,
        ...whyGone(entry),
      };
    });
}

/** An object is `missing` only if it is known to have been deployed: the inventory also lists what is new in Git. */
function absenceRule(
  application: KubeObject,
): (entry: InventoryEntry) => Pick<Declaration, "optional" | "whenGone" | "deploying"> {
  const synced = new Set(lastSynced(application).map(objectKey));
  const [syncing, ahead, whole] = [isSyncing(application), isAhead(application), lastSyncWasWhole(application)];
  const deployed = deployedRevisions(application) !== undefined;
  return ({ id, status, requiresPruning }) => {
    if (requiresPruning || status === undefined) return { optional: true };
    if (syncing) return { whenGone: unread("it is not there, and a sync is in progress") };
    if (kindKey(id) === "batch/Job")
      return { whenGone: unknown("it is not there: it was deleted, or its TTL ran out") };
    if (status === "Synced" || synced.has(objectKey(id))) return {};
    if (!deployed)
      return { whenGone: unread("it is not there, and no sync of its Application has completed"), deploying: true };
    if (!ahead) return {};
    if (whole) return { whenGone: NOT_YET_SYNCED };
    return { whenGone: unknown("it is not there: it was deleted, or is new in the source and not yet synced") };
  };
}

function redeclareIfManaged(live: KubeObject): Redeclared {
  return isUncompared(live) || isCopy(live) ? NOT_MANAGED : redeclare(live);
}

/** A controller that copies its owner's annotations gives an object the tracking id of another. */
function isCopy({ apiVersion, kind, metadata }: KubeObject): boolean {
  const id = textAt(metadata, "annotations", ARGOCD_TRACKING_ID);
  return id !== undefined && !(id.includes(`:${groupOf(apiVersion)}/${kind}:`) && id.endsWith(`/${metadata.name}`));
}

/** The cache gives the same object while it is unchanged, and a comparison is reused only for the same declaration. */
const answers = new WeakMap<KubeObject, Redeclared>();

function redeclare(live: KubeObject): Redeclared {
  const answer = answers.get(live) ?? declarationIn(live);
  answers.set(live, answer);
  return answer;
}

function declarationIn(live: KubeObject): Redeclared {
  const writers = managedFieldsOf(live);
  const own = writers.filter(({ owner }) => MANAGERS.includes(owner.manager));
  const others = writers.filter((writer) => !own.includes(writer));
  if (own.length === 0) {
    const by = [...new Set(others.map(({ owner }) => owner.manager))].join(", ");
    return unknown(`Argo CD owns none of its fields${by && ` (written by ${by})`}, so what it declares is unknown`);
  }
  const why = whyNotAnnotation(own, others);
  const applied = why === undefined ? appliedTo(live) : undefined;
  if (applied) return applied;
  const inferred = { why: why ?? "Argo CD left no last-applied annotation on it", appliedAt: own[0]?.owner.time };
  return { state: "declared", object: inferDeclared(live, own, others), inferred };
}

/** The annotation is believed only if it is from Argo CD's latest write. Times are in whole seconds, and can be unset. */
function whyNotAnnotation(own: ManagedFields[], others: ManagedFields[]): string | undefined {
  const written = own.find(({ owner, fields }) => owner.operation === "Update" && reaches(fields, ANNOTATION));
  const appliedSince = ({ owner: { operation, time } }: ManagedFields) =>
    operation === "Apply" && (!time || time >= (written?.owner.time ?? ""));
  if (own.some(appliedSince)) return "Argo CD applies it server-side";
  // For a server-side apply by kubectl, the server rewrites the annotation and leaves its owner as it was.
  const rewriter = others.find((other) =>
    written ? other.owner.manager === "kubectl" && appliedSince(other) : reaches(other.fields, ANNOTATION),
  );
  if (rewriter) return `${rewriter.owner.manager} wrote its last-applied annotation, not Argo CD`;
  return written ? undefined : "Argo CD left no last-applied annotation on it";
}
