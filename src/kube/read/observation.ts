import type { KubeObject } from "../../api/object.ts";
import type { UnobservedReason } from "../../api/report.ts";
import type { Address } from "../resource.ts";

export interface Unobserved {
  state: "unobserved";
  reason: UnobservedReason;
  message: string;
}

/** Only a NotFound for the object itself, or a complete list without it, is `gone`. */
export type Observation = { state: "present"; object: KubeObject } | { state: "gone" } | Unobserved;

/** Reads live objects: from the server for the command, and from the informers for the operator. */
export interface Observer {
  /**
   * Calls `seen` exactly once for each address, in any order, as the answers arrive, so that the caller need not keep
   * them all. A failed read is an `unobserved` answer; the promise rejects only on abort or when `seen` throws.
   * Nobody may change an observed object.
   */
  observe<A extends Address>(
    addresses: readonly A[],
    seen: (address: A, observation: Observation) => void,
    signal: AbortSignal,
  ): Promise<void>;
  /** Announces some addresses of the next `observe`, which may then use reads that start from now on. */
  expect?(addresses: readonly Address[], signal: AbortSignal): void;
  /** Announces single reads of objects that are most of what `labelSelector` matches in the cluster, so one list may serve them. */
  expectSelected?(labelSelector: string, addresses: readonly Address[], signal: AbortSignal): void;
}

export async function observeOne(observer: Observer, address: Address, signal: AbortSignal): Promise<Observation> {
  let answer: Observation = NO_ANSWER;
  await observer.observe([address], (_, observation) => (answer = observation), signal);
  return answer;
}

export const NO_ANSWER: Unobserved = { state: "unobserved", reason: "read-failed", message: "the read gave no answer" };
