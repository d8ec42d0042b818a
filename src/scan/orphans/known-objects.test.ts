import { expect, test } from "vitest";
import { object, writtenBy } from "../../../test/support/in-memory.ts";
import { trimMetadata } from "../../kube/read/trim.ts";
import { isExempt } from "./exempt.ts";

const CONTENT = '{"f:data":{}}';
const METADATA = '{"f:metadata":{}}';
const isExpected = (live) => isExempt(trimMetadata(live, false));
const bare = (kind, name, metadata = {}) => object("v1", kind, { metadata: { name, namespace: "shop", ...metadata } });
const labelled = (key, value) => ({ labels: { [key]: value } });
const system = { namespace: "kube-system" };

test.each([
  ["Secret", "web-tls", "cert-manager-certificates-issuing"],
  ["ConfigMap", "istio-ca-root-cert", "pilot-discovery"],
  ["Secret", "argocd-initial-admin-secret", "argocd-server"],
  ["ConfigMap", "argo-rollouts-controller-lock", "rollouts-controller"],
  ["Secret", "db", "externalsecrets.external-secrets.io/db"],
  ["Secret", "crossplane-root-ca", "crossplane"],
  ["HorizontalPodAutoscaler", "keda-hpa-web", "keda", labelled("app.kubernetes.io/managed-by", "keda-operator")],
  ["TargetGroupBinding", "k8s-shop-web", "controller", labelled("service.k8s.aws/stack-name", "web")],
  ["ConfigMap", "ingress-uid", "glbc", system],
  ["DaemonSet", "aws-node", "eks", system],
  ["DaemonSet", "csi", "manager", { ...system, ...labelled("kubernetes.azure.com/managedby", "aks") }],
  ["RoleBinding", "system:image-pullers", "openshift-controller-manager"],
  ["ServiceAccount", "builder", "openshift.io/image-registry-pull-secrets_service-account-controller"],
  ["RoleBinding", "rb-x", "rancher", labelled("authz.cluster.cattle.io/rtb-owner-updated", "p_x")],
])("the %s %s by %s is no orphan, and a person's look-alike is", (kind, name, manager, metadata = {}) => {
  const unwritten = bare(kind, name, metadata);
  const created = writtenBy(unwritten, manager, CONTENT);
  expect(isExpected(created)).toBe(true);
  expect(isExpected(writtenBy(created, "kubectl-label", METADATA))).toBe(true);

  const forged = writtenBy(unwritten, "kubectl-create", CONTENT);
  const others = [unwritten, forged, writtenBy(forged, manager, METADATA), writtenBy(created, "kubectl-edit", CONTENT)];
  expect(others.map(isExpected)).toEqual([false, false, false, false]);
});

test.each([
  ["Secret", "repo-123", "argocd-server"],
  ["RoleBinding", "from-the-console", "rancher"],
  ["DaemonSet", "outside-kube-system", "eks"],
])("the %s %s is an orphan, though %s wrote it", (kind, name, manager) => {
  expect(isExpected(writtenBy(bare(kind, name), manager, CONTENT))).toBe(false);
});

test("a lock, which has only metadata, goes by whoever wrote that", () => {
  const by = (manager) => isExpected(writtenBy(bare("ConfigMap", "istio-leader"), manager, METADATA));
  expect([by("pilot-discovery"), by("kubectl-create")]).toEqual([true, false]);
});
