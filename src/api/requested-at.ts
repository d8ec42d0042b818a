import { textAt } from "../json/value.ts";
import { REQUESTED_AT } from "./names.ts";
import type { KubeObject } from "./object.ts";

export function requestOf(policy: KubeObject | undefined): string | undefined {
  return textAt(policy, "metadata", "annotations", REQUESTED_AT);
}

/** Whether the requested-at annotation asks for a check that the operator has not handled yet. */
export function isRequested(policy: KubeObject): boolean {
  return requestOf(policy) !== undefined && requestOf(policy) !== textAt(policy, "status", "lastHandledReconcileAt");
}
