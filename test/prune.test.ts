import { expect, onTestFinished, test } from "vitest";
import { untilEstablished } from "../hack/cluster/established.ts";
import { nameMask } from "../src/drift/mask/identity.ts";
import { connect } from "../src/kube/connect.ts";
import { ServerDiscovery } from "../src/kube/discovery/server-discovery.ts";
import { directLister } from "../src/kube/read/lister.ts";
import { directObserver } from "../src/kube/read/reader.ts";
import { proposeTeardown } from "../src/resolve/teardown.ts";
import { declaring, lending } from "./support/applying.ts";
import { apply, freshNamespace, getJson, kubectl } from "./support/kubectl.ts";
import { kubedrift } from "./support/kubedrift.ts";
import { manifests } from "./support/policy.ts";
import { serviceAccount } from "./support/service-account.ts";

const LABEL = "kubedrift.dev/stack";
const RBAC = "rbac.authorization.k8s.io/v1";
const marked = (stack, kind, name, namespace, rest = {}) => ({
  apiVersion: "v1",
  kind,
  metadata: { name, namespace, labels: stack && { [LABEL]: stack } },
  ...rest,
});
const actionsIn = (objects) => objects.map(({ kind, name, entries }) => `${entries[0].action} ${kind} ${name}`);
const names = async (kind, namespace) =>
  (await getJson([kind, "-n", namespace])).items
    .map(({ metadata }) => metadata.name)
    .filter((name) => name !== "kube-root-ca.crt");

async function outcomeOf(args, stdin?) {
  const { code, stdout, stderr } = await kubedrift([...args, "-o", "json"], { stdin });
  expect(stdout, stderr).not.toBe("");
  return { code, stderr, actions: actionsIn(JSON.parse(stdout).objects) };
}

test("prune deletes the stack's undeclared objects of any kind, and nothing else", async () => {
  const [stack, elsewhere] = await Promise.all([freshNamespace("prune"), freshNamespace("prune")]);
  const declared = marked(stack, "ConfigMap", "declared", stack);
  await apply([
    declared,
    marked(stack, "ConfigMap", "old", stack),
    marked(stack, "LimitRange", "last-of-its-kind", stack),
    marked("other", "ConfigMap", "theirs", stack),
    marked(undefined, "ConfigMap", "unmarked", stack),
    marked(stack, "ConfigMap", "untouched", elsewhere),
    marked(stack, "ClusterRole", stack, undefined, { apiVersion: RBAC }),
  ]);
  await kubedrift(["ensure-secret", "db", "--key", "password", "--stack", stack, "-n", stack, "--yes"]);
  const prune = ["prune", "-f", "-", "--stack", stack];

  const refusals = await Promise.all([
    kubedrift(prune, { stdin: manifests(declared) }),
    kubedrift([...prune, "--yes"], { stdin: "# nothing\n" }),
    kubedrift([...prune, "--yes", "-f", "no-such-file"], { stdin: manifests(declared) }),
    kubedrift(["prune", "-f", "-", "--yes"], { stdin: manifests(declared) }),
    kubedrift(["prune", "--last-applied", "--kinds", "cm", "--stack", stack, "-n", stack, "--yes"]),
  ]);
  const causes = ["no terminal", "a source failed", "no-such-file", "give --stack", "cannot go by last-applied"];
  expect(refusals).toMatchObject(causes.map((cause) => ({ code: 1, stderr: expect.stringContaining(cause) })));
  expect(await outcomeOf([...prune, "--dry-run", "--yes", "cm/old"], manifests(declared))).toMatchObject({
    code: 0,
    actions: ["delete ConfigMap old"],
  });

  expect(await outcomeOf([...prune, "--yes"], manifests(declared))).toEqual({
    code: 0,
    stderr: expect.stringContaining(`warning: Secret ${stack}/db is retained`),
    actions: ["deleted LimitRange last-of-its-kind", "deleted ConfigMap old", "retained Secret db"],
  });
  expect(await names("configmaps,secrets,limitranges", stack)).toEqual(["declared", "theirs", "unmarked", "db"]);
  expect(await names("configmaps", elsewhere)).toEqual(["untouched"]);
  const widened = [...prune, "--yes", "-l", LABEL, "--kinds", "clusterroles"];
  expect((await outcomeOf(widened, manifests(declared))).actions).toEqual([`deleted ClusterRole ${stack}`]);
});

