import { expect, test } from "vitest";
import {
  clusterOf,
  deployment,
  object,
  reportOn,
  scanOf,
  sourceOf,
  withContainer,
} from "../../../test/support/in-memory.ts";

const RBAC = "rbac.authorization.k8s.io/v1";
const rule = (verbs, resources, more = {}) => ({ apiGroups: [""], verbs, resources, ...more });
const role = (...rules) => object(RBAC, "ClusterRole", { rules });
const binding = (...names) => object(RBAC, "RoleBinding", { subjects: names.map((name) => ({ kind: "User", name })) });
const service = (spec, annotations = {}) => object("v1", "Service", { spec, metadata: { annotations } });
const policy = (...ingress) => object("networking.k8s.io/v1", "NetworkPolicy", { spec: { podSelector: {}, ingress } });
const from = (cidr) => ({ from: [{ ipBlock: { cidr } }] });
const hooks = (...list) =>
  object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", {
    webhooks: list.map((each) => ({ name: "a", ...each })),
  });
const level = (value) =>
  object("v1", "Namespace", { metadata: { labels: value && { "pod-security.kubernetes.io/enforce": value } } });
const cron = (pod) => object("batch/v1", "CronJob", { spec: { jobTemplate: { spec: { template: { spec: pod } } } } });
const secret = (data) => object("v1", "Secret", { data });
const custom = (kind) => (spec) => object("example.com/v1", kind, { spec });
const [application, constraint, kyverno] = ["Application", "K8sRequiredLabels", "ClusterPolicy"].map(custom);
const apiService = (spec) => object("apiregistration.k8s.io/v1", "APIService", { spec });
const mtls = (mode) => custom("PeerAuthentication")({ mtls: { mode } });
const bundle = (caBundle) => hooks({ clientConfig: { url: "https://a", caBundle } });
const account = (automountServiceAccountToken) => object("v1", "ServiceAccount", { automountServiceAccountToken });
const pods = rule(["get", "list"], ["pods"]);
const rated = async (...sides) => (await reportOn(...sides)).findings.map(({ severity, risk }) => [severity, risk]);

test.each([
  ["a wider role", "critical", "medium", role(pods), role(pods, rule(["*"], ["*"]))],
  ["names taken off a rule", "critical", "medium", role({ ...pods, resourceNames: ["a"] }), role(pods)],
  ["a reordered rule", "medium", "medium", role(pods), role(rule(["list", "get"], ["pods"]))],
  ["a subject", "critical", "medium", binding("a"), binding("a", "b")],
  [
    "a privileged container",
    "critical",
    "medium",
    withContainer({}),
    withContainer({ securityContext: { privileged: true } }),
  ],
  [
    "a removed seccomp profile",
    "high",
    "medium",
    cron({ securityContext: { seccompProfile: { type: "RuntimeDefault" } } }),
    cron({}),
  ],
  ["the node's network", "critical", "medium", cron({}), cron({ hostNetwork: true })],
  ["a service account", "critical", "critical", cron({ serviceAccountName: "a" }), cron({ serviceAccountName: "b" })],
  ["a mounted token", "high", "medium", account(false), account(true)],
  ["a wider range", "critical", "medium", policy(from("10.1.0.0/16")), policy(from("10.0.0.0/8"))],
  ["a wider IPv6 range", "critical", "medium", policy(from("2001:db8:1::/48")), policy(from("2001:db8::/32"))],
  ["traffic from anywhere", "critical", "medium", policy(from("10.1.0.0/16")), policy({})],
  ["a load balancer", "critical", "high", service({ type: "ClusterIP" }), service({ type: "LoadBalancer" })],
  [
    "a public load balancer",
    "critical",
    "medium",
    service({}, { "networking.gke.io/load-balancer-type": "Internal" }),
    service({}),
  ],
  ["an ignored failure", "critical", "medium", hooks({ failurePolicy: "Fail" }), hooks({ failurePolicy: "Ignore" })],
  ["a removed webhook", "critical", "high", hooks({}, { name: "b" }), hooks({})],
  ["a webhook's selector", "critical", "medium", hooks({}), hooks({ objectSelector: { matchLabels: { a: "b" } } })],
  [
    "a webhook's rules",
    "critical",
    "medium",
    hooks({ rules: [{ resources: ["*"] }] }),
    hooks({ rules: [{ resources: ["pods"] }] }),
  ],
  ["a CA bundle", "high", "high", bundle(undefined), bundle("YQ==")],
  ["an unchecked certificate", "critical", "medium", apiService({}), apiService({ insecureSkipTLSVerify: true })],
  ["optional mutual TLS", "critical", "high", mtls("STRICT"), mtls("PERMISSIVE")],
  [
    "a constraint's dry run",
    "critical",
    "medium",
    constraint({ a: 1 }),
    constraint({ a: 1, enforcementAction: "dryrun" }),
  ],
  [
    "a policy that only audits",
    "critical",
    "medium",
    kyverno({ validationFailureAction: "Enforce" }),
    kyverno({ validationFailureAction: "Audit" }),
  ],
  [
    "syncing turned off",
    "high",
    "high",
    application({ syncPolicy: { automated: { prune: true } } }),
    application({ syncPolicy: {} }),
  ],
  [
    "another revision",
    "high",
    "high",
    application({ source: { targetRevision: "a" } }),
    application({ source: { targetRevision: "b" } }),
  ],
  [
    "a custom resource's image",
    "high",
    "high",
    custom("Cluster")({ imageName: "a" }),
    custom("Cluster")({ imageName: "b" }),
  ],
  ["a lower level", "critical", "medium", level("restricted"), level("baseline")],
  ["a removed level", "critical", "medium", level("baseline"), level(undefined)],
  ["an image", "high", "high", withContainer({}), withContainer({ image: "web:2" })],
  ["a Secret's key", "high", "high", secret({ a: "YQ==" }), secret({ a: "YQ==", b: "YQ==" })],
  ["replicas", "medium", "medium", deployment({}, { replicas: 2 }), deployment({}, { replicas: 3 })],
  ["a label", "low", "low", deployment(), deployment({}, {}, { labels: { team: "a" } })],
])("%s is %s, and the reverse is %s", async (_, forward, reverse, declared, live) => {
  expect([(await reportOn(declared, live)).severity, (await reportOn(live, declared)).severity]).toEqual([
    forward,
    reverse,
  ]);
});

