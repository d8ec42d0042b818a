import { expect, test } from "vitest";
import { tempFile } from "./support/files.ts";
import { apply, freshNamespace, getJson, kubectl } from "./support/kubectl.ts";
import { kubedrift, startOperator } from "./support/kubedrift.ts";
import { configMap, manifests, policyIn } from "./support/policy.ts";
import { diffReport, listed } from "./support/report.ts";
import { serviceAccount } from "./support/service-account.ts";

const core = (kind, metadata, body = {}) => ({ apiVersion: "v1", kind, metadata, ...body });
const labelled = (name, labels) => core("ConfigMap", { name, labels });
const claim = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
const service = core("Service", { name: "db" }, { spec: { selector: { app: "db" }, ports: [{ port: 80 }] } });
const database = {
  apiVersion: "apps/v1",
  kind: "StatefulSet",
  metadata: { name: "db" },
  spec: {
    serviceName: "db",
    selector: { matchLabels: { app: "db" } },
    template: { metadata: { labels: { app: "db" } }, spec: { containers: [{ name: "db", image: "db:1" }] } },
    volumeClaimTemplates: [{ metadata: { name: "data" }, spec: claim }],
  },
};
const fileOf = (...objects) => tempFile("app.yaml", manifests(...objects));

test("what Kubernetes and Helm made is no orphan, and what a person made is, with its creator", async () => {
  const namespace = await freshNamespace();
  const n = ["-n", namespace];
  const helm = core("Secret", { name: "sh.helm.release.v1.a.v1", labels: { owner: "helm" } });
  const leaving = core("ConfigMap", { name: "leaving", finalizers: ["example.com/keep"] });
  await apply([database, service, labelled("settings", { "kubedrift.dev/stack": "shop" }), helm, leaving], n);
  await kubectl(["delete", "configmap", "leaving", "--wait=false", ...n]);
  await expect.poll(() => kubectl(["get", "pod,pvc,endpoints", "-o", "name", ...n])).toMatch(/db-0[^]*data-db-0[^]*db/);
  const args = ["-f", fileOf(database, service, core("ConfigMap", { name: "settings" })), "--orphans", ...n];
  expect(await diffReport(args)).toMatchObject({ verdict: "Clean", findings: [], coverage: { live: 3, declared: 3 } });

  await kubectl(["create", "configmap", "stray", "--from-literal=a=b", ...n]);
  await kubectl(["label", "configmap", "stray", "kubedrift.dev/stack=other", ...n]);
  const lookalike = core("PersistentVolumeClaim", { name: "backup-db-0" }, { spec: claim });
  await apply([labelled("ours", { "kubedrift.dev/stack": "shop" }), lookalike, core("Endpoints", { name: "lone" })], n);
  const report = await diffReport([...args, "--stack", "shop"]);
  expect(listed(report)).toEqual(["backup-db-0 orphan", "ours orphan", "stray orphan"]);
  expect(report.findings.filter(({ owned }) => owned).map(({ name }) => name)).toEqual(["ours"]);
  expect(report.findings.find(({ name }) => name === "stray").owners).toMatchObject([{ manager: "kubectl-create" }]);
  expect(report).toMatchObject({ summary: { objects: 3, orphan: 3 }, coverage: { live: 6, declared: 3 } });

  const text = await kubedrift(["diff", ...args]);
  expect(text.code).toBe(2);
  expect(text.stdout).toContain("created by kubectl-create");
  expect(text.stdout).toContain("The sources declare 3 of the 6 live objects in scope.");
  expect(text.stdout).toContain("Drifted: 3 orphans; no drift in 3 declared objects.");

  // The set is not declared here, and still accounts for its claim.
  const narrow = await diffReport(["-f", fileOf(service), "--orphans", "--kinds", "ep,pvc,events", ...n]);
  expect(listed(narrow)).toEqual(["backup-db-0 orphan", "lone orphan"]);
});

test("a cluster's own objects are no orphans", async () => {
  const anchors = ["default", "kube-system", "kube-public"].map((namespace) => configMap("absent", {}, namespace));
  const { findings } = await diffReport(["-f", fileOf(...anchors), "--orphans", "-l", "!no-such-label"]);
  // Other tests leave objects of their own in default and at cluster scope.
  const builtIn = ({ namespace = "", name }) =>
    namespace.startsWith("kube-") || /^(system:.*|kubernetes|cluster-admin|admin|edit|view)$/.test(name);
  expect(findings.filter((finding) => finding.category === "orphan" && builtIn(finding))).toEqual([]);
  expect(findings.filter(({ category }) => category === "unobserved")).toEqual([]);
});

