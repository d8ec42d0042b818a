import type { BuiltIn } from "../api/generated-types.ts";
import { parseDuration } from "../api/duration.ts";
import { API_VERSION } from "../api/names.ts";
import type { KubeObject } from "../api/object.ts";
import type { PolicySpec } from "../api/policy.ts";
import { textAt } from "../json/value.ts";

const DEFAULT_INTERVAL_MS = 600_000;

export type WatchMode = "everything" | "sources" | "nothing";

export function intervalOf(policy: KubeObject): number {
  return parseDuration(textAt(policy, "spec", "interval") ?? "") || DEFAULT_INTERVAL_MS;
}

/** What is watched for changes. A policy with a schedule watches nothing, unless it sets `watch: true`. */
export function watchModeOf({ watch, schedule }: PolicySpec): WatchMode {
  if (watch ?? schedule === undefined) return "everything";
  return schedule === undefined ? "sources" : "nothing";
}

/** The `ownerReferences` of what is deleted with the policy. */
export function ownedBy({ kind, metadata: { name, uid = "" } }: KubeObject): BuiltIn<"V1OwnerReference">[] {
  return [{ apiVersion: API_VERSION, kind, name, uid, controller: true }];
}