test("plan foresees what prune does, and a minted Secret is no drift", async () => {
  const stack = await freshNamespace("prune");
  const declared = marked(stack, "ConfigMap", "declared", stack);
  await apply(declared);
  await kubedrift(["ensure-secret", "db", "--key", "password", "--stack", stack, "-n", stack, "--yes"]);
  const flags = ["--stack", stack, ...lending({ exclude: [{ name: "excluded" }] })];
  const run = (...args) => declaring(stack, [declared], [...args, ...flags, "-o", "json"]);
  const calm = await Promise.all([run("diff", "--orphans"), run("plan")]);
  expect(calm.map(({ code }) => code)).toEqual([0, 0]);

  await apply([marked(stack, "LimitRange", "rare", stack), marked(stack, "ConfigMap", "excluded", stack)]);
  const [plan, spared] = await Promise.all([run("plan"), run("plan", "cm/excluded")]);
  const planned = JSON.parse(plan.stdout).objects.map(({ action, name }) => `${action} ${name}`);
  expect(planned.sort()).toEqual(["delete rare", "noop db", "noop declared", "noop excluded"]);
  expect(spared).toMatchObject({ code: 2, stdout: expect.stringContaining("the policy excludes it") });
  expect(actionsIn(JSON.parse((await run("prune", "--yes")).stdout).objects).sort()).toEqual([
    "deleted LimitRange rare",
    "left ConfigMap excluded",
    "retained Secret db",
  ]);
  expect(actionsIn(JSON.parse((await run("teardown", "--yes")).stdout).objects)).toContain(
    "deleted ConfigMap declared",
  );
  expect(await names("configmaps,secrets,limitranges", stack)).toEqual(["excluded", "db"]);
});

test("a kind that cannot be listed and a refused delete are unresolved, and the rest is done", async () => {
  const stack = await freshNamespace("prune");
  const declared = marked(stack, "ConfigMap", "declared", stack);
  await apply([declared, marked(stack, "ConfigMap", "old", stack), marked(stack, "LimitRange", "old", stack)]);
  const { kubeconfig } = await serviceAccount(stack, [
    { apiGroups: [""], resources: ["configmaps"], verbs: ["get", "list", "delete"] },
    { apiGroups: [""], resources: ["limitranges"], verbs: ["list"] },
  ]);
  const args = ["prune", "-f", "-", "--stack", stack, "-y", "--kinds", "cm,limits,secrets", "--kubeconfig", kubeconfig];
  expect(await outcomeOf(args, manifests(declared))).toMatchObject({
    code: 2,
    actions: ["failed LimitRange old", "deleted ConfigMap old", "unobserved Secret *"],
  });
});

