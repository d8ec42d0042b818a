// What is kept of a listed object that is not needed whole.
import { ARGOCD_TRACKING_ID, HELM_RELEASE_NAME, HELM_RELEASE_NAMESPACE, LAST_APPLIED } from "../../api/names.ts";
import type { KubeObject } from "../../api/object.ts";
import { dig, isObject, type Json, type JsonObject, listAt, objectAt, textAt } from "../../json/value.ts";

/** A larger object is never kept in case somebody asks for it later. In characters of JSON. */
export const MAX_PREFETCHED_SIZE = 32 * 1024;

/** Those of Helm and Argo CD, whose hooks do not name their deployer. */
export const HOOK_ANNOTATIONS = ["helm.sh/hook", "argocd.argoproj.io/hook"];

const KEPT_ANNOTATIONS = [
  "kubernetes.io/service-account.name",
  HELM_RELEASE_NAME,
  HELM_RELEASE_NAMESPACE,
  ARGOCD_TRACKING_ID,
  ...HOOK_ANNOTATIONS,
];
const LAST_APPLIED_FIELD = ["f:metadata", "f:annotations", `f:${LAST_APPLIED}`] as const;
const STUB = Symbol("stub");

/** Only the object's name, and what `versionOf` reads. */
export function stubOf({ apiVersion, kind, metadata }: KubeObject): KubeObject {
  const { namespace, name, uid, resourceVersion } = metadata;
  const managedFields = listAt(metadata, "managedFields").map((entry) => ({ time: textAt(entry, "time") }));
  return asStub({ apiVersion, kind, metadata: { namespace, name, uid, resourceVersion, managedFields } });
}

/** Marks an object that lacks some of its content, and so must not be given to a reader that needs it. */
export function asStub(object: KubeObject): KubeObject {
  return Object.assign(object, { [STUB]: true });
}

export function isStub(object: KubeObject): boolean {
  return STUB in object;
}

/**
 * Drops the bulk of the metadata, which no reader of a list uses: annotations (up to 256 KiB), but for those that
 * name a deployer, a hook or a token's account and optionally the last-applied one, and all but the top of `managedFields`.
 */
export function trimMetadata(object: KubeObject, keepLastApplied: boolean): KubeObject {
  const { annotations, managedFields, ...rest } = object.metadata;
  const keys = keepLastApplied ? [...KEPT_ANNOTATIONS, LAST_APPLIED] : KEPT_ANNOTATIONS;
  const kept = Object.entries(objectAt(annotations)).filter(([key]) => keys.includes(key));
  const metadata = {
    ...rest,
    ...(kept.length > 0 && { annotations: Object.fromEntries(kept) }),
    ...(managedFields !== undefined && { managedFields: listAt(managedFields).map(withTopLevelFields) }),
  };
  return { ...object, metadata } as KubeObject;
}

/** Still says who wrote the last-applied annotation. */
function withTopLevelFields(entry: Json): Json {
  if (!isObject(entry)) return entry;
  const fieldsV1: JsonObject = Object.fromEntries(Object.keys(objectAt(entry.fieldsV1)).map((key) => [key, {}]));
  const [metadata, annotations, annotation] = LAST_APPLIED_FIELD;
  if (dig(entry.fieldsV1, ...LAST_APPLIED_FIELD)) fieldsV1[metadata] = { [annotations]: { [annotation]: {} } };
  return { ...entry, fieldsV1 };
}
