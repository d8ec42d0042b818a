// One write for each row. The autoscalers' rows need a cluster to list, and are in known-writers.test.ts.
import { describe, expect, test } from "vitest";
import { clusterOf, object, scanOf, sourceOf, writtenBy } from "../../../test/support/in-memory.ts";
import { AUTOSCALING_ROWS } from "./autoscaling-rows.ts";
import { ROWS } from "./table.ts";

const API_VERSIONS = {
  Deployment: "apps/v1",
  Ingress: "networking.k8s.io/v1",
  ValidatingWebhookConfiguration: "admissionregistration.k8s.io/v1",
};
const WEBHOOK = undefined;
const HOLD = { holdKnown: {} };

async function reportOn(declared, live, policy) {
  const cluster = { ...clusterOf([live]), lister: { list: async () => ({ state: "listed", objects: [] }) } };
  return (await scanOf([sourceOf("test", [declared])], cluster, { policy })).report;
}

/** A step is a field, the list item with a `name`, or the `member` of a set. */
function put(parent, [step, ...rest], value) {
  if (step === undefined) return value;
  if (typeof step === "string") return { ...parent, [step]: put(parent?.[step], rest, value) };
  if (step.member) return value && [value];
  return rest.length === 0 && !value ? undefined : [{ ...step, ...put(parent?.[0], rest, value) }];
}

const keyOf = (step) =>
  typeof step === "string" ? `f:${step}` : step.member ? `v:"${step.member}"` : `k:${JSON.stringify(step)}`;
const fields = (path) => JSON.stringify(path.reduceRight((under, step) => ({ [keyOf(step)]: under }), {}));

/** `body` is on both sides. */
function write(kind, path, live, { declared, body = {} } = {}) {
  const side = (value) => JSON.parse(JSON.stringify(object(API_VERSIONS[kind] ?? "v1", kind, put(body, path, value))));
  return { declared: side(declared), live: side(live), owned: fields(path) };
}

const noted = (annotations, rest = {}) => ({ body: { metadata: { annotations }, ...rest } });
const annotation = (kind, key, value = "x", more?) => write(kind, ["metadata", "annotations", key], value, more);
const data = (kind, key, more?) => write(kind, ["data", key], "eA==", more);
const hook = (path, live, more?) =>
  write("ValidatingWebhookConfiguration", ["webhooks", { name: "a" }, ...path], live, more);
const bundle = (more?) => hook(["clientConfig", "caBundle"], "bmV3", more);
const failsClosed = hook(["failurePolicy"], "Fail", { declared: "Ignore" });
const template = (path, live, more?) => write("Deployment", ["spec", "template", ...path], live, more);
const container = (path, live, more?) => template(["spec", "containers", { name: "web" }, ...path], live, more);
const podAnnotation = (key, value) => template(["metadata", "annotations", key], value);

const HASH = { "rollouts-pod-template-hash": "abc" };
const ROLLOUT = noted({ "argo-rollouts.argoproj.io/managed-by-rollouts": "web" });
const SERVICE_CA = noted({ "service.beta.openshift.io/inject-cabundle": "true" });
const PULL_SECRETS = "openshift.io/image-registry-pull-secrets_service-account-controller";
const OWN = { key: "team", operator: "Exists" };
const AKS = { key: "control-plane", operator: "NotIn", values: ["true"] };
const ARCH = { key: "kubernetes.io/arch", operator: "Equal", value: "amd64", effect: "NoSchedule" };
const cpu = (amount) => ({ containers: [{ name: "web", requests: { cpu: amount } }] });
const AUTOPILOT = noted({
  "autopilot.gke.io/resource-adjustment": JSON.stringify({ input: cpu("1m"), output: cpu("50m") }),
});
const weights = (weight) => [{ route: [{ destination: { host: "web" }, weight }] }];
const PAUSE = {
  "deployment.reloader.stakater.com/pause-period": "5m",
  "deployment.reloader.stakater.com/paused-at": "x",
};

