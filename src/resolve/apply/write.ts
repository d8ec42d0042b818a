import type { KubeObject } from "../../api/object.ts";
import { failedWith } from "../../kube/errors.ts";
import { patchObject } from "../../kube/objects.ts";
import { type Observer, observeOne } from "../../kube/observation.ts";
import type { Address } from "../../kube/resource.ts";
import type { Transport } from "../../kube/transport.ts";
import { inspectLive } from "../../scan/judge.ts";
import type { ScannedObject } from "../../scan/particulars.ts";
import { failureText } from "../failure.ts";
import { refusingPlaceholders } from "../placeholders.ts";
import { concluded, type Entry, isWrite } from "../proposal.ts";
import type { Situation } from "../situation.ts";
import { conflictEntry, conflictsIn } from "./conflict.ts";
import { decide, type Terms } from "./decide.ts";
import { managerOf } from "./stack.ts";

const ATTEMPTS = 8;

export interface Applier extends Terms, Pick<Situation, "mask"> {
  transport: Transport;
  observer: Observer;
}

/** Decides anew from a fresh read, and again whenever the object changes between that read and the write. */
export async function applyObject(applier: Applier, object: ScannedObject, address: Address, signal: AbortSignal) {
  for (let attempt = 1; ; attempt++) {
    const observation = await observeOne(applier.observer, address, signal);
    const { entries, body, root } = decide(applier, object, observation);
    if (!body) return entries;
    const step = { object: object.id, entries };
    const fieldManager = managerOf(applier.request.policy.ownership?.stack);
    const live = observation.state === "present" ? observation.object : null;
    // What appeared since the read was in no plan, so it is never forced.
    const force = applier.force && live !== null;
    try {
      const stored = await patchObject(
        refusingPlaceholders(applier.transport, object, live ?? undefined),
        address,
        { type: "apply", body, force, fieldManager },
        signal,
      );
      return concluded({ ...step, entries: verified(applier, object, stored, entries) }).entries;
    } catch (error) {
      signal.throwIfAborted();
      const conflicts = conflictsIn(error, root);
      const raced = failedWith(error, "conflict") && (conflicts.length === 0 || !live);
      if (raced && attempt < ATTEMPTS) continue;
      if (conflicts.length === 0) return concluded(step, failureText(error, object.declaration, applier, live)).entries;
      return [...entries.filter(({ action }) => !isWrite(action)), conflictEntry(conflicts)];
    }
  }
}

/** A write that the server took can still leave a field as it was, as when a webhook rewrites it. */
function verified({ request }: Terms, object: ScannedObject, stored: KubeObject, entries: Entry[]): Entry[] {
  const fields = inspectLive(request, object, stored)?.fields ?? [];
  const remaining = new Set(fields.map(({ finding }) => `${finding.category} ${finding.path}`));
  return entries.map((entry) =>
    isWrite(entry.action) && entry.finding && remaining.has(`${entry.finding.category} ${entry.finding.path}`)
      ? { ...entry, action: "failed", message: "the server took the apply, but this field still differs" }
      : entry,
  );
}
