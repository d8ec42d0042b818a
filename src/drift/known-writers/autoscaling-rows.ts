import { allows, type AutoscalerKind } from "./autoscaler.ts";
import { REPLICAS, type Row } from "./row.ts";

/**
 * The row for each kind of autoscaler. The server records no manager for a scale to zero, nor for any scale of replicas
 * that had no manager before, as after a server-side apply that leaves them out.
 */
export const AUTOSCALING_ROWS: Record<AutoscalerKind, Row> = {
  HorizontalPodAutoscaler: {
    name: "hpa",
    reason: "a HorizontalPodAutoscaler sets the replicas, within its bounds",
    paths: [REPLICAS],
    managers: ["kube-controller-manager"],
    replaces: true,
    unowned: true,
    evidence: ({ pair, autoscalers }) =>
      autoscalers.some((each) => each.kind === "HorizontalPodAutoscaler" && allows(each, pair.live)),
    source: "kubernetes/kubernetes: pkg/controller/podautoscaler/horizontal.go",
  },
  ScaledObject: {
    name: "keda",
    reason: "a ScaledObject sets the replicas, within its bounds",
    paths: [REPLICAS],
    managers: ["keda", "keda-operator"],
    replaces: true,
    unowned: true,
    evidence: ({ pair, managers, autoscalers }) =>
      autoscalers.some(
        (each) =>
          each.kind === "ScaledObject" &&
          allows(each, pair.live) &&
          (managers.length > 0 || pair.live !== 0 || each.inactive === true),
      ),
    source: "kedacore/keda: pkg/scaling/executor/scale_scaledobjects.go",
  },
};