const WRITES = [
  ["cert-manager", "cert-manager-cainjector", bundle(noted({ "cert-manager.io/inject-ca-from": "a/b" }))],
  ["istio", "pilot-discovery", bundle()],
  ["istio", "pilot-discovery", failsClosed],
  ["istio", "istio.io/gateway-controller", annotation("Gateway", "gateway.istio.io/controller-version")],
  ["ca-bundle", "some-operator", bundle({ declared: "Cg==" })],
  ["webhook-certificate", "gatekeeper", data("Secret", "tls.key")],
  ["webhook-certificate", "kube-webhook-certgen", failsClosed],
  ["finalizer", "some-operator", write("ConfigMap", ["metadata", "finalizers", { member: "a.io/b" }], "a.io/b")],
  ["restart", "kubectl-rollout", podAnnotation("kubectl.kubernetes.io/restartedAt", "2026-01-05T09:00:00+01:00")],
  ["argocd", "argocd-server", data("Secret", "server.secretkey", { body: { metadata: { name: "argocd-secret" } } })],
  ["keda", "keda", write("ScaledObject", ["metadata", "labels", "scaledobject.keda.sh/name"], "web")],
  ...[
    write("Service", ["spec", "selector"], { app: "web", ...HASH }, { declared: { app: "web" }, ...ROLLOUT }),
    write("DestinationRule", ["spec", "subsets"], [{ name: "a", labels: { app: "web", ...HASH } }], {
      declared: [{ name: "a", labels: { app: "web" } }],
      ...ROLLOUT,
    }),
    write("VirtualService", ["spec", "http"], weights(80), { declared: weights(100) }),
    annotation("Ingress", "alb.ingress.kubernetes.io/actions.web", "{}", {
      declared: "[]",
      ...noted({ "rollouts.argoproj.io/managed-alb-actions": "web" }),
    }),
    write("Deployment", ["spec", "replicas"], 1, { declared: 3 }),
    annotation("Rollout", "rollout.argoproj.io/revision"),
  ].map((each) => ["argo-rollouts", "rollouts-controller", each]),
  ["reloader", "Reloader", podAnnotation("reloader.stakater.com/last-reloaded-from", "{}")],
  ["reloader", "Reloader", container(["env", { name: "STAKATER_WEB_SECRET" }], { value: "ab12" })],
  ["reloader", "Reloader", write("Deployment", ["spec", "paused"], true, noted(PAUSE))],
  [
    "external-secrets",
    "externalsecrets.external-secrets.io/db",
    data("Secret", "a", noted({ "reconcile.external-secrets.io/data-hash": "1" })),
  ],
  ["sealed-secrets", "controller", data("Secret", "a", noted({ "sealedsecrets.bitnami.com/patch": "true" }))],
  [
    "crossplane",
    "provider",
    annotation("Bucket", "crossplane.io/external-name", "x", { body: { spec: { forProvider: {} } } }),
  ],
  [
    "crossplane",
    "crossplane-aws-provider",
    write(
      "Bucket",
      ["spec", "forProvider", "acl"],
      "private",
      noted({ "crossplane.io/external-name": "x" }, { spec: { forProvider: { region: "a" } } }),
    ),
  ],
  ["prometheus-operator", WEBHOOK, annotation("PrometheusRule", "prometheus-operator-validated", "true")],
  [
    "metallb",
    "controller",
    annotation("Service", "metallb.io/ip-allocated-from-pool", "x", { body: { spec: { type: "LoadBalancer" } } }),
  ],
  ["gke", "glbc", annotation("Ingress", "ingress.kubernetes.io/https-target-proxy")],
  ["gke", WEBHOOK, annotation("Service", "cloud.google.com/neg", '{"ingress":true}')],
  ["autopilot", WEBHOOK, annotation("Deployment", "autopilot.gke.io/warden-version")],
  ["autopilot", WEBHOOK, container(["resources", "requests", "cpu"], "50m", { declared: "1m", ...AUTOPILOT })],
  ["autopilot", WEBHOOK, template(["spec", "securityContext", "seccompProfile", "type"], "RuntimeDefault", AUTOPILOT)],
  ["autopilot", WEBHOOK, container(["securityContext", "capabilities", "drop"], ["NET_RAW"], AUTOPILOT)],
  ["autopilot", WEBHOOK, template(["spec", "tolerations"], [OWN, ARCH], { declared: [OWN], ...AUTOPILOT })],
  ["eks", WEBHOOK, write("Service", ["spec", "loadBalancerClass"], "service.k8s.aws/nlb")],
  ["eks", WEBHOOK, write("TargetGroupBinding", ["spec", "ipAddressType"], "ipv4")],
  ["eks", "controller", annotation("TargetGroupBinding", "elbv2.k8s.aws/checkpoint")],
  [
    "aks",
    "admissionsenforcer",
    hook(["namespaceSelector"], { matchExpressions: [AKS, OWN] }, { declared: { matchExpressions: [OWN] } }),
  ],
  ["openshift", "service-ca-operator", bundle(SERVICE_CA)],
  ["openshift", "service-ca-operator", data("ConfigMap", "service-ca.crt", SERVICE_CA)],
  [
    "openshift",
    "cluster-network-operator/configmap_ca",
    data("ConfigMap", "ca-bundle.crt", {
      body: { metadata: { labels: { "config.openshift.io/inject-trusted-cabundle": "true" } } },
    }),
  ],
  [
    "openshift",
    "service-ca-operator",
    annotation(
      "Service",
      "service.beta.openshift.io/serving-cert-signed-by",
      "x",
      noted({ "service.beta.openshift.io/serving-cert-secret-name": "a" }),
    ),
  ],
  ["openshift", PULL_SECRETS, write("ServiceAccount", ["imagePullSecrets"], [{ name: "web-dockercfg-a" }])],
  ["openshift", PULL_SECRETS, annotation("ServiceAccount", "openshift.io/internal-registry-pull-secret-ref")],
  ["openshift", "cluster-policy-controller", annotation("Namespace", "openshift.io/sa.scc.mcs")],
  [
    "openshift",
    "pod-security-admission-label-synchronization-controller",
    write("Namespace", ["metadata", "labels", "pod-security.kubernetes.io/warn"], "restricted"),
  ],
  ["rancher", "rancher", annotation("Ingress", "field.cattle.io/publicEndpoints")],
  ["rancher", "agent", annotation("Namespace", "cattle.io/status")],
].map(([name, manager, { declared, live, owned }]) => {
  const deployed = writtenBy(live, "helm", fields(["metadata", "labels", "app"]));
  return {
    name,
    manager,
    declared,
    owned,
    deployed,
    written: manager ? writtenBy(deployed, manager, owned) : deployed,
  };
});

