import { expect, test } from "vitest";
import { enforcing } from "./support/enforce.ts";
import { chart, helmIn, releaseSecret } from "./support/helm.ts";
import { apply, freshNamespace, kubectl } from "./support/kubectl.ts";
import { kubedrift } from "./support/kubedrift.ts";
import { base64, leaksIn, markedObjects, marker, plantMarkers } from "./support/markers.ts";
import { configMap, manifests } from "./support/policy.ts";
import { serviceAccount } from "./support/service-account.ts";

const secret = (name: string, stringData: object) => ({
  apiVersion: "v1",
  kind: "Secret",
  metadata: { name },
  stringData,
});

test("Jobs, Pods, hooks and Secrets without values are not recreated, and a changed source waits for its deployer", async () => {
  const { namespace, policy, start, paint, colour, leaves, writes } = await enforcing();
  const spec = { restartPolicy: "Never", containers: [{ name: "a", image: "a:1" }] };
  const never = [
    { apiVersion: "batch/v1", kind: "Job", metadata: { name: "job" }, spec: { template: { spec } } },
    { apiVersion: "v1", kind: "Pod", metadata: { name: "pod" }, spec },
    { ...configMap("hook"), metadata: { name: "hook", annotations: { "helm.sh/hook": "pre-install" } } },
    secret("frame", { password: "" }),
  ];
  const declined = ["frame", "job", "pod"].map((name) => `${name} declined`);
  const source = (shade: string) =>
    configMap("source", { all: manifests(...never, configMap("a", { colour: shade }), configMap("b")) });
  await apply([source("blue"), configMap("a"), configMap("b")], ["-n", namespace]);
  await policy.apply({ mode: "Enforce", serviceAccountName: "fixer", sources: [{ configMap: { name: "source" } }] });
  await start(["--allow-enforce", "--enforce-grace=1h"]);
  await leaves(...declined);

  await apply(source("green"), ["-n", namespace]);
  await paint("b", "red");
  await expect.poll(() => colour("b")).toBe("blue");
  await leaves("a waiting", ...declined);
  expect(new Set(writes().map(({ objectRef }) => objectRef.name))).toEqual(new Set(["b"]));
});

test("a recreated object takes the next helm upgrade, and a release is left alone during one", async () => {
  const { namespace, policy, run, get, start, enforcement, paint, colour, leaves } = await enforcing();
  const helm = await helmIn(namespace);
  await helm("install", "shop", chart([configMap("a")]));
  await run("delete", "configmap", "a");
  await policy.apply({ mode: "Enforce", serviceAccountName: "fixer", sources: [{ helmRelease: { name: "shop" } }] });
  await start();
  await policy.becomes("Clean");
  expect((await get("configmap/a")).metadata.annotations["meta.helm.sh/release-namespace"]).toBe(namespace);
  const green = configMap("a", { colour: "green" });
  await helm("upgrade", "shop", chart([green]));
  expect((await policy.check()).enforcement.corrections).toMatchObject([{ action: "created" }]);

  const pending = releaseSecret("shop", JSON.stringify({ info: {}, manifest: manifests(green) }), 3, "pending-upgrade");
  await apply(pending, ["-n", namespace]);
  await paint("a", "red");
  await leaves("a waiting");
  expect(await colour("a")).toBe("red");
  await run("delete", "secret", pending.metadata.name);
  await expect.poll(async () => (await enforcement()).corrections.length).toBe(2);
  expect(await colour("a")).toBe("green");
});

