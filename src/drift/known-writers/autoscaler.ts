import { conditionOf, groupOf, type KubeObject, type ObjectId } from "../../api/object.ts";
import { dig, type Json, textAt } from "../../json/value.ts";

export type AutoscalerKind = "HorizontalPodAutoscaler" | "ScaledObject";

/** What an autoscaler may set its target's replicas to. */
export interface Autoscaler {
  kind: AutoscalerKind;
  min: number;
  max: number;
  /** For a ScaledObject: the replicas when no trigger is active, where that is below `min`. */
  idle?: number;
  /** For a ScaledObject: its status says that no trigger is active. */
  inactive?: boolean;
}

/** The autoscalers among these objects that target this one. The defaults are those of Kubernetes and of KEDA. */
export function autoscalersOf(id: ObjectId, candidates: readonly KubeObject[]): Autoscaler[] {
  return candidates
    .filter((candidate) => targets(candidate, id))
    .map((object): Autoscaler => {
      const count = (name: string) => asNumber(dig(object, "spec", name));
      if (object.kind !== "ScaledObject") {
        return { kind: "HorizontalPodAutoscaler", min: count("minReplicas") ?? 1, max: count("maxReplicas") ?? 0 };
      }
      return {
        kind: "ScaledObject",
        min: count("minReplicaCount") ?? 0,
        max: count("maxReplicaCount") ?? 100,
        idle: count("idleReplicaCount"),
        inactive: textAt(conditionOf(object, "Active"), "status") === "False",
      };
    });
}

export function allows({ min, max, idle }: Autoscaler, replicas: Json | undefined): boolean {
  return typeof replicas === "number" && (replicas === idle || (replicas >= min && replicas <= max));
}

function targets(autoscaler: KubeObject, { apiVersion, kind, namespace, name }: ObjectId): boolean {
  const target = (field: string) => textAt(autoscaler, "spec", "scaleTargetRef", field);
  return (
    autoscaler.metadata.namespace === namespace &&
    target("name") === name &&
    (target("kind") ?? "Deployment") === kind &&
    groupOf(target("apiVersion") ?? apiVersion) === groupOf(apiVersion)
  );
}

function asNumber(value: Json | undefined): number | undefined {
  return typeof value === "number" ? value : undefined;
}