describe.each(WRITES)("%#: $name, written by $manager", ({ name, manager, declared, owned, deployed, written }) => {
  test("is named, and held only on request", async () => {
    expect((await reportOn(declared, written, HOLD)).findings).toMatchObject([{ category: "held", knownWriter: name }]);
    for (const policy of [{}, { holdKnown: { except: [name] } }]) {
      expect(await reportOn(declared, written, policy)).toMatchObject({
        verdict: "Drifted",
        findings: [{ knownWriter: name }],
      });
    }
  });

  test("is drift when a person wrote it, alone or too, or when its manager is not recorded", async () => {
    const byPeople = [writtenBy(deployed, "kubectl-edit", owned), writtenBy(written, "kubectl", owned)];
    for (const live of manager ? [...byPeople, deployed] : byPeople) {
      const { verdict, findings } = await reportOn(declared, live, HOLD);
      expect([verdict, ...findings.map(({ knownWriter }) => knownWriter)]).toEqual(["Drifted", undefined]);
    }
  });
});

test("each row has one of these writes", async () => {
  const reports = await Promise.all(WRITES.map(({ declared, written }) => reportOn(declared, written, HOLD)));
  const held = [...reports.flatMap(({ findings }) => findings), ...Object.values(AUTOSCALING_ROWS)];
  const reasons = (list): string[] => list.map(({ reason }) => reason);
  expect(reasons(held).sort()).toEqual(reasons(ROWS).sort());
});
