// Reads the autoscalers that may explain a difference in replicas. Nothing is read while replicas are as declared.
import { isDrift } from "../api/category.ts";
import type { KubeObject } from "../api/object.ts";
import type { Finding } from "../api/report.ts";
import { runInSlices, TimeSlice } from "../async/time-slice.ts";
import type { ObjectFindings } from "../drift/findings.ts";
import { type Autoscaler, type AutoscalerKind, autoscalersOf } from "../drift/known-writers/autoscaler.ts";
import { AUTOSCALING_ROWS } from "../drift/known-writers/autoscaling-rows.ts";
import { isWrittenBy } from "../drift/known-writers/managers.ts";
import { listAt } from "../json/value.ts";
import { listAcrossNamespaces } from "../kube/read/list-kinds.ts";
import type { Observation } from "../kube/read/observation.ts";
import type { ClusterView } from "../kube/read/view.ts";
import type { StructShape } from "../schema/shape.ts";
import { compareObject } from "./compare-object.ts";
import type { DeclaredObject } from "./declared-object.ts";
import type { ScanRequest } from "./request.ts";

const API_VERSIONS: Record<AutoscalerKind, string> = {
  HorizontalPodAutoscaler: "autoscaling/v2",
  ScaledObject: "keda.sh/v1alpha1",
};
const KINDS: AutoscalerKind[] = ["HorizontalPodAutoscaler", "ScaledObject"];

/** An object whose replicas these kinds of autoscaler may have set. */
export interface Scaled {
  object: DeclaredObject;
  seen: Observation;
  shape?: StructShape;
  kinds: AutoscalerKind[];
}

/** The kinds of autoscaler that may have set the drifted replicas among an object's findings. */
export function suspectedAutoscalers(findings: readonly Finding[], seen: Observation): AutoscalerKind[] {
  const replicas = findings.find((finding) => finding.path === ".spec.replicas" && isDrift(finding));
  if (!replicas || seen.state !== "present" || listAt(seen.object.metadata, "managedFields").length === 0) return [];
  const managers = (replicas.owners ?? []).map(({ manager }) => manager);
  // A HorizontalPodAutoscaler does not scale to zero, unless an alpha feature is turned on.
  const kinds = replicas.live === 0 ? KINDS.filter((kind) => kind !== "HorizontalPodAutoscaler") : KINDS;
  return kinds.filter((kind) => isWrittenBy(AUTOSCALING_ROWS[kind], managers));
}

/** Reads the autoscalers, and compares again each object that one targets. */
export async function compareScaled(
  request: ScanRequest,
  scaled: readonly Scaled[],
  cluster: ClusterView,
  signal: AbortSignal,
) {
  const reads = await Promise.all(
    KINDS.map(async (kind) => {
      const namespaces = new Set(
        scaled.flatMap((each) => (each.kinds.includes(kind) ? (each.object.id.namespace ?? []) : [])),
      );
      const { objects, failures } = await readKind(kind, [...namespaces].sort(), cluster, signal);
      const effect = "could not be read, so the replicas that they may have set stay drift";
      return { objects, warnings: failures.slice(0, 1).map((failure) => `${kind} objects ${effect}: ${failure}`) };
    }),
  );
  const candidates = reads.flatMap(({ objects }) => objects);
  const results = new Map<DeclaredObject, ObjectFindings>();
  const autoscalers = new Map<DeclaredObject, Autoscaler[]>();
  const slice = new TimeSlice();
  for (const { object, seen, shape } of scaled) {
    if (slice.isOver) await slice.yield(signal);
    const own = autoscalersOf(object.id, candidates);
    if (own.length === 0) continue;
    autoscalers.set(object, own);
    const steps = compareObject(request, { ...object, autoscalers: own }, seen, shape);
    results.set(object, await runInSlices(steps, signal));
  }
  return { results, autoscalers, warnings: reads.flatMap(({ warnings }) => warnings) };
}

/** In the operator, the list and the reads subscribe the policy, so that a change of an autoscaler causes a check. */
async function readKind(
  kind: AutoscalerKind,
  namespaces: string[],
  { discovery, lister, observer }: ClusterView,
  signal: AbortSignal,
): Promise<{ objects: KubeObject[]; failures: string[] }> {
  if (namespaces.length === 0) return { objects: [], failures: [] };
  const lookup = await discovery.findKind(API_VERSIONS[kind], kind, signal);
  if (lookup.state !== "served")
    return { objects: [], failures: lookup.reason === "unsupported-kind" ? [] : [lookup.message] };
  const { resource } = lookup;
  const listed = await listAcrossNamespaces(lister, { resource }, namespaces, signal);
  const objects: KubeObject[] = [];
  const failures = listed.unlisted.map(({ cause }) => cause.message);
  await observer.observe(
    listed.objects.map(({ metadata: { namespace, name } }) => ({ resource, namespace, name })),
    (_, seen) => {
      if (seen.state === "present") objects.push(seen.object);
      else if (seen.state === "unobserved") failures.push(seen.message);
    },
    signal,
  );
  return { objects, failures: failures.sort() };
}
