// What the built-in admission plugins and the scheduler add to a Pod, and never to a pod template.
import { fieldPath } from "../../fieldpath/path.ts";
import { dig, equal, type Json, type JsonObject, listAt, member, textAt } from "../../json/value.ts";
import { chosenByKubernetes, type Default, type RuleContext } from "../rule.ts";

type Test = (found: RuleContext) => boolean;

export const onPod =
  (test: Test): Test =>
  (found) =>
    found.object.live.kind === "Pod" && test(found);

export const setAtAdmission = onPod(chosenByKubernetes);

const TOKEN_VOLUME = /^kube-api-access-[a-z0-9]{5}$/;
const TOKEN_MOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";

const isNamedForToken: Test = (found) =>
  TOKEN_VOLUME.test(textAt(found.live, "name") ?? "") && chosenByKubernetes(found);

/** The name alone is not enough: what a webhook adds has no owner either. */
export const isTokenVolume: Test = (found) => {
  const sources = listAt(found.live, "projected", "sources");
  return (
    isNamedForToken(found) &&
    textAt(sources[0], "serviceAccountToken", "path") === "token" &&
    sources.slice(1).every((source) => member(source, "configMap") ?? member(source, "downwardAPI"))
  );
};

export const isTokenMount: Test = (found) => textAt(found.live, "mountPath") === TOKEN_MOUNT && isNamedForToken(found);

/**
 * A RuntimeClass merges its scheduling into atomic values. If the source sets part of one, the Pod's creator owns all
 * of it. The rest is then attributed to the class, unless it has a writer who did not also set `runtimeClassName`.
 */
export const fromRuntimeClass: Test = (found) => {
  if (!found.parent.live.runtimeClassName) return false;
  const field = found.path[1];
  if (field?.type === "field" && !found.parent.declared[field.name]) return chosenByKubernetes(found);
  const creators = found.owners(fieldPath("spec", "runtimeClassName")).map(({ manager }) => manager);
  return found.owners().every(({ manager }) => creators.includes(manager));
};

const NODE_PROBLEMS = ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"];

const toleratesEviction = (spec: JsonObject, key: string) =>
  listAt(spec, "tolerations").some(
    (one) => (textAt(one, "key") || key) === key && (textAt(one, "effect") || "NoExecute") === "NoExecute",
  );

export const isAdmittedToleration: Test = (found) => {
  const key = textAt(found.live, "key") ?? "";
  // The wait is a flag of the API server, five minutes unless it is set.
  const tolerationSeconds = chosenByKubernetes(found) ? member(found.live, "tolerationSeconds") : 300;
  if (NODE_PROBLEMS.includes(key)) {
    const admitted = { key, operator: "Exists", effect: "NoExecute", tolerationSeconds };
    if (equal(found.live, admitted)) return !toleratesEviction(found.parent.declared, key);
  }
  const forExtendedResource =
    key.includes("/") &&
    equal(found.live, { key, operator: "Exists", effect: "NoSchedule" }) &&
    containersOf(found.parent.live).some((container) => dig(container, "resources", "requests", key) !== undefined);
  return forExtendedResource || fromRuntimeClass(found);
};

const COMPUTE_RESOURCES = ["cpu", "memory", "ephemeral-storage"];

/**
 * The plugin notes what it set, as in `LimitRanger plugin set: cpu request for container web`. Each LimitRange
 * overwrites the note of the one before, so the usual resources count without being named.
 */
export const isLimitRangeDefault: Test = (found) => {
  const note = textAt(found.object.live, "metadata", "annotations", "kubernetes.io/limit-ranger");
  if (note === undefined || !chosenByKubernetes(found)) return false;
  return COMPUTE_RESOURCES.includes(found.key) || note.split(/[ ,]/).includes(found.key);
};

/** The keys in `matchLabelKeys` and `mismatchLabelKeys` are merged into the selector beside them, with the Pod's values. */
export const isMatchLabelKey: Test = ({ live, grandparent, object }) => {
  const key = textAt(live, "key") ?? "";
  const merged = (keys: string, operator: string) =>
    listAt(grandparent.live, keys).includes(key) &&
    [object.declared, object.live].some((pod) =>
      equal(live, { key, operator, values: [textAt(pod, "metadata", "labels", key) ?? ""] }),
    );
  return merged("matchLabelKeys", "In") || merged("mismatchLabelKeys", "NotIn");
};

export const APP_ARMOR_ANNOTATION = "container.apparmor.security.beta.kubernetes.io/";

export function appArmorProfileOf(annotation: string | undefined): JsonObject | undefined {
  if (annotation === "runtime/default") return { type: "RuntimeDefault" };
  if (annotation === "unconfined") return { type: "Unconfined" };
  if (!annotation?.startsWith("localhost/")) return undefined;
  return { type: "Localhost", localhostProfile: annotation.slice("localhost/".length) };
}

/** The server copies the deprecated annotation into the field. */
export const appArmorFromAnnotation: Default = (container, { own, live }) => {
  if (own === live) return undefined;
  const key = APP_ARMOR_ANNOTATION + (textAt(container, "name") ?? "");
  return { appArmorProfile: appArmorProfileOf(textAt(own, "metadata", "annotations", key)) };
};

export function containersOf(spec: Json | undefined): Json[] {
  return [...listAt(spec, "initContainers"), ...listAt(spec, "containers")];
}
