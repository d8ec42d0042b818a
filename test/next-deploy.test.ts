// After every kind of write, the real deployer can still change a field and remove one.
import { expect, test } from "vitest";
import { declaring } from "./support/applying.ts";
import { DEPLOYERS } from "./support/deployers.ts";
import { enforcing } from "./support/enforce.ts";
import { apply, freshNamespace, getJson, kubectl } from "./support/kubectl.ts";
import { kubedrift } from "./support/kubedrift.ts";
import { configMap } from "./support/policy.ts";
import { deployment } from "./support/revert.ts";

const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

/** From version 1 to 2, each object has a field that changes and one that goes. */
function app(name, version) {
  const first = version === 1;
  const metadata = { name, labels: { write: name, version: `v${version}`, ...(first && { old: "yes" }) } };
  const ports = [{ name: "web", port: 80, targetPort: 8080 + version }, ...(first ? [{ name: "old", port: 81 }] : [])];
  const env = first ? { env: [{ name: "OLD", value: "1" }] } : {};
  return [
    { apiVersion: "v1", kind: "Service", metadata, spec: { ports } },
    { apiVersion: "v1", kind: "Secret", metadata, data: { key: btoa(`${version}`), ...(first && { old: "eA==" }) } },
    { ...deployment(name, { image: `web:${version}`, ...env }), metadata },
  ];
}

const named = (name) => ["Service", "Secret", "Deployment"].map((kind) => `${kind}/${name}`);
const WRITES = ["reverted", "created", "updated", "corrected", "recreated"];
const EDIT = JSON.stringify({ metadata: { labels: { version: "by-hand", old: null } } });

test.each([
  ["kubectl apply", "manifests"],
  ["kubectl apply --server-side", "manifests"],
  ["Helm 3", "release"],
  ["Helm 4", "release"],
  ["Helm 4", "manifests"],
])("%s deploys a change after every kind of write from its %s", async (name, source) => {
  const { namespace, run, start, enforce, enforcement, policy } = await enforcing();
  const deploy = DEPLOYERS[name](namespace);
  const all = (version) => [configMap("untouched"), ...WRITES.flatMap((write) => app(write, version))];
  await deploy(all(1));
  await Promise.all([
    run("delete", ...named("created"), ...named("recreated")),
    run("patch", ...["reverted", "updated", "corrected"].flatMap(named), "-p", EDIT),
    run("set", "image", "deploy/reverted", "deploy/updated", "deploy/corrected", "web=web:9"),
  ]);

  const command = (...args) =>
    source === "release" ? kubedrift([...args, "--helm=shop", "-n", namespace]) : declaring(namespace, all(1), args);
  const results = await Promise.all([
    command("revert", "--yes", ...named("reverted")),
    command("apply", "--yes", ...named("created")),
    command("apply", "--yes", "--force-conflicts", ...named("updated")),
  ]);
  expect(results).toMatchObject([{ code: 0 }, { code: 0 }, { code: 0 }]);
  await enforce(all(1), source === "release" ? { sources: [{ helmRelease: { name: "shop" } }] } : {});
  await start();
  await policy.becomes("Clean");
  expect(new Set((await enforcement()).corrections.map((entry) => entry.name))).toEqual(new Set(WRITES.slice(3)));
  await run("delete", "driftpolicy", "app");

  await deploy(all(2));
  const { stdout } = await declaring(namespace, all(2), ["diff", "--secret-values", "-o", "json"]);
  expect(JSON.parse(stdout)).toMatchObject({ verdict: "Clean", findings: [] });
  const { items } = await getJson(["services", "-n", namespace]);
  const releases = items.map(({ metadata }) => metadata.annotations?.["meta.helm.sh/release-name"]);
  expect(releases).toEqual(WRITES.map(() => (name.startsWith("Helm") ? "shop" : undefined)));
});

test.each([
  [["--server-side=false"], ["cm/app"], { a: "2" }],
  [["--server-side=false"], [], { a: "2" }],
  [["--server-side", "--field-manager=ci"], ["cm/app"], { a: "2", b: "1" }],
  [["--server-side"], [], { a: "2", b: "1" }],
])("with nothing to tell the deployer, kubectl apply %j follows apply %j", async (flags, names, data) => {
  const namespace = await freshNamespace("deploy");
  await declaring(namespace, [configMap("app", { a: "1", b: "1" })], ["apply", "--yes", ...names]);
  await apply(configMap("app", { a: "2" }), ["-n", namespace, ...flags]);
  expect((await getJson(["cm/app", "-n", namespace])).data).toEqual(data);
});

test("the only object of a release, and an object that Flux labels, go back to their deployers", async () => {
  const namespace = await freshNamespace("deploy");
  const helm = DEPLOYERS["Helm 4"](namespace);
  await helm([configMap("app", { a: "1", b: "1" })]);
  await kubectl(["delete", "cm/app", "-n", namespace]);
  await kubedrift(["apply", "--yes", "--helm=shop", "-n", namespace]);
  await helm([configMap("app", { a: "2" })]);

  const metadata = { name: "flux", labels: { "kustomize.toolkit.fluxcd.io/name": "app" } };
  await declaring(namespace, [{ ...configMap("flux", { a: "1", b: "1" }), metadata }], ["apply", "--yes"]);
  const asFlux = ["-n", namespace, "--server-side", "--field-manager=kustomize-controller"];
  await apply({ ...configMap("flux", { a: "2" }), metadata }, asFlux);
  const { items } = await getJson(["cm/app", "cm/flux", "-n", namespace]);
  expect(items.map(({ data }) => data)).toEqual([{ a: "2" }, { a: "2" }]);
});

test.each(["apply", "revert"])("kubectl removes a field that only %s has written", async (command) => {
  const namespace = await freshNamespace("deploy");
  const objects = (values) => [
    configMap("app", values),
    {
      apiVersion: "v1",
      kind: "Secret",
      metadata: { name: "app" },
      data: Object.fromEntries(Object.keys(values).map((key) => [key, "eA=="])),
    },
  ];
  await apply(objects({ a: "1" }), ["-n", namespace]);
  expect(await declaring(namespace, objects({ a: "1", b: "1" }), [command, "--yes"])).toMatchObject({ code: 0 });
  expect(await kubedrift(["diff", "--last-applied", "--kinds=cm,secret", "-n", namespace])).toMatchObject({ code: 0 });
  await apply(objects({ a: "1" }), ["-n", namespace]);
  const { items } = await getJson(["cm/app", "secret/app", "-n", namespace]);
  expect(items.map(({ data }) => Object.keys(data))).toEqual([["a"], ["a"]]);
});

test("a Secret's values are not copied into an annotation on a guess", async () => {
  const namespace = await freshNamespace("deploy");
  await declaring(namespace, app("app", 1), ["apply", "--yes"]);
  const { items } = await getJson(["secret/app", "service/app", "-n", namespace]);
  expect(items.map(({ metadata }) => metadata.annotations?.[LAST_APPLIED] !== undefined)).toEqual([false, true]);
});
