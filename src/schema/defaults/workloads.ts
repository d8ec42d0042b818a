import type { BuiltIn } from "../../api/generated-types.ts";
import { dig, type Json, type JsonObject, objectAt, textAt } from "../../json/value.ts";
import { annotatedMetrics } from "../autoscaler-json.ts";
import { type Default, fixed } from "../rule.ts";
import type { RuleTable } from "./rule-table.ts";

const isUnset = (value: Json | undefined) => value === undefined || value === null;
const rollingUpdate: Default = ({ type }) => (!type || type === "RollingUpdate" ? {} : undefined);
const templateLabels = (workload: JsonObject) => objectAt(workload, "spec", "template", "metadata", "labels");
const hasLabels = (object: JsonObject) => Object.keys(objectAt(object, "metadata", "labels")).length > 0;

/** A default that a Job gets and the template in a CronJob does not. */
const forJob =
  (value: (spec: JsonObject) => Json | undefined): Default =>
  (spec, { own }) =>
    own.kind === "Job" ? value(spec) : undefined;

function generatedJobLabels(live: JsonObject): JsonObject {
  if (dig(live, "spec", "manualSelector") === true) return {};
  const uid = textAt(live, "metadata", "uid");
  const name = textAt(live, "metadata", "name");
  return {
    "batch.kubernetes.io/controller-uid": uid,
    "batch.kubernetes.io/job-name": name,
    "controller-uid": uid,
    "job-name": name,
  };
}

const percent: BuiltIn<"V2HPAScalingPolicy"> = { type: "Percent", value: 100, periodSeconds: 15 };

export const workloadRules: RuleTable = {
  DeploymentSpec: { progressDeadlineSeconds: 600, replicas: 1, revisionHistoryLimit: 10 },
  DeploymentStrategy: { rollingUpdate, type: "RollingUpdate" },
  RollingUpdateDeployment: { maxSurge: "25%", maxUnavailable: "25%" },

  DaemonSetSpec: { revisionHistoryLimit: 10 },
  DaemonSetUpdateStrategy: { rollingUpdate, type: "RollingUpdate" },
  RollingUpdateDaemonSet: { maxSurge: 0, maxUnavailable: 1 },

  StatefulSetSpec: {
    persistentVolumeClaimRetentionPolicy: fixed({}),
    podManagementPolicy: "OrderedReady",
    replicas: 1,
    revisionHistoryLimit: 10,
  },
  StatefulSetPersistentVolumeClaimRetentionPolicy: { whenDeleted: "Retain", whenScaled: "Retain" },
  StatefulSetUpdateStrategy: { rollingUpdate, type: "RollingUpdate" },
  RollingUpdateStatefulSetStrategy: { maxUnavailable: 1, partition: 0 },

  ReplicaSetSpec: { replicas: 1 },
  ReplicationController: { metadata: (self) => (hasLabels(self) ? undefined : { labels: templateLabels(self) }) },
  ReplicationControllerSpec: { replicas: 1, selector: (_, { own }) => templateLabels(own) },

  Job: {
    metadata: (job, { live }) =>
      hasLabels(job) ? undefined : { labels: { ...templateLabels(job), ...generatedJobLabels(live) } },
    spec: (_, { live }) => ({
      selector: { matchLabels: { "batch.kubernetes.io/controller-uid": textAt(live, "metadata", "uid") } },
      template: { metadata: { labels: generatedJobLabels(live) } },
    }),
  },
  JobSpec: {
    backoffLimit: forJob((spec) => (isUnset(spec.backoffLimitPerIndex) ? 6 : 2 ** 31 - 1)),
    completionMode: forJob(() => "NonIndexed"),
    completions: forJob((spec) => (isUnset(spec.parallelism) ? 1 : undefined)),
    manualSelector: forJob(() => false),
    parallelism: forJob(() => 1),
    podReplacementPolicy: forJob((spec) => (spec.podFailurePolicy ? "Failed" : "TerminatingOrFailed")),
    suspend: forJob(() => false),
  },
  PodFailurePolicyOnPodConditionsPattern: { status: "True" },
  CronJobSpec: { concurrencyPolicy: "Allow", failedJobsHistoryLimit: 1, successfulJobsHistoryLimit: 3, suspend: false },

  HorizontalPodAutoscalerSpec: {
    metrics: fixed([
      { type: "Resource", resource: { name: "cpu", target: { type: "Utilization", averageUtilization: 80 } } },
    ] satisfies BuiltIn<"V2MetricSpec">[]),
    minReplicas: 1,
    // Only an autoscaler with no metric at all gets 80.
    targetCPUUtilizationPercentage: (_, { own }) => {
      const { cpuTarget, others } = annotatedMetrics(own);
      return cpuTarget ?? (others.length === 0 ? 80 : undefined);
    },
  },
  HorizontalPodAutoscalerBehavior: {
    scaleDown: fixed({ policies: [percent], selectPolicy: "Max" } satisfies BuiltIn<"V2HPAScalingRules">),
    scaleUp: fixed({
      policies: [{ type: "Pods", value: 4, periodSeconds: 15 }, percent],
      selectPolicy: "Max",
      stabilizationWindowSeconds: 0,
    } satisfies BuiltIn<"V2HPAScalingRules">),
  },
};