test("a cluster-scoped kind is searched when it is named or under a selector, and a kind that cannot be listed is one finding", async () => {
  const [namespace, other] = await Promise.all([freshNamespace(), freshNamespace()]);
  const metadata = { name: namespace, labels: { app: namespace } };
  const declared = [configMap("a", {}, namespace), configMap("a", {}, other)];
  await apply([...declared, { apiVersion: "rbac.authorization.k8s.io/v1", kind: "ClusterRole", metadata }]);
  const args = ["-f", fileOf(...declared), "--orphans"];
  expect(listed(await diffReport(args))).toEqual([]);
  const byName = listed(await diffReport([...args, "--kinds", "clusterroles,clusterrolebindings,namespaces"]));
  expect(byName).toEqual(expect.arrayContaining([`${namespace} orphan`, `${other} orphan`]));
  expect(
    byName.filter((each) => /^(system:\S*|cluster-admin|view|default|kube-(?![0-9a-f]{8} )\S*) /.test(each)),
  ).toEqual([]);
  expect(listed(await diffReport([...args, "-l", `app=${namespace}`]))).toEqual([`${namespace} orphan`]);

  const rules = [{ apiGroups: [""], resources: ["configmaps"], verbs: ["get", "list"] }];
  const { kubeconfig } = await serviceAccount(namespace, rules, { clusterWide: true });
  const limited = [...args, "--kinds", "cm,secrets", "--kubeconfig", kubeconfig];
  expect(await diffReport(limited)).toMatchObject({
    verdict: "Incomplete",
    findings: [{ category: "unobserved", kind: "Secret", name: "*", reason: "no-credentials" }],
  });
  const { stdout } = await kubedrift(["diff", ...limited]);
  expect(stdout).toContain("Incomplete: 1 kind could not be listed; no drift in the 2 objects seen.");
});

test("a policy spares its own source and what it excludes, and reports no orphan beside a failed source", async () => {
  const namespace = await freshNamespace();
  const policy = policyIn(namespace);
  const source = configMap("manifests", { "app.yaml": manifests(configMap("settings"), configMap("skipped")) });
  await apply([source, ...["settings", "skipped", "tmp-1", "stray"].map((name) => configMap(name))], ["-n", namespace]);
  const sources = [{ configMap: { name: "manifests" } }];
  await policy.apply({ sources, exclude: [{ name: "skipped" }], orphans: { exclude: [{ name: "tmp-*" }] } });
  await startOperator(namespace);
  const report = await policy.becomes("Drifted");
  expect(listed(report)).toEqual(["skipped unobserved", "stray orphan"]);
  expect(report.findings[0].owned).toBe(false);
  expect(report.coverage).toEqual({ live: 4, declared: 2, excluded: 1 });
  expect((await policy.conditions()).Drifted.message).toBe("1 orphan found.");

  await policy.patch({ spec: { sources: [...sources, { secret: { name: "absent" } }] } });
  const blind = await policy.becomes("Incomplete");
  expect(blind.summary.orphan).toBe(0);
  expect(blind.coverage).toBeUndefined();
});

test("a named kind is searched or the answer is Incomplete, and prune deletes no more for it", async () => {
  const namespace = await freshNamespace();
  const metadata = { name: namespace, labels: { "kubedrift.dev/stack": namespace } };
  const priority = { apiVersion: "scheduling.k8s.io/v1", kind: "PriorityClass", metadata, value: 1 };
  const lease = { apiVersion: "coordination.k8s.io/v1", kind: "Lease", metadata };
  await apply([configMap("a"), priority, lease], ["-n", namespace]);
  const source = (object) => ["-f", fileOf(object), "-n", namespace, "--kinds"];
  const search = (object, kinds) => diffReport(["--orphans", ...source(object), kinds]);

  expect((await search(configMap("a"), "leases")).findings).toMatchObject([{ category: "orphan", kind: "Lease" }]);
  const gap = (kind) => ({ verdict: "Incomplete", findings: [{ category: "unobserved", kind, name: "*" }] });
  expect(await search(configMap("a"), "events")).toMatchObject(gap("Event"));
  expect(await search(priority, "configmaps")).toMatchObject(gap("ConfigMap"));

  const prune = (...names) =>
    kubedrift(["prune", ...names, "--stack", namespace, "--yes", ...source(configMap("a")), "pc,leases"]);
  const [pruned, named] = await Promise.all([prune(), prune(`pc/${namespace}`)]);
  expect(pruned.stdout).toContain("a cluster-scoped object is pruned only with --selector");
  expect([pruned.code, named.code]).toEqual([0, 2]);
  const left = await kubectl(["get", `pc/${namespace}`, `lease/${namespace}`, "-n", namespace, "-o", "name"]);
  expect(left.trim().split("\n")).toHaveLength(2);
});

