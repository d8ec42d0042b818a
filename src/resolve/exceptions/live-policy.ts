import jsonPatch from "fast-json-patch";
import type { KubeObject } from "../../api/object.ts";
import { canonicalJson, parseJson } from "../../json/text.ts";
import { dig, type Json, type JsonObject, listAt, textAt } from "../../json/value.ts";
import { failedWith } from "../../kube/errors.ts";
import { getObject, patchObject } from "../../kube/objects.ts";
import type { Address } from "../../kube/resource.ts";
import type { Transport } from "../../kube/transport.ts";
import { type ListEdit, type ListName, edited, editOf, listIn, type PolicyStore } from "./list-changes.ts";

/** Not `kubedrift`, so that giving up this manager's fields gives up nothing else. */
const MANAGER = "kubedrift-exceptions";
const ATTEMPTS = 10;

export interface LivePolicy {
  transport: Transport;
  address: Address;
  /** As it was read before the comparison. */
  object: KubeObject;
  warn: (message: string) => void;
}

export function livePolicy(policy: LivePolicy): PolicyStore {
  return {
    check: () => {},
    async write(changes, signal) {
      let conflicting: ListEdit["conflicting"] = [];
      const amend = (object: KubeObject) => {
        const edit = editOf(changes, listIn(object, changes.list));
        conflicting = edit.conflicting;
        return listPatch(object, changes.list, edit);
      };
      const written = await patchLatest(policy, policy.object, amend, signal);
      await patchLatest(policy, written, ownershipRemoval, signal).catch((error: Error) => {
        signal.throwIfAborted();
        policy.warn(`the policy is written, but its next server-side apply may conflict: ${error.message}`);
      });
      return conflicting;
    },
  };
}

/** The server does not say which `test` failed, so a refusal is a race exactly when a new read gives another patch. */
async function patchLatest(
  { transport, address, object: original }: LivePolicy,
  first: KubeObject,
  patchFor: (object: KubeObject) => JsonObject[],
  signal: AbortSignal,
): Promise<KubeObject> {
  const sameObject = { op: "test", path: "/metadata/uid", value: original.metadata.uid };
  let object = first;
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const operations = patchFor(object);
    if (operations.length === 0) return object;
    try {
      const body = [sameObject, ...operations];
      return await patchObject(transport, address, { type: "json", body, fieldManager: MANAGER }, signal);
    } catch (error) {
      if (!failedWith(error, "invalid", "conflict")) throw error;
      const latest = await getObject(transport, address, signal);
      if (!latest || latest.metadata.uid !== original.metadata.uid) {
        throw new Error("the policy was deleted or replaced meanwhile; run the command again", { cause: error });
      }
      if (error.failure === "invalid" && canonicalJson(patchFor(latest)) === canonicalJson(operations)) throw error;
      object = latest;
    }
  }
  throw new Error(`the policy was edited during each of ${ATTEMPTS} attempts; run the command again`);
}

/** The generation guards the whole spec, and unlike the resourceVersion it does not change when the status is written. */
function listPatch(object: KubeObject, list: ListName, edit: ListEdit): JsonObject[] {
  const before = listAt(object, "spec", list);
  // Entries are compared as text: each stays whole, and the library cannot copy a 64-bit integer.
  const texts = (entries: Json[]) => entries.map(canonicalJson);
  const changes = jsonPatch.compare(texts(before), texts(edited(before, edit))).map((change) => ({
    op: change.op,
    path: `/spec/${list}${change.path}`,
    ...("value" in change && { value: parseJson(String(change.value)) }),
  }));
  if (changes.length === 0) return [];
  const creation: JsonObject[] = dig(object, "spec", list) ? [] : [{ op: "add", path: `/spec/${list}`, value: [] }];
  // A ClusterDriftPolicy need not have a spec.
  if (!object.spec) creation.unshift({ op: "add", path: "/spec", value: {} });
  return [{ op: "test", path: "/metadata/generation", value: object.metadata.generation }, ...creation, ...changes];
}

/** A patch makes its sender the owner of the list, and the next server-side apply would conflict with that. */
function ownershipRemoval(object: KubeObject): JsonObject[] {
  const index = listAt(object, "metadata", "managedFields").findIndex((it) => textAt(it, "manager") === MANAGER);
  const path = `/metadata/managedFields/${index}`;
  if (index < 0) return [];
  return [
    { op: "test", path: "/metadata/generation", value: object.metadata.generation },
    { op: "test", path: `${path}/manager`, value: MANAGER },
    { op: "remove", path },
  ];
}
