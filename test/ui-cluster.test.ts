import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { installCrds } from "./support/crds.ts";
import { etcdAt } from "./support/etcd.ts";
import { tempFile } from "./support/files.ts";
import { apply, getJson, kubectl } from "./support/kubectl.ts";
import { startOperator } from "./support/kubedrift.ts";
import { configMap, manifests, policyIn } from "./support/policy.ts";
import { privateCluster } from "./support/private-cluster.ts";
import { serviceAccount } from "./support/service-account.ts";
import { startUi } from "./support/ui.ts";

const failure = (status, reason) => ({ status, body: { error: { reason } } });

test("one process sees the CRDs come, a report go bad, and the API server die and return", async () => {
  const cluster = await privateCluster();
  const { env } = cluster;
  const ui = await startUi([], { env });
  expect(await ui.get("overview")).toMatchObject(failure(503, "crds-not-installed"));
  expect((await ui.json("policies/one/app")).error.message).toContain("kubedrift crds | kubectl apply");
  await installCrds(cluster);
  await expect.poll(() => ui.json("overview")).toMatchObject({ policies: 0 });

  const operator = await startOperator([], { env });
  for (const name of ["one", "two"]) {
    await apply([{ apiVersion: "v1", kind: "Namespace", metadata: { name } }, configMap("settings", {}, name)], [], {
      env,
    });
    await policyIn(name, "app", env).apply({ sources: [{ inline: manifests(configMap("settings", {})) }] });
  }
  await expect.poll(() => ui.json("overview")).toMatchObject({ policies: 2, clean: 2 });
  expect((await ui.json("overview")).scope).toEqual({
    context: expect.any(String),
    server: cluster.server,
    lacking: [],
  });
  await expect.poll(async () => (await ui.json("policies/one/app/history")).items).toHaveLength(1);
  await operator.stop();

  const rules = [{ apiGroups: ["kubedrift.dev"], resources: ["*"], verbs: ["list", "watch"] }];
  const listing = [{ apiGroups: [""], resources: ["namespaces"], verbs: ["list"] }];
  await serviceAccount("default", listing, { name: "tenant", clusterWide: true, env });
  const { user, token, kubeconfig } = await serviceAccount("default", rules, { name: "tenant", env });
  await kubectl(["create", "role", "r", "-n", "two", "--verb=list,watch", "--resource=driftpolicies,driftreports"], {
    env,
  });
  await kubectl(["create", "rolebinding", "r", "-n", "two", "--role=r", `--user=${user}`], { env });
  const tenant = await startUi(["--kubeconfig", kubeconfig]);
  await expect
    .poll(() => tenant.json("policies"))
    .toMatchObject({
      items: [{ namespace: "two" }],
      scope: { namespaces: ["default", "two"], lacking: [{ what: "heartbeat" }] },
    });
  const expired = tempFile("kubeconfig", readFileSync(kubeconfig, "utf8").replace(token, "expired"));
  expect(await (await startUi(["--kubeconfig", expired])).get("overview")).toMatchObject(failure(401, "unauthorized"));

  const etcd = etcdAt(cluster.etcdUrl);
  const { name } = (await getJson(["driftsnapshots", "-n", "one"], { env })).items[0].metadata;
  await etcd.edit("/registry/kubedrift.dev/driftreports/one/app", ({ status }) => (status.verdict = "Fine"));
  await etcd.edit(`/registry/kubedrift.dev/driftsnapshots/one/${name}`, ({ spec }) => (spec.verdict = "Fine"));
  const damaged = { policies: 2, clean: 1, notReady: 1 };
  await expect.poll(() => ui.json("overview")).toMatchObject(damaged);
  await expect.poll(async () => (await ui.json("policies/one/app")).notReady).toMatch(/corrupt.*status\.verdict/);
  await expect.poll(() => ui.json("policies/one/app/history")).toMatchObject({ items: [], unreadable: [{ name }] });
  expect(await ui.get(`policies/one/app/history/${name}`)).toMatchObject(failure(422, "unreadable"));

  const routes = ["overview", "policies", "policies/two/app", "policies/two/app/history"];
  const answers = () => Promise.all(routes.map((route) => ui.get(route)));
  await answers();
  await cluster.apiServer.stop();
  await expect.poll(answers).toMatchObject(routes.map(() => failure(502, "unreachable")));
  await cluster.apiServer.start();
  await expect.poll(answers).toMatchObject([{ body: damaged }, { status: 200 }, { status: 200 }, { status: 200 }]);
});
