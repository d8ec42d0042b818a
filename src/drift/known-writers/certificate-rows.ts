// CA bundles and certificates that are filled in after a deploy.
import { textAt } from "../../json/value.ts";
import { annotated, annotations, ANY_NAME, type Row, WEBHOOK_KINDS, type Write } from "./row.ts";

const CA_BUNDLE = {
  kinds: [...WEBHOOK_KINDS, "CustomResourceDefinition", "APIService"],
  paths: [
    ["webhooks", ANY_NAME, "clientConfig", "caBundle"],
    ["spec", "conversion", "webhook", "clientConfig", "caBundle"],
    ["spec", "caBundle"],
  ],
  replaces: true,
} satisfies Partial<Row>;

const CA_INJECTOR = ["cert-manager-cainjector", "cainjector"];
const SERVICE_CA = ["service-ca-operator"];
const asksForServiceCa = annotated(
  "service.beta.openshift.io/inject-cabundle",
  "service.alpha.openshift.io/inject-cabundle",
);

/** Manifests often declare a line break, `Cg==`, where a bundle is to be injected. */
function declaresNoBundle({ pair: { declared } }: Write): boolean {
  return typeof declared !== "string" || Buffer.from(declared, "base64").toString().trim() === "";
}

export const CERTIFICATE_ROWS: Row[] = [
  {
    ...CA_BUNDLE,
    name: "cert-manager",
    reason: "cert-manager injects the CA bundle that an annotation asks for",
    managers: CA_INJECTOR,
    evidence: annotated(
      "cert-manager.io/inject-ca-from",
      "cert-manager.io/inject-ca-from-secret",
      "cert-manager.io/inject-apiserver-ca",
    ),
    source: "cert-manager/cert-manager: pkg/controller/cainjector",
  },
  {
    ...CA_BUNDLE,
    name: "istio",
    reason: "istiod injects its CA bundle",
    managers: ["pilot-discovery"],
    evidence: declaresNoBundle,
    source: "istio/istio: pkg/webhooks/webhookpatch.go",
  },
  {
    ...CA_BUNDLE,
    name: "openshift",
    reason: "OpenShift injects the service CA that an annotation asks for",
    managers: SERVICE_CA,
    evidence: asksForServiceCa,
    source: "openshift/service-ca-operator: pkg/controller/cabundleinjector; manager inferred",
  },
  {
    ...CA_BUNDLE,
    name: "ca-bundle",
    reason: "a controller injects the CA bundle that the source leaves empty",
    managers: "controller",
    // Those two inject only on request, which their own rows check.
    evidence: (write) =>
      declaresNoBundle(write) && !write.managers.some((manager) => [...CA_INJECTOR, ...SERVICE_CA].includes(manager)),
    source: "open-policy-agent/cert-controller: pkg/rotator; kubernetes/ingress-nginx: images/kube-webhook-certgen",
  },
  {
    name: "openshift",
    reason: "OpenShift fills the ConfigMap with the service CA that an annotation asks for",
    kinds: ["ConfigMap"],
    paths: [["data", "service-ca.crt"]],
    managers: SERVICE_CA,
    replaces: true,
    evidence: asksForServiceCa,
    source: "openshift/service-ca-operator: pkg/controller/cabundleinjector; manager inferred",
  },
  {
    name: "openshift",
    reason: "OpenShift injects the trusted CAs that a label asks for",
    kinds: ["ConfigMap"],
    paths: [["data", "ca-bundle.crt"], ...annotations("openshift.io/owning-component")],
    managers: [/^cluster-network-operator(?:\/|$)/],
    replaces: true,
    evidence: ({ object }) =>
      textAt(object, "metadata", "labels", "config.openshift.io/inject-trusted-cabundle") === "true",
    source: "users' reports: github.com/redhat-developer/gitops-operator/issues/634",
  },
  {
    name: "openshift",
    reason: "OpenShift notes which CA signed the Service's certificate",
    kinds: ["Service"],
    paths: annotations(/^service\.(?:alpha|beta)\.openshift\.io\/serving-cert-signed-by$/),
    managers: SERVICE_CA,
    evidence: annotated(
      "service.beta.openshift.io/serving-cert-secret-name",
      "service.alpha.openshift.io/serving-cert-secret-name",
    ),
    source: "openshift/service-ca-operator: pkg/controller/servingcert; manager inferred",
  },
  {
    name: "webhook-certificate",
    reason: "a controller keeps its webhook's certificate in this Secret",
    kinds: ["Secret"],
    paths: [["data", /^(?:ca|tls)\.(?:crt|key)$/]],
    managers: ["gatekeeper", "MetalLB", "external-secrets", "keda"],
    source: "open-policy-agent/cert-controller: pkg/rotator; managers inferred, except MetalLB and keda",
  },
  {
    name: "webhook-certificate",
    reason: "the Job that injects the CA bundle then makes the webhook fail closed",
    kinds: WEBHOOK_KINDS,
    paths: [["webhooks", ANY_NAME, "failurePolicy"]],
    managers: ["kube-webhook-certgen"],
    replaces: true,
    evidence: ({ pair }) => pair.live === "Fail",
    source: "kubernetes/ingress-nginx: images/kube-webhook-certgen/rootfs/pkg/k8s/k8s.go",
  },
];
