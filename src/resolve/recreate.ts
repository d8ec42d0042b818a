import type { KubeObject } from "../api/object.ts";
import { isSecret, withStringDataMerged } from "../drift/secret.ts";
import { entriesOf, type JsonObject, listAt, objectAt, textAt } from "../json/value.ts";
import { kindKey } from "../kube/census.ts";
import { failedWith } from "../kube/errors.ts";
import { createObject, FIELD_MANAGER, getObject, patchObject } from "../kube/objects.ts";
import type { Address } from "../kube/resource.ts";
import type { Transport } from "../kube/transport.ts";
import { addressOf, type ScannedObject } from "../scan/particulars.ts";
import type { Declaration } from "../sources/source.ts";
import { creationBody } from "./apply/body.ts";
import { isHook } from "./hook.ts";
import { creationRefusal, refusingPlaceholders } from "./placeholders.ts";

/**
 * With no entry at all, the server gives every field to `before-first-apply`, and the next apply conflicts with that.
 * So one entry stays, and owns a field that no object has.
 */
const NOTHING = { "f:metadata": { "f:annotations": { "f:kubedrift.dev/recreated": {} } } };
const RELEASE_ATTEMPTS = 5;

const REFUSALS: [applies: (declaration: Declaration) => boolean, reason: string][] = [
  [
    ({ object }) => ["batch/Job", "/Pod"].includes(kindKey(object)),
    "a Job or a Pod is never recreated: it would run again",
  ],
  [({ object }) => isHook(object), "a hook is never recreated: its deployer decides when it runs"],
  [lacksValues, "the source does not hold its values"],
];

/** Why a missing object must not be made again, if it must not. */
export function refusalToRecreate(object: ScannedObject): string | undefined {
  return REFUSALS.find(([applies]) => applies(object.declaration))?.[1] ?? creationRefusal(object);
}

/** A Secret with no key, or with an empty one, is a frame that something else fills. */
function lacksValues({ object }: Declaration): boolean {
  if (!isSecret(object)) return false;
  const values = entriesOf(withStringDataMerged(object).data);
  return values.length === 0 || values.some(([, value]) => !value);
}

/**
 * Creates the object as its deployer would have, and never overwrites one that has appeared meanwhile. It resolves
 * to false if kubedrift is left as the owner of its fields.
 */
export async function recreate(
  object: ScannedObject,
  stack: string | undefined,
  transport: Transport,
  signal: AbortSignal,
): Promise<boolean> {
  const address = addressOf(object);
  if (!address) throw new Error("an object of a kind that is not served cannot be missing");
  const created = await createObject(
    refusingPlaceholders(transport, object),
    address.resource,
    manifestOf(object, stack),
    signal,
  );
  return release(created, address, transport, signal).catch(() => {
    signal.throwIfAborted();
    return false;
  });
}

function manifestOf({ id, declaration }: ScannedObject, stack: string | undefined): JsonObject {
  const body = creationBody(id, declaration.object, undefined, stack);
  if (declaration.release === undefined) return body;
  const metadata = objectAt(body, "metadata");
  const labels = { ...objectAt(metadata, "labels"), "app.kubernetes.io/managed-by": "Helm" };
  const annotations = {
    ...objectAt(metadata, "annotations"),
    "meta.helm.sh/release-name": declaration.release,
    "meta.helm.sh/release-namespace": declaration.namespace,
  };
  return { ...body, metadata: { ...metadata, labels, annotations } };
}

/** Gives up the fields, so that the next apply can change them. A controller's first write often comes between. */
async function release(
  created: KubeObject,
  address: Address,
  transport: Transport,
  signal: AbortSignal,
): Promise<boolean> {
  let live: KubeObject | undefined = created;
  for (let attempt = 0; attempt < RELEASE_ATTEMPTS; attempt++) {
    if (!live || live.metadata.uid !== created.metadata.uid) return true;
    const { resourceVersion } = live.metadata;
    const others = listAt(live.metadata, "managedFields").filter(
      (entry) => textAt(entry, "manager") !== FIELD_MANAGER || textAt(entry, "operation") !== "Update",
    );
    const token = {
      manager: `${FIELD_MANAGER}-recreate`,
      operation: "Update",
      apiVersion: live.apiVersion,
      fieldsType: "FieldsV1",
      fieldsV1: NOTHING,
    };
    try {
      const body = { metadata: { resourceVersion, managedFields: [...others, token] } };
      await patchObject(transport, address, { type: "merge", body }, signal);
      return true;
    } catch (error) {
      if (!failedWith(error, "conflict")) throw error;
      live = await getObject(transport, address, signal);
    }
  }
  return false;
}
