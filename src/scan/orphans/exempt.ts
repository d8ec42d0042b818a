// Live objects that are never orphans, recognised by their metadata alone.
import type { KubeObject } from "../../api/object.ts";
import { managedFieldsOf } from "../../fieldpath/owners.ts";
import { textAt } from "../../json/value.ts";
import { hasController, kindKey } from "../../kube/read/list-kinds.ts";
import { isKnownObject } from "./known-objects.ts";

const SYSTEM_NAMESPACES = new Set([undefined, "kube-system", "kube-public"]);
const INSTALLERS = new Set(["kube-apiserver", "kubeadm"]);
const INSTALLER_LABELS = ["kubernetes.io/bootstrapping", "addonmanager.kubernetes.io/mode"];
const CONTROLLER_ACCOUNT =
  /-(?:controller|garbage-collector|cleaner)$|^(?:horizontal-pod-autoscaler|persistent-volume-binder|root-ca-cert-publisher|bootstrap-signer)$/;

const is = (object: KubeObject, ...kinds: string[]) => kinds.some((kind) => kindKey(object) === `/${kind}`);
const label = ({ metadata }: KubeObject, key: string) => textAt(metadata, "labels", key);
const managers = (object: KubeObject) => managedFieldsOf(object).map(({ owner }) => owner.manager);

const EXEMPTIONS: ((object: KubeObject) => boolean)[] = [
  // Its controller manages it.
  hasController,
  isKnownObject,
  // It is already being deleted.
  ({ metadata }) => metadata.deletionTimestamp !== undefined,
  // Kubernetes puts these two in every namespace.
  (object) => is(object, "ConfigMap") && object.metadata.name === "kube-root-ca.crt",
  (object) => is(object, "ServiceAccount") && object.metadata.name === "default",
  // Helm's record of a release.
  (object) =>
    is(object, "Secret", "ConfigMap") &&
    label(object, "owner") === "helm" &&
    object.metadata.name.startsWith("sh.helm.release.v1."),
  // The token that Kubernetes made for each account until 1.24. One that a person asked for is an orphan like any other.
  (object) =>
    is(object, "Secret") &&
    textAt(object.metadata, "annotations", "kubernetes.io/service-account.name") !== undefined &&
    /-token-[a-z0-9]{5}$/.test(object.metadata.name) &&
    managers(object).every((manager) => manager.startsWith("kube-")),
  // The API server's own address.
  (object) =>
    object.metadata.namespace === "default" &&
    object.metadata.name === "kubernetes" &&
    ["Service", "Endpoints", "EndpointSlice"].includes(object.kind),
  // What the cluster was installed with.
  (object) =>
    SYSTEM_NAMESPACES.has(object.metadata.namespace) &&
    (INSTALLER_LABELS.some((key) => label(object, key) !== undefined) ||
      managers(object).some((manager) => INSTALLERS.has(manager))),
  // kube-controller-manager makes an account for each of its controllers. It has no field, and so no recorded writer.
  (object) =>
    is(object, "ServiceAccount") &&
    object.metadata.namespace === "kube-system" &&
    CONTROLLER_ACCOUNT.test(object.metadata.name) &&
    managers(object).every((manager) => manager === "kube-controller-manager"),
];

export function isExempt(object: KubeObject): boolean {
  return EXEMPTIONS.some((applies) => applies(object));
}