test("secrets are put back as they were declared, never as digests, and no output has one", async () => {
  const { namespace, policy, run, get, start, enforce, enforcement, events } = await enforcing();
  await plantMarkers(namespace);
  await apply(
    { ...secret("applied", { key: marker("applied") }), metadata: { name: "applied", labels: { by: "hand" } } },
    ["-n", namespace],
  );
  await run("patch", "secret", "applied", "-p", JSON.stringify({ stringData: { key: marker("edited") } }));
  const refused = {
    ...configMap("refused"),
    metadata: { name: "refused", labels: { password: `${marker("label")}!` } },
  };
  const inline = manifests(...markedObjects("declared"), secret("gone", { key: marker("gone") }), refused);
  await enforce([], {
    sources: [{ inline }, { lastApplied: { kinds: ["Secret"], selector: { matchLabels: { by: "hand" } } } }],
    compare: { secretValues: true },
  });
  const operator = await start();

  const names = async () => new Set((await enforcement())?.corrections.map(({ name }) => name));
  await expect.poll(names).toEqual(new Set(["applied", "gone", "login", "settings", "web"]));
  expect((await get("secret/applied")).data.key).toBe(base64(marker("applied")));
  expect((await get("secret/gone")).data.key).toBe(base64(marker("gone")));
  expect((await get("secret/login")).data.plain).toBe(base64(marker("string-data-declared")));
  await expect.poll(async () => (await events()).length).toBeGreaterThan(10);
  const shown = await kubedrift(["show", "app", "-n", namespace]);
  const outputs = {
    report: await policy.reported(),
    status: await policy.status(),
    events: await events(),
    log: operator.logs(),
    shown,
  };
  expect(outputs.report.enforcement.uncorrected).toContainEqual(
    expect.objectContaining({ name: "refused", reason: "failed" }),
  );
  expect(leaksIn(outputs)).toEqual([]);
});

test("nothing is written in a namespace that is being deleted", async () => {
  const { namespace, policy, start, enforce, leaves, enforcement, writes } = await enforcing(undefined, {
    clusterWide: true,
  });
  const doomed = await freshNamespace("doomed");
  const kept = (colour: string) => ({
    ...configMap("a", { colour }),
    metadata: { name: "a", namespace: doomed, finalizers: ["example.com/keep"] },
  });
  await apply(kept("red"));
  await kubectl(["delete", "namespace", doomed, "--wait=false"]);
  await enforce([configMap("b", {}, doomed)]);
  await start(["--allow-enforce", "--trusted-namespace", namespace]);
  await leaves("b waiting");
  expect((await enforcement()).uncorrected[0].message).toBe("its namespace is being deleted");
  expect((await policy.check()).summary.missing).toBe(1);
  expect(writes()).toEqual([]);
});

test("a tenant is told that another namespace is being deleted only if the account may read it", async () => {
  const { namespace, start, enforce, enforcement } = await enforcing(undefined, { clusterWide: true });
  const [hidden, shown] = await Promise.all([freshNamespace("hidden"), freshNamespace("shown")]);
  const absent = `${hidden}-not`;
  const reader = [
    { apiGroups: [""], resources: ["configmaps"], verbs: ["get"] },
    { apiGroups: [""], resources: ["namespaces"], verbs: ["get"], resourceNames: [shown] },
  ];
  await serviceAccount(namespace, reader, { name: "reader", clusterWide: true });
  for (const doomed of [hidden, shown]) {
    await apply({ ...configMap("a"), metadata: { name: "a", namespace: doomed, finalizers: ["example.com/keep"] } });
    await kubectl(["delete", "namespace", doomed, "--wait=false"]);
  }
  const declared = [absent, hidden, shown].map((each) => configMap("b", {}, each));
  await enforce(declared, { serviceAccountName: "reader" });
  await start();
  await expect.poll(async () => (await enforcement())?.uncorrected.length).toBe(3);

  const { uncorrected } = await enforcement();
  const toldOf = (name) => {
    const { reason, message } = uncorrected.find((entry) => entry.namespace === name);
    return `${reason}: ${message.replaceAll(name, "NAMESPACE")}`;
  };
  expect(toldOf(hidden)).toBe(toldOf(absent));
  expect(toldOf(shown)).toBe("waiting: its namespace is being deleted");
});
