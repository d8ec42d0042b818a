import type { BuiltIn } from "../api/generated-types.ts";
import { parseDuration } from "../api/duration.ts";
import { API_VERSION } from "../api/names.ts";
import type { KubeObject } from "../api/object.ts";
import type { PolicySpec } from "../api/policy.ts";
import { textAt } from "../json/value.ts";

const DEFAULT_INTERVAL_MS = 600_000;

export function intervalOf(policy: KubeObject): number {
  return parseDuration(textAt(policy, "spec", "interval") ?? "") || DEFAULT_INTERVAL_MS;
}

export function isWatching({ watch, schedule }: PolicySpec): boolean {
  return watch ?? schedule === undefined;
}

/** No change in the cluster causes a check of such a policy, not even one of a source. */
export function keepsToSchedule(spec: PolicySpec): boolean {
  return spec.schedule !== undefined && !isWatching(spec);
}

/** The `ownerReferences` of what is deleted with the policy. */
export function ownedBy({ kind, metadata: { name, uid = "" } }: KubeObject): BuiltIn<"V1OwnerReference">[] {
  return [{ apiVersion: API_VERSION, kind, name, uid, controller: true }];
}
