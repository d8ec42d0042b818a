import { setTimeout as sleep } from "node:timers/promises";
import { REQUESTED_AT } from "../api/names.ts";
import type { KubeObject } from "../api/object.ts";
import { requestOf } from "../api/requested-at.ts";
import { textAt } from "../json/value.ts";
import { getObject, patchObject } from "../kube/objects.ts";
import { POLICIES } from "../kube/own-kinds.ts";
import { type Access, type ObjectQuery, readOwn } from "./own-kinds.ts";
import { checkFailure, isSuspended } from "./staleness.ts";

const LONGEST_PAUSE_MS = 1000;

/** Asks for a check of each policy that is not suspended, and waits until all are done. A timeout of 0 is none. */
export async function refresh(access: Access, query: ObjectQuery, timeoutMs: number): Promise<void> {
  const policies = (await readOwn(access, POLICIES, query)).filter((policy) => !isSuspended(policy));
  const deadline = timeoutMs > 0 ? Date.now() + timeoutMs : Infinity;
  await Promise.all(policies.map((policy) => requestCheck(access, policy, deadline)));
}

async function requestCheck({ transport, signal }: Access, before: KubeObject, deadline: number): Promise<void> {
  const address = { resource: POLICIES, namespace: before.metadata.namespace, name: before.metadata.name };
  const title = `DriftPolicy ${address.namespace}/${address.name}`;
  const request = new Date().toISOString();
  const body = { metadata: { annotations: { [REQUESTED_AT]: request } } };
  await patchObject(transport, address, { type: "merge", body }, signal);
  for (let pause = 50; ; pause = Math.min(pause * 1.5, LONGEST_PAUSE_MS)) {
    await sleep(Math.max(0, Math.min(pause, deadline - Date.now())), undefined, { signal });
    const policy = await getObject(transport, address, signal);
    if (!policy) throw new Error(`${title} was deleted before its check was done`);
    // Someone else's request may have replaced this one. It came later, so its answer will do.
    const answers = [request, requestOf(policy)].filter((value) => value && value !== requestOf(before));
    if (answers.includes(textAt(policy, "status", "lastHandledReconcileAt")) || isSuspended(policy)) return;
    if (Date.now() >= deadline) {
      const cause = checkFailure(policy) ?? "is the operator running, and watching this namespace?";
      throw new Error(`timed out waiting for a check of ${title} (see --timeout): ${cause}`);
    }
  }
}