test("teardown keeps to its scope, and spares a Namespace with a minted Secret or with others' objects", async () => {
  const [stack, shared, own] = await Promise.all([1, 2, 3].map(() => freshNamespace("teardown")));
  const service = { spec: { selector: { app: "web" }, ports: [{ port: 80 }] } };
  await apply([
    ...[stack, shared, own].map((name) => marked(stack, "Namespace", name)),
    marked(stack, "ConfigMap", "settings", stack),
    marked(undefined, "ConfigMap", "theirs", shared),
    marked(stack, "Service", "web", own, service),
    marked(stack, "ClusterRole", stack, undefined, { apiVersion: RBAC }),
  ]);
  await kubedrift(["ensure-secret", "db", "--key", "password", "-n", stack, "--yes"]);
  await expect.poll(() => names("endpoints", own)).toEqual(["web"]);

  const here = await outcomeOf(["teardown", "--stack", stack, "-n", stack, "--yes"]);
  expect(here).toMatchObject({ code: 0, stderr: expect.stringContaining(`Namespace ${stack} is retained`) });
  expect(here.actions.filter((action) => !action.startsWith("left"))).toEqual([
    "deleted ConfigMap settings",
    `retained Namespace ${stack}`,
  ]);
  const all = await outcomeOf(["teardown", "--stack", stack, "-A", "--yes"]);
  expect(all.actions.slice(0, 3)).toEqual([
    "deleted Service web",
    `deleted ClusterRole ${stack}`,
    `deleted Namespace ${own}`,
  ]);
  expect(all.actions.slice(3).sort()).toEqual([`declined Namespace ${shared}`, `retained Namespace ${stack}`]);
  expect(all.code).toBe(2);
  expect(await names("secrets", stack)).toEqual(["db"]);
});

test("a definition goes only with the last of its objects", async () => {
  const stack = await freshNamespace("teardown");
  const group = `${stack}.example.com`;
  const version = { name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } };
  const spec = { group, scope: "Namespaced", names: { kind: "Part", plural: "parts" }, versions: [version] };
  const crd = `parts.${group}`;
  await apply(
    marked(stack, "CustomResourceDefinition", crd, undefined, { apiVersion: "apiextensions.k8s.io/v1", spec }),
  );
  await untilEstablished([crd]);
  const part = (owner, name) => marked(owner, "Part", name, stack, { apiVersion: `${group}/v1` });
  await apply([part(stack, "ours"), part(undefined, "theirs")]);
  const teardown = ["teardown", "--stack", stack, "-A", "--kinds", `crd,${crd}`];
  expect((await outcomeOf([...teardown, "--yes"])).actions).toEqual([
    "deleted Part ours",
    `declined CustomResourceDefinition ${crd}`,
  ]);
  await apply(part(stack, "theirs"));
  expect((await outcomeOf([...teardown, "--dry-run"])).actions).toEqual([
    "delete Part theirs",
    `delete CustomResourceDefinition ${crd}`,
  ]);
});

test("what changes between the plan and the delete is checked again", async () => {
  const stack = await freshNamespace("race");
  const maps = ["edited", "replaced", "unmarked", "vanished"].map((name) => marked(stack, "ConfigMap", name, stack));
  await apply([marked(stack, "Namespace", stack), ...maps]);
  const { transport } = await connect({ execPlugins: [] });
  onTestFinished(() => transport.close());
  const discovery = new ServerDiscovery(transport);
  const cluster = { discovery, observer: directObserver(transport), lister: directLister(transport) };
  const { signal } = new AbortController();
  const extent = { namespaces: [stack], outside: { action: "left" }, choices: [], kinds: ["cm", "ns"] };
  const proposal = await proposeTeardown({ stack, cluster, transport, mask: nameMask([]) }, extent, signal);
  expect(proposal.steps.map(({ entries }) => entries[0].action)).toEqual(Array(5).fill("delete"));

  await kubectl(["annotate", "cm/edited", "a=b", "-n", stack]);
  await kubectl(["label", "cm/unmarked", `${LABEL}-`, "-n", stack]);
  await kubectl(["delete", "cm/replaced", "cm/vanished", "-n", stack]);
  await apply(maps[1]);
  const steps = await proposal.carryOut(signal);
  expect(actionsIn(steps.map(({ object, entries }) => ({ ...object, entries })))).toEqual([
    "deleted ConfigMap edited",
    "declined ConfigMap replaced",
    "declined ConfigMap unmarked",
    "deleted ConfigMap vanished",
    `declined Namespace ${stack}`,
  ]);
  expect(await names("configmaps", stack)).toEqual(["replaced", "unmarked"]);
});
