// Reads the autoscalers that may explain a difference in replicas. Nothing is read while replicas are as declared.
import { isDrift } from "../api/category.ts";
import type { KubeObject, ObjectId } from "../api/object.ts";
import type { Finding } from "../api/report.ts";
import { type Autoscaler, type AutoscalerKind, autoscalersOf } from "../drift/known-writers/autoscaler.ts";
import { AUTOSCALING_ROWS } from "../drift/known-writers/autoscaling-rows.ts";
import { isWrittenBy } from "../drift/known-writers/managers.ts";
import { listAcrossNamespaces } from "../kube/read/list-kinds.ts";
import type { ClusterView } from "../kube/read/view.ts";

const API_VERSIONS: Record<AutoscalerKind, string> = {
  HorizontalPodAutoscaler: "autoscaling/v2",
  ScaledObject: "keda.sh/v1alpha1",
};
const KINDS: AutoscalerKind[] = ["HorizontalPodAutoscaler", "ScaledObject"];

/** An object whose replicas this kind of autoscaler may have set. */
export interface Scaled {
  id: ObjectId;
  kind: AutoscalerKind;
}

export interface Autoscalers {
  of: (id: ObjectId) => Autoscaler[];
  warnings: string[];
}

/** The kind of autoscaler whose manager wrote the drifted replicas among these findings, if any did. */
export function suspectedAutoscaler(findings: readonly Finding[]): AutoscalerKind | undefined {
  const replicas = findings.find((finding) => finding.path === ".spec.replicas" && isDrift(finding));
  if (!replicas?.namespace) return undefined;
  const managers = (replicas.owners ?? []).map(({ manager }) => manager);
  if (managers.length === 0 && replicas.live !== 0) return undefined;
  return KINDS.find((kind) => isWrittenBy(AUTOSCALING_ROWS[kind], managers));
}

export async function readAutoscalers(
  scaled: readonly Scaled[],
  cluster: ClusterView,
  signal: AbortSignal,
): Promise<Autoscalers> {
  const reads = await Promise.all(
    KINDS.map(async (kind) => {
      const namespaces = new Set(scaled.flatMap((each) => (each.kind === kind ? (each.id.namespace ?? []) : [])));
      const { objects, failures } = await readKind(kind, [...namespaces].sort(), cluster, signal);
      const effect = "could not be read, so the replicas that they may have set stay drift";
      return { objects, warnings: failures.slice(0, 1).map((failure) => `${kind} objects ${effect}: ${failure}`) };
    }),
  );
  const candidates = reads.flatMap(({ objects }) => objects);
  return {
    of: (id) => autoscalersOf(id, candidates),
    warnings: reads.flatMap(({ warnings }) => warnings),
  };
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
