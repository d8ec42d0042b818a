import type { KubeObject } from "../api/object.ts";
import { type ReportStatus, reportStatusSchema } from "../api/report.ts";
import { validate } from "../api/validate.ts";
import { listAt, textAt } from "../json/value.ts";
import { failedWith } from "../kube/errors.ts";
import { POLICIES, REPORTS } from "../kube/own-kinds.ts";
import { Heartbeats } from "./heartbeat.ts";
import { type Access, type ObjectQuery, noSuchPolicy, readOwn } from "./own-kinds.ts";
import type { StoredReport } from "./staleness.ts";

/** Each report with its policy, and each policy that has no report yet, by namespace and name. Throws if there is none. */
export async function storedReports(access: Access, query: ObjectQuery): Promise<StoredReport[]> {
  // In this order a check that ends in between cannot leave the report behind the policy's status.
  const policies = await readOwn(access, POLICIES, query).then(byKey, (error: unknown) => {
    if (failedWith(error, "forbidden")) return undefined;
    throw error;
  });
  const reports = byKey(await readOwn(access, REPORTS, query));
  const named = [...new Map([...(policies ?? []), ...reports])].sort(([a], [b]) => (a < b ? -1 : 1));
  if (named.length === 0) throw policies ? noSuchPolicy(query) : new Error("found no such DriftReport");
  const heartbeats = new Heartbeats(access);
  const stored = named.map(async ([key, { metadata }]): Promise<StoredReport> => {
    const report = reports.get(key);
    const status = report && statusOf(report);
    return {
      namespace: metadata.namespace ?? "",
      name: metadata.name,
      policy: policies ? (policies.get(key) ?? "gone") : "unreadable",
      ownerUid: report && ownerUidOf(report),
      status,
      heartbeat: await heartbeats.read(status?.heartbeat),
    };
  });
  return Promise.all(stored);
}

export function ownerUidOf({ metadata }: KubeObject): string | undefined {
  const owner = listAt(metadata, "ownerReferences").find((ref) => textAt(ref, "kind") === POLICIES.kind);
  return textAt(owner, "uid");
}

/** Throws a `ValidationError` for a report that is corrupt. */
export function statusOf({ metadata, status }: KubeObject): ReportStatus | undefined {
  return validate(reportStatusSchema.optional(), status, `DriftReport ${metadata.namespace}/${metadata.name}: status`);
}

function byKey(objects: KubeObject[]): Map<string, KubeObject> {
  return new Map(objects.map((object) => [`${object.metadata.namespace}/${object.metadata.name}`, object]));
}
