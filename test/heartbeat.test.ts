import { expect, inject, test } from "vitest";
import { chartAccount } from "./support/chart.ts";
import { tempFile } from "./support/files.ts";
import { apply, freshNamespace, getJson, kubectl } from "./support/kubectl.ts";
import { kubedrift, startOperator } from "./support/kubedrift.ts";
import { expectUsable, textOf, useBrowser } from "./support/page.ts";
import { configMap, manifests, policyIn } from "./support/policy.ts";
import { serviceAccount } from "./support/service-account.ts";
import { startUi } from "./support/ui.ts";

const open = useBrowser();
const spec = { sources: [{ inline: manifests(configMap("settings")) }], interval: "6h" };
const READ = ["get", "list", "watch"];
const READ_REPORTS = { apiGroups: ["kubedrift.dev"], resources: ["*"], verbs: READ };
const OPERATE = [
  { apiGroups: ["kubedrift.dev"], resources: ["*"], verbs: ["*"] },
  { apiGroups: ["*"], resources: ["*"], verbs: READ },
];

test("when one shard's operator is killed, its reports go stale for every reader, under one banner", async () => {
  const [home, namespace] = await Promise.all([freshNamespace(), freshNamespace()]);
  const values = { watchNamespaces: [namespace], shards: ["b"], rbac: { aggregate: false } };
  const env = {
    KUBECONFIG: await chartAccount(inject("cluster"), { name: `kubedrift-${home}`, namespace: home, values }),
  };
  const start = (selector) => startOperator(namespace, { env, args: ["--shard-selector", selector] });
  const [app, shop, other] = ["app", "shop", "other"].map((name) => policyIn(namespace, name));
  await apply(configMap("settings"), ["-n", namespace]);
  await Promise.all([
    app.apply(spec),
    shop.apply({ sources: spec.sources, schedule: "0 0 1 1 *" }),
    other.apply(spec, { labels: { "kubedrift.dev/shard": "b" } }),
  ]);
  const [operator, { kubeconfig }] = await Promise.all([
    start("kubedrift.dev/shard notin (b)"),
    serviceAccount(namespace, [READ_REPORTS]),
    start("kubedrift.dev/shard=b"),
  ]);
  const [{ heartbeat }] = await Promise.all([app, shop, other].map((policy) => policy.becomes("Clean")));
  const lease = ["lease", heartbeat.name, "-n", home];
  expect((await getJson(lease)).spec.leaseDurationSeconds).toBe(70);

  const show = (name, clockOffsetMs = 0) => {
    const skew = tempFile("skew.cjs", `const { now } = Date; Date.now = () => now() + ${clockOffsetMs};`);
    return kubedrift(["show", name, "--kubeconfig", kubeconfig], { env: { NODE_OPTIONS: `--require ${skew}` } });
  };
  expect(await show("app", 3_600_000)).toMatchObject({ code: 0, stderr: expect.not.stringContaining("heartbeat") });

  await operator.stop("SIGKILL");
  // Shortens the wait, and dates the renewal as an operator whose clock is far ahead would have.
  const shortened = { spec: { leaseDurationSeconds: 1, renewTime: "2099-01-01T00:00:00.000000Z" } };
  await kubectl(["patch", ...lease, "--field-manager=kubedrift", "--type=merge", "-p", JSON.stringify(shortened)]);
  await expect
    .poll(() => show("app", -3_600_000))
    .toMatchObject({ code: 3, stdout: expect.stringContaining("Stale: the operator is not running") });
  expect((await show("other")).code).toBe(0);

  const ui = await startUi(["-n", namespace, "--kubeconfig", kubeconfig]);
  const page = await open(ui.url);
  await expect
    .poll(textOf(page.locator(".notice")))
    .toMatch(/^2 reports are stale\. The operator is not running[^|]*$/);
  expect(await textOf(page.locator(".pulse"))()).toBe("Operator down");
  expect(await textOf(page.locator(".badge"))()).toBe("Was clean | Was clean | Clean");
  expect(await textOf(page.locator("table"))()).not.toContain("operator");
  await expectUsable(page, "operator-down");
  await page.getByRole("link", { name: "app", exact: true }).click();
  await expect.poll(textOf(page.locator(".notice", { hasText: "stale" }))).toMatch(/^1 report is stale[^|]*$/);

  const { metadata } = await shop.get("driftreport");
  await start("kubedrift.dev/shard notin (b)");
  await expect.poll(textOf(page.locator(".pulse"))).toBe("Live");
  expect((await show("shop")).code).toBe(0);
  expect((await shop.get("driftreport")).metadata.resourceVersion).toBe(metadata.resourceVersion);
});

test("an operator that may not renew its heartbeat warns, and its reports name none", async () => {
  const namespace = await freshNamespace();
  const electing = { apiGroups: ["coordination.k8s.io"], resources: ["leases"], verbs: ["create"] };
  const { kubeconfig } = await serviceAccount(namespace, [...OPERATE, electing]);
  await apply(configMap("settings"), ["-n", namespace]);
  await policyIn(namespace).apply(spec);
  const operator = await startOperator(namespace, { env: { KUBECONFIG: kubeconfig } });
  expect((await policyIn(namespace).becomes("Clean")).heartbeat).toBeUndefined();
  expect(operator.logs()).toMatch(/cannot renew the heartbeat Lease .*Grant it get, create and update/);
  expect((await getJson(["leases", "-n", namespace])).items).toEqual([]);
  expect((await kubedrift(["show", "app", "-n", namespace])).code).toBe(0);
});

test("a namespace that the operator can no longer watch is stale, alone; a reader without the right is told", async () => {
  const [home, lost] = await Promise.all([freshNamespace(), freshNamespace()]);
  const leases = { apiGroups: ["coordination.k8s.io"], resources: ["leases"], verbs: ["create", "update"] };
  const account = await serviceAccount(home, [...OPERATE, leases]);
  const binding = ["rolebinding", "operator", "-n", lost];
  await kubectl(["create", ...binding, "--clusterrole=cluster-admin", `--user=${account.user}`]);
  for (const namespace of [home, lost]) {
    await apply(configMap("settings"), ["-n", namespace]);
    await policyIn(namespace).apply(spec);
  }
  await startOperator([home, lost], { env: { KUBECONFIG: account.kubeconfig }, args: ["--home-namespace", home] });
  await Promise.all([home, lost].map((namespace) => policyIn(namespace).becomes("Clean")));
  await kubectl(["delete", ...binding]);

  const { kubeconfig } = await serviceAccount(home, [READ_REPORTS]);
  expect(await kubedrift(["show", "--kubeconfig", kubeconfig])).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/may not read the operator's heartbeat.*Ask for get on the Lease/),
  });
  const ui = await startUi(["-n", home, "--kubeconfig", kubeconfig]);
  expect(await ui.json("overview")).toMatchObject({ clean: 1, scope: { lacking: [{ what: "heartbeat" }] } });

  await expect
    .poll(() => kubedrift(["show", "-n", lost]), { interval: 1000 })
    .toMatchObject({ code: 3, stdout: expect.stringContaining("the operator cannot watch") });
  expect((await kubedrift(["show", "-n", home])).code).toBe(0);
});
