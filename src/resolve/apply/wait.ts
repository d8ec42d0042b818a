import { setTimeout as sleep } from "node:timers/promises";
import { AbortScope, untilAborted } from "../../async/abort.ts";
import { ServerDiscovery } from "../../kube/discovery/server-discovery.ts";
import type { Observation, Observer } from "../../kube/read/observation.ts";
import type { Address } from "../../kube/resource.ts";
import type { Transport } from "../../kube/transport.ts";
import { locate } from "../../scan/declared.ts";
import { findShape } from "../../scan/kinds.ts";
import type { ScannedObject } from "../../scan/details.ts";
import { type Unready, unready } from "./readiness.ts";

const FIRST_POLL_MS = 100;
const MAX_POLL_MS = 2000;

/** Polls until `done` returns true or the time is up. A limit of zero means no limit. */
async function poll(done: (signal: AbortSignal) => Promise<boolean>, limitMs: number, signal: AbortSignal) {
  const scope = new AbortScope(signal);
  scope.abortAfter(limitMs, () => new Error("the time is up"));
  try {
    for (let ms = FIRST_POLL_MS; !(await untilAborted(done(scope.signal), scope.signal)); ms *= 2) {
      await sleep(Math.min(ms, MAX_POLL_MS), undefined, { signal: scope.signal });
    }
  } catch (error) {
    if (signal.aborted || !scope.signal.aborted) throw error;
  } finally {
    scope.end();
  }
}

/** Waits until the kind is served or the time is up. Returns a function that gives an object its address and schema. */
export async function untilServed(transport: Transport, object: ScannedObject, limitMs: number, signal: AbortSignal) {
  const { apiVersion, kind } = object.id;
  const discovery = new ServerDiscovery(transport);
  let { lookup } = object;
  const served = async (limited: AbortSignal) => {
    discovery.refresh();
    lookup = await discovery.findKind(apiVersion, kind, limited);
    return lookup.state === "served";
  };
  await poll(served, limitMs, signal);
  const { shape } = await findShape(discovery, apiVersion, kind, signal);
  return (each: ScannedObject): ScannedObject => ({
    ...each,
    ...locate(each.declaration, lookup, each.id.namespace ?? ""),
    shape,
  });
}

/** The objects that did not become ready in time, and why. */
export async function untilReady(observer: Observer, addresses: Address[], limitMs: number, signal: AbortSignal) {
  const notReady = new Map<Address, Unready>(addresses.map((address) => [address, { why: "it was not read in time" }]));
  const pending = () => [...notReady].flatMap(([address, { final }]) => (final ? [] : [address]));
  const note = (address: Address, observation: Observation) => {
    const reason = unreadyReason(observation);
    if (reason) notReady.set(address, reason);
    else notReady.delete(address);
  };
  const settled = async (limited: AbortSignal) => {
    await observer.observe(pending(), note, limited);
    return pending().length === 0;
  };
  await poll(settled, limitMs, signal);
  return notReady;
}

function unreadyReason(observation: Observation): Unready | undefined {
  if (observation.state === "present") return unready(observation.object);
  return observation.state === "gone" ? { why: "it was deleted", final: true } : { why: observation.message };
}
