import { expect, test } from "vitest";
import { STOCK_ADMIN_RULES } from "../src/engine/authorizer/rules.ts";
import { requestsBy } from "./support/audit.ts";
import { apply, freshNamespace, getJson, kubectl } from "./support/kubectl.ts";
import { startOperator } from "./support/kubedrift.ts";
import { configMap, manifests, policyIn } from "./support/policy.ts";
import { serviceAccount } from "./support/service-account.ts";

const rbac = "rbac.authorization.k8s.io";
const rule = (group, resource, verbs, more?) => ({ apiGroups: [group], resources: [resource], verbs, ...more });
const reader = [rule("*", "*", ["get", "list", "watch"]), rule("kubedrift.dev", "*", ["create", "update"])];
const reviewer = (resource) => [...reader, rule("authorization.k8s.io", resource, ["create"])];
const auditor = { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "auditor" } };
/** A kind that `admin` does not read. */
const template = (name) => ({
  apiVersion: "v1",
  kind: "PodTemplate",
  metadata: { name },
  template: { spec: { containers: [{ name: "app", image: "app:1" }] } },
});

function grant(namespace, subject, rules) {
  const metadata = { name: "granted", namespace };
  const roleRef = { apiGroup: rbac, kind: "Role", name: "granted" };
  return apply([
    { apiVersion: `${rbac}/v1`, kind: "Role", metadata, rules },
    { apiVersion: `${rbac}/v1`, kind: "RoleBinding", metadata, roleRef, subjects: [subject] },
  ]);
}

async function operatorWith(namespace, rules, clusterWide) {
  const account = await serviceAccount(namespace, rules, { clusterWide });
  await startOperator(namespace, { env: { KUBECONFIG: account.kubeconfig } });
  return () => requestsBy(account.user).filter(({ objectRef }) => objectRef?.resource.endsWith("accessreviews"));
}

const listed = ({ findings }) => findings.map((each) => `${each.name} ${each.reason ?? each.category}`).sort();
const finds = (policy, ...expected) => expect.poll(async () => listed(await policy.check())).toEqual(expected);

test("an account's rights count by verb, name and group, at few reviews, until it is deleted", async () => {
  const [home, other] = await Promise.all([freshNamespace("home"), freshNamespace("other")]);
  const many = Array.from({ length: 60 }, (_, index) => configMap(`m${index}`, undefined, other));
  const [one, two] = ["one", "two"].map((name) => configMap(name, undefined, other));
  const group = { kind: "Group", apiGroup: rbac, name: `system:serviceaccounts:${home}` };
  const [reviews] = await Promise.all([
    operatorWith(home, reviewer("subjectaccessreviews"), true),
    apply([one, two, ...many], ["--server-side"]),
    apply(auditor, ["-n", home]),
    grant(other, group, [rule("", "configmaps", ["get"])]),
  ]);
  const big = policyIn(home, "big");
  await big.apply({ serviceAccountName: "auditor", sources: [{ inline: manifests(...many) }] });
  await big.becomes("Clean");
  expect(reviews().length).toBeGreaterThan(0);
  expect(reviews().length).toBeLessThan(10);
  await kubectl(["delete", "driftpolicy", "big", "-n", home]);

  const policy = policyIn(home);
  const orphans = { kinds: ["configmaps"], exclude: [{ name: "m*" }] };
  await policy.apply({ serviceAccountName: "auditor", sources: [{ inline: manifests(one, two) }], orphans });
  await finds(policy, "* no-credentials");
  await grant(other, group, [rule("", "configmaps", ["get", "list"], { resourceNames: ["one"] })]);
  await finds(policy, "* no-credentials", "two no-credentials");
  await grant(other, group, [rule("", "configmaps", ["list"])]);
  await finds(policy, "one no-credentials", "two no-credentials");
  expect((await policy.reported()).findings[0].message).toContain(
    `may not get configmaps in namespace ${other}; grant that to its service account auditor`,
  );
  await grant(other, group, [rule("", "configmaps", ["get", "list"])]);
  await finds(policy);

  await kubectl(["delete", "serviceaccount", "auditor", "-n", home]);
  await finds(policy, "* no-credentials", "one no-credentials", "two no-credentials");
});

test("a policy follows what is aggregated into admin, with no request for a check", async () => {
  const home = await freshNamespace("home");
  const policy = policyIn(home);
  await Promise.all([startOperator(home), apply([template(home), template("other")], ["-n", home])]);
  await policy.apply({ sources: [{ inline: manifests(template(home)) }] });
  expect((await policy.becomes("Incomplete")).findings[0].message).toContain("set spec.serviceAccountName");
  await apply({
    apiVersion: `${rbac}/v1`,
    kind: "ClusterRole",
    metadata: { name: home, labels: { [`${rbac}/aggregate-to-admin`]: "true" } },
    rules: [rule("", "podtemplates", ["get"], { resourceNames: [home] })],
  });
  await policy.becomes("Clean");
  await kubectl(["delete", "clusterrole", home]);
  await policy.becomes("Incomplete");
});

test("an operator that is confined to a namespace uses the stock role and local reviews; a failed review grants nothing", async () => {
  const home = await freshNamespace("home");
  const declared = [configMap("settings"), template("web")];
  const [operator] = await Promise.all([
    serviceAccount(home, reader, { name: "operator" }),
    apply([...declared, auditor], ["-n", home]),
    grant(home, { kind: "ServiceAccount", name: "auditor" }, [rule("", "podtemplates", ["get"])]),
  ]);
  await startOperator(home, { env: { KUBECONFIG: operator.kubeconfig } });
  const policy = policyIn(home);
  await policy.apply({ serviceAccountName: "auditor", sources: [{ inline: manifests(...declared) }] });
  expect((await policy.becomes("Incomplete")).findings).toMatchObject([
    { name: "web", category: "unobserved", message: expect.stringMatching(/could not find out.*accessreviews/) },
  ]);
  await serviceAccount(home, reviewer("localsubjectaccessreviews"), { name: "operator" });
  await finds(policy);
});

test("the stock rules allow nothing that the server's admin role does not", async () => {
  const triples = (rules) =>
    rules.flatMap(({ apiGroups, resources, verbs }) =>
      apiGroups.flatMap((group) => resources.flatMap((each) => verbs.map((verb) => `${verb} ${each}.${group}`))),
    );
  const { rules } = await getJson(["clusterrole", "admin"]);
  expect(triples(rules)).toEqual(expect.arrayContaining(triples(STOCK_ADMIN_RULES)));
});
