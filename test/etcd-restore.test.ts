import { cpSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { installCrds } from "./support/crds.ts";
import { etcdAt } from "./support/etcd.ts";
import { hidingProxy } from "./support/hiding-proxy.ts";
import { apply, freshNamespace, getJson, kubectl } from "./support/kubectl.ts";
import { startOperator } from "./support/kubedrift.ts";
import { configMap, manifests, policyIn } from "./support/policy.ts";
import { privateCluster } from "./support/private-cluster.ts";
import { startUi } from "./support/ui.ts";

const declaring = (colour) => ({ sources: [{ inline: manifests(configMap("settings", { colour })) }] });

test("after etcd is restored, every operator and the page see the cluster as it is again", async () => {
  const cluster = await privateCluster();
  const { env } = cluster;
  await installCrds(cluster);
  // `paused` reconnects only when the revision has passed the one that it knew.
  const namespaces = ["direct", "proxied", "paused"];
  const everywhere = (object) =>
    apply(
      namespaces.map((namespace) => ({ ...object, metadata: { ...object.metadata, namespace } })),
      ["--server-side"],
      { env },
    );
  const policy = (name, spec) => ({
    apiVersion: "kubedrift.dev/v1alpha1",
    kind: "DriftPolicy",
    metadata: { name },
    spec,
  });
  await apply(
    namespaces.map((name) => ({ apiVersion: "v1", kind: "Namespace", metadata: { name } })),
    [],
    { env },
  );
  await everywhere(configMap("settings"));
  await everywhere(policy("app", declaring("blue")));
  await everywhere(policy("edited", declaring("blue")));

  const inline = manifests(configMap("settings", undefined, "direct"));
  const metadata = { name: "all", labels: { shard: "cluster" } };
  await apply({ ...policy("all", { sources: [{ inline }] }), kind: "ClusterDriftPolicy", metadata }, [], { env });
  const clusterVerdict = async () => (await getJson(["clusterdriftpolicy", "all"], { env })).status?.verdict;

  const home = await freshNamespace();
  const value = readFileSync(env.KUBECONFIG, "utf8");
  await apply({ apiVersion: "v1", kind: "Secret", metadata: { name: "far", namespace: home }, stringData: { value } });
  const remote = policyIn(home);
  await remote.apply({
    ...declaring("blue"),
    targetNamespace: "direct",
    cluster: { kubeConfigSecretRef: { name: "far" } },
  });

  const proxied = await hidingProxy(env.KUBECONFIG);
  const [paused, ui] = await Promise.all([
    startOperator("paused", { env }),
    startUi([], { env }),
    startOperator("direct", { env }),
    startOperator([], { args: ["--shard-selector", "shard=cluster"], env }),
    startOperator("proxied", { env: { KUBECONFIG: proxied } }),
    startOperator(home, { args: ["--allow-host", "127.0.0.1"] }),
  ]);
  const verdicts = async (...wanted) => {
    const { items = [] } = await ui.json("policies");
    // No garbage collector runs after the restore, so a report can outlast its policy.
    const existing = items.filter(({ stale }) => !stale.includes("its policy no longer exists"));
    return existing
      .filter(({ namespace, name }) => wanted.includes(namespace) && !name.endsWith("all"))
      .map(({ name, verdict }) => `${name} ${verdict}`);
  };
  const become = async (expected, ...wanted) => {
    const all = wanted.flatMap(() => expected);
    await expect.poll(() => verdicts(...wanted), { timeout: 60_000 }).toEqual(all);
  };
  await become(["app Clean", "edited Clean"], ...namespaces);
  await remote.becomes("Clean");
  await expect.poll(clusterVerdict).toBe("Clean");

  const [data, backup] = [join(cluster.directory, "etcd"), join(cluster.directory, "backup")];
  process.kill(cluster.etcd.pid, "SIGSTOP");
  cpSync(data, backup, { recursive: true });
  process.kill(cluster.etcd.pid, "SIGCONT");
  const write = async (count) => {
    for (let i = 0; i < count; i++) await etcdAt(cluster.etcdUrl).put("/elsewhere", String(i));
  };
  await write(300);
  // Each watch learns of the later revision. The restore undoes this generation of `edited`, and another takes its number.
  await everywhere(configMap("bystander"));
  await everywhere(policy("edited", declaring("green")));
  await everywhere(policy("lost", declaring("blue")));
  await become(["app Clean", "edited Drifted", "lost Clean"], ...namespaces);

  process.kill(paused.pid, "SIGSTOP");
  await Promise.all([cluster.controllerManager.stop(), cluster.apiServer.stop(), cluster.etcd.stop()]);
  rmSync(data, { recursive: true });
  renameSync(backup, data);
  await cluster.etcd.start();
  await cluster.apiServer.start();
  await everywhere(configMap("settings", { colour: "red" }));
  await everywhere(policy("edited", declaring("red")));
  await everywhere(policy("new", declaring("red")));

  const recovered = ["app Drifted", "edited Clean", "new Clean"];
  await become(recovered, "direct", "proxied");
  await remote.becomes("Drifted");
  await expect.poll(clusterVerdict).toBe("Drifted");
  // Each snapshot has the changes since the one before it, and none names one that the restore lost.
  const history = async () => {
    const { items } = await getJson(["driftsnapshots", "-n", "direct", "-l", "kubedrift.dev/policy=edited"], { env });
    return items.map(({ spec }, at) => spec.changes.from === items[at - 1]?.spec.takenAt);
  };
  await expect.poll(async () => (await history()).length).toBeGreaterThan(1);
  expect(await history()).not.toContain(false);
  await write(600);
  process.kill(paused.pid, "SIGCONT");
  await become(recovered, "paused");

  await kubectl(["delete", "configmap", "-A", "--field-selector=metadata.name=settings"], { env });
  await become(["app Drifted", "edited Drifted", "new Drifted"], ...namespaces);
});
