import { dig, type JsonObject, listAt, textAt } from "../../json/value.ts";
import { type Default, IGNORED } from "../rule.ts";
import {
  appArmorFromAnnotation,
  fromRuntimeClass,
  isAdmittedToleration,
  isLimitRangeDefault,
  isMatchLabelKey,
  isTokenMount,
  isTokenVolume,
  onPod,
  setAtAdmission,
} from "./pod-admission.ts";
import { podResources, requestsFromLimits } from "./pod-resources.ts";
import type { RulesOf, RuleTable } from "./rule-table.ts";

/** A default that a Pod gets and a pod template does not. */
const forPod =
  (value: Default): Default =>
  (self, object) =>
    object.own.kind === "Pod" ? value(self, object) : undefined;

// The server decides once, from the tag, and does not revisit it when the image changes.
export function pullPolicyFor(image = ""): string {
  const [name = "", digest] = image.split("@");
  const tag = /:([^/:]+)$/.exec(name)?.[1];
  // A placeholder such as `IMAGE` or `<your-image>` is no reference at all, and so has no tag to imply.
  const isReference = /^(?:[\w.:[\]-]+\/)?[a-z\d][a-z\d._/-]*(?::[\w.-]+)?$/.test(name);
  return isReference && (tag === "latest" || (!tag && !digest)) ? "Always" : "IfNotPresent";
}

const names = (items: JsonObject[]) => items.map((item) => textAt(item, "name"));

/** The `$(VAR)` references that expand, which are those to an earlier variable. `$$` escapes one. */
function expandingReferences(env: JsonObject[]): string {
  const earlier = new Set<string | undefined>();
  const expanding: string[] = [];
  for (const variable of env) {
    for (const [, name] of (textAt(variable, "value") ?? "").matchAll(/\$\$|\$\(([^()]+)\)/g)) {
      if (name !== undefined && earlier.has(name)) expanding.push(`${textAt(variable, "name")}=${name}`);
    }
    earlier.add(textAt(variable, "name"));
  }
  return expanding.sort().join("\n");
}

const container = {
  env: { reordered: (declared, live) => expandingReferences(declared) !== expandingReferences(live) },
  imagePullPolicy: (self) => pullPolicyFor(textAt(self, "image")),
  securityContext: forPod(appArmorFromAnnotation),
  terminationMessagePath: "/dev/termination-log",
  terminationMessagePolicy: "File",
  volumeMounts: { setByKubernetes: onPod(isTokenMount) },
} satisfies RulesOf<"Container">;

export const podRules: RuleTable = {
  PodSpec: {
    dnsPolicy: "ClusterFirst",
    enableServiceLinks: forPod(() => true),
    imagePullSecrets: {
      // Admission copies the service account's pull secrets only to a Pod that has none.
      setByKubernetes: (found) =>
        listAt(found.parent.declared, "imagePullSecrets").length === 0 && setAtAdmission(found),
    },
    initContainers: { reordered: (declared, live) => names(declared).join() !== names(live).join() },
    nodeName: { setByKubernetes: setAtAdmission },
    nodeSelector: { setByKubernetes: onPod(fromRuntimeClass) },
    overhead: { setByKubernetes: onPod(fromRuntimeClass) },
    preemptionPolicy: { default: forPod(() => "PreemptLowerPriority"), setByKubernetes: setAtAdmission },
    priority: { default: forPod(() => 0), setByKubernetes: setAtAdmission },
    priorityClassName: { setByKubernetes: setAtAdmission },
    resources: forPod(podResources),
    restartPolicy: "Always",
    schedulerName: "default-scheduler",
    serviceAccount: IGNORED,
    serviceAccountName: { alias: "serviceAccount", default: forPod(() => "default") },
    terminationGracePeriodSeconds: 30,
    tolerations: { setByKubernetes: onPod(isAdmittedToleration) },
    volumes: { setByKubernetes: onPod(isTokenVolume) },
  },
  Container: container,
  EphemeralContainer: container,
  ContainerPort: {
    hostPort: forPod((port, { own }) => (isHostNetwork(own) ? port.containerPort : undefined)),
    protocol: "TCP",
  },
  ResourceRequirements: {
    limits: { setByKubernetes: onPod(isLimitRangeDefault) },
    requests: { default: forPod(requestsFromLimits), setByKubernetes: onPod(isLimitRangeDefault) },
  },
  LabelSelector: { matchExpressions: { setByKubernetes: onPod(isMatchLabelKey) } },
  Probe: { failureThreshold: 3, periodSeconds: 10, successThreshold: 1, timeoutSeconds: 1 },
  HTTPGetAction: { path: "/", scheme: "HTTP" },
  ObjectFieldSelector: { apiVersion: "v1" },
  ResourceFieldSelector: { divisor: "0" },
  FileKeySelector: { optional: false },
};

function isHostNetwork(pod: JsonObject): boolean {
  return dig(pod, "spec", "hostNetwork") === true;
}
