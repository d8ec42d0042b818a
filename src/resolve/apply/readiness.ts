import { conditionOf, type KubeObject } from "../../api/object.ts";
import { dig, listAt, textAt } from "../../json/value.ts";
import { kindKey } from "../../kube/read/list-kinds.ts";

/** Why an object is not ready. It quotes no text of the status, which could repeat a declared secret. */
export interface Unready {
  why: string;
  /** Waiting longer would not help. */
  final?: boolean;
}

type ReadinessRule = (object: KubeObject) => Unready | undefined;

function numberAt(object: KubeObject, ...keys: string[]): number | undefined {
  const value = dig(object, ...keys);
  return typeof value === "number" ? value : undefined;
}

const isTrue = (object: KubeObject, type: string) => textAt(conditionOf(object, type), "status") === "True";
const unless = (met: boolean, why: string) => (met ? undefined : { why });
const needs = (type: string) => (object: KubeObject) =>
  unless(isTrue(object, type), `its ${type} condition is not True`);
const failure = (failed: boolean, why: string) => (failed ? { why, final: true } : undefined);
const phaseOf = (object: KubeObject) => textAt(object, "status", "phase");
const replicasOf = (object: KubeObject) => numberAt(object, "spec", "replicas") ?? 1;
const rollsOut = (object: KubeObject) => textAt(object, "spec", "updateStrategy", "type") !== "OnDelete";

function reaches(object: KubeObject, counter: string, wanted: number): Unready | undefined {
  const count = numberAt(object, "status", counter) ?? 0;
  return unless(count >= wanted, `${counter} is ${count} of ${wanted}`);
}

/** For a kind whose controller always sets `status.observedGeneration`. */
function observed(rule: ReadinessRule): ReadinessRule {
  return (object) => (numberAt(object, "status", "observedGeneration") === undefined ? NOT_OBSERVED : rule(object));
}

const NOT_OBSERVED = { why: "its controller has not seen this version yet" };

const replicaSet = observed((object) => reaches(object, "availableReplicas", replicasOf(object)));

const RULES: Record<string, ReadinessRule> = {
  "apps/Deployment": observed((object) => {
    const late = textAt(conditionOf(object, "Progressing"), "reason") === "ProgressDeadlineExceeded";
    return (
      failure(late, "its rollout passed its progress deadline") ??
      reaches(object, "updatedReplicas", replicasOf(object)) ??
      unless((numberAt(object, "status", "replicas") ?? 0) <= replicasOf(object), "old replicas are still running") ??
      reaches(object, "availableReplicas", replicasOf(object))
    );
  }),
  "apps/StatefulSet": observed((object) => {
    const partition = numberAt(object, "spec", "updateStrategy", "rollingUpdate", "partition") ?? 0;
    return (
      reaches(object, "readyReplicas", replicasOf(object)) ??
      reaches(object, "updatedReplicas", rollsOut(object) ? replicasOf(object) - partition : 0)
    );
  }),
  "apps/DaemonSet": observed((object) => {
    const nodes = numberAt(object, "status", "desiredNumberScheduled") ?? 0;
    return (
      reaches(object, "updatedNumberScheduled", rollsOut(object) ? nodes : 0) ??
      reaches(object, "numberAvailable", nodes)
    );
  }),
  "apps/ReplicaSet": replicaSet,
  "/ReplicationController": replicaSet,
  "batch/Job": (object) =>
    dig(object, "spec", "suspend") === true
      ? undefined
      : (failure(isTrue(object, "Failed"), "it failed") ?? needs("Complete")(object)),
  "/Pod": (object) =>
    phaseOf(object) === "Succeeded"
      ? undefined
      : (failure(phaseOf(object) === "Failed", "it failed") ?? needs("Ready")(object)),
  "/PersistentVolumeClaim": (object) => unless(phaseOf(object) === "Bound", "it is not bound"),
  "/Service": (object) =>
    unless(
      textAt(object, "spec", "type") !== "LoadBalancer" ||
        listAt(object, "status", "loadBalancer", "ingress").length > 0,
      "its load balancer has no address",
    ),
  "apiextensions.k8s.io/CustomResourceDefinition": needs("Established"),
  "apiregistration.k8s.io/APIService": needs("Available"),
};

/** Any other kind goes by the conventional conditions, and is ready if it has none. */
const conventional: ReadinessRule = (object) =>
  failure(isTrue(object, "Stalled"), "its Stalled condition is True") ??
  unless(!isTrue(object, "Reconciling"), "its Reconciling condition is True") ??
  (conditionOf(object, "Ready") === undefined ? undefined : needs("Ready")(object));

/** Undefined for an object that is ready. */
export function unready(object: KubeObject): Unready | undefined {
  if (object.metadata.deletionTimestamp) return { why: "it is being deleted", final: true };
  const seen = numberAt(object, "status", "observedGeneration");
  if (seen !== undefined && seen < (object.metadata.generation ?? 0)) return NOT_OBSERVED;
  return (RULES[kindKey(object)] ?? conventional)(object);
}