test("a risk names the new right, unless the value is masked", async () => {
  const sides = [role(pods), role(pods, rule(["list"], ["secrets"]))];
  expect(await rated(...sides)).toEqual([["critical", "grants list on secrets"]]);
  expect(await rated(...sides, { mask: [{ target: { kind: "ClusterRole" } }] })).toEqual([
    ["critical", "widens the role"],
  ]);
});

test.each([
  [".subjects[*].name", binding("a"), binding("a", "hidden")],
  [".rules[*].resources", role(pods), role(pods, rule(["get"], ["hidden"]))],
  [".rules[*].verbs[*]", role(pods), role(pods, rule(["hidden"], ["pods"]))],
])("a risk does not quote %s when only that part is masked", async (path, declared, live) => {
  const report = await reportOn(declared, live, { mask: [{ target: { kind: declared.kind }, path }] });
  expect(report.severity).toBe("critical");
  expect(JSON.stringify(report)).not.toContain("hidden");
});

test("a role with a billion combinations counts as wider", async () => {
  const many = Array.from({ length: 1000 }, (_, index) => `n${index}`);
  expect(await rated(role(pods), role(rule(many, many, { apiGroups: many })))).toEqual([
    ["critical", "widens the role"],
  ]);
});

test("the last entry of severities that matches counts, and an invalid path is reported", async () => {
  const target = { kind: "Deployment" };
  const severities = [
    { target, severity: "critical" },
    { target, path: ".spec.replicas", severity: "low" },
    { target, path: ".spec.replica", severity: "high" },
  ];
  const live = deployment({}, { replicas: 0 }, { labels: { a: "b" } });
  const report = await reportOn(deployment({}, { replicas: 2 }), live, { severities });
  expect(report.findings).toMatchObject([{ severity: "critical" }, { path: ".spec.replicas", severity: "low" }]);
  expect(report.unusedExceptions).toMatchObject([{ type: "severities", index: 2, reason: "invalid-path" }]);
});

test("a missing guard is critical, and any other missing object is high", async () => {
  const { report } = await scanOf([sourceOf("test", [policy(), deployment()])], clusterOf([]));
  expect(report.findings).toMatchObject([
    { kind: "NetworkPolicy", severity: "critical" },
    { kind: "Deployment", severity: "high" },
  ]);
});