test("a policy's account, binding and role are no orphans, and no wider binding passes for them", async () => {
  const namespace = await freshNamespace();
  const n = ["-n", namespace];
  const rbac = (kind, name, body) => ({
    apiVersion: "rbac.authorization.k8s.io/v1",
    kind,
    metadata: { name },
    ...body,
  });
  const account = (name, home = namespace) => ({ kind: "ServiceAccount", name, namespace: home });
  const rule = (verbs, resource, group = "") => ({ verbs, resources: [resource], apiGroups: [group] });
  const role = (name, ...rules) => rbac("Role", name, { rules });
  const binding = (name, [kind, to], subjects = [account("fixer")], type = "RoleBinding") =>
    rbac(type, name, { roleRef: { apiGroup: "rbac.authorization.k8s.io", kind, name: to }, subjects });
  const grant = (name, ...rules) => [role(name, ...rules), binding(name, ["Role", name])];
  const lister = `${namespace}-lister`;
  const own = [
    core("ServiceAccount", { name: "fixer" }),
    ...grant("fixer", rule(["create", "patch"], "configmaps")),
    binding("viewer", ["ClusterRole", "view"]),
    binding("uses-shared", ["Role", "shared"]),
    rbac("ClusterRole", lister, { rules: [rule(["get", "list"], "clusterrolebindings", "rbac.authorization.k8s.io")] }),
    binding(lister, ["ClusterRole", lister], undefined, "ClusterRoleBinding"),
  ];
  const others = [
    core("ServiceAccount", { name: "other" }),
    role("shared", rule(["get"], "pods")),
    binding("two-subjects", ["Role", "shared"], [account("fixer"), account("other")]),
    binding("namesake", ["ClusterRole", "view"], [account("fixer", "elsewhere")]),
    binding("everything", ["ClusterRole", "cluster-admin"]),
    binding("edits-while-observing", ["ClusterRole", "edit"]),
    binding("no-such-role", ["Role", "absent"]),
    ...grant("any-verb", rule(["*"], "configmaps")),
    ...grant("any-kind", rule(["patch"], "*")),
    ...grant("exec", rule(["get"], "pods/exec")),
    ...grant("binds", rule(["create"], "rolebindings", "rbac.authorization.k8s.io")),
  ];
  const source = configMap("manifests", { "app.yaml": manifests(configMap("settings")) });
  await apply([source, configMap("settings"), ...own, ...others], n);
  const policy = policyIn(namespace);
  await policy.apply({ sources: [{ configMap: { name: "manifests" } }], serviceAccountName: "fixer", orphans: {} });
  await startOperator(namespace);
  const names = ({ findings }) => findings.map(({ category, kind, name }) => `${category} ${kind} ${name}`).sort();
  const expected = others.map(({ kind, metadata }) => `orphan ${kind} ${metadata.name}`).sort();
  expect(names(await policy.becomes("Drifted"))).toEqual(expected);

  const byCommand = ["--policy", "app", ...n, "--kinds"];
  expect(names(await diffReport([...byCommand, "roles"]))).toEqual(expected.filter((each) => each.includes(" Role ")));
  expect(listed(await diffReport([...byCommand, "clusterroles,clusterrolebindings"]))).not.toContain(
    `${lister} orphan`,
  );

  // The account may list ClusterRoleBindings, and not ClusterRoles.
  await apply([binding(`${namespace}-admin`, ["ClusterRole", "admin"], [account("other")], "ClusterRoleBinding")]);
  await policy.patch({ spec: { orphans: { kinds: ["clusterrolebindings", "clusterroles"] } } });
  const status = async () => (await getJson(["driftreport", "app", ...n])).status;
  await expect.poll(async () => names(await status())).toContain(`orphan ClusterRoleBinding ${namespace}-admin`);
  const report = await status();
  expect(names(report)).toContain("unobserved ClusterRole *");
  expect(names(report)).not.toContain(`orphan ClusterRoleBinding ${lister}`);
  expect(report.warnings).toEqual([expect.stringContaining(`ClusterRole ${lister} grants could not be read`)]);
});
