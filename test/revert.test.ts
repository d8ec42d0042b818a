import { expect, test } from "vitest";
import { DEPLOYERS } from "./support/deployers.ts";
import { tempFile } from "./support/files.ts";
import { apply, freshNamespace, getJson, kubectl } from "./support/kubectl.ts";
import { kubedrift } from "./support/kubedrift.ts";
import { leaksIn, markedObjects, plantMarkers } from "./support/markers.ts";
import { configMap, manifests } from "./support/policy.ts";
import { diffReport } from "./support/report.ts";
import { deployment } from "./support/revert.ts";

const patch = (namespace, object, changes) =>
  kubectl(["patch", object, "-n", namespace, "-p", JSON.stringify(changes)]);
const dataOf = async (namespace, name) => (await getJson(["configmap", name, "-n", namespace])).data;

test("revert plans, refuses without a terminal, writes, and counts what it could not resolve", async () => {
  const namespace = await freshNamespace("revert");
  await apply([configMap("settings", { colour: "red", extra: "1", size: "9" })], ["-n", namespace]);
  const declared = manifests(configMap("settings", { colour: "blue", size: "1" }), configMap("lost"));
  const spec = {
    sources: [{ inline: declared }],
    heldElsewhere: [{ target: { name: "settings" }, path: ".data.size", by: "sizer", reason: "grows" }],
  };
  const policy = { apiVersion: "kubedrift.dev/v1alpha1", kind: "DriftPolicy", metadata: { name: "app" }, spec };
  const file = tempFile("policy.json", manifests(policy));
  const revert = (...args) => kubedrift(["revert", "--policy-file", file, "-n", namespace, ...args]);

  const [dry, unasked] = await Promise.all([revert("--dry-run"), revert()]);
  expect([dry.code, unasked.code]).toEqual([0, 1]);
  expect(dry.stdout).toMatch(
    /revert .*\.data\.colour[^]*remove .*\.data\.extra[^]*left .*\.data\.size[^]*declined .*apply/,
  );
  expect(await dataOf(namespace, "settings")).toEqual({ colour: "red", extra: "1", size: "9" });

  expect((await revert("cm/settings", "--path", ".data.extra", "--yes")).code).toBe(0);
  expect(await dataOf(namespace, "settings")).toEqual({ colour: "red", size: "9" });
  const done = await revert("--yes", "-o", "json");
  expect([done.code, JSON.parse(done.stdout).summary]).toEqual([2, { reverted: 1, left: 1, declined: 1 }]);
  expect(await dataOf(namespace, "settings")).toEqual({ colour: "blue", size: "9" });
});

test.each(Object.keys(DEPLOYERS))("after a revert, %s changes and removes the reverted fields", async (name) => {
  const namespace = await freshNamespace("revert");
  const deploy = DEPLOYERS[name](namespace);
  const env = [{ name: "A", value: "1" }];
  const first = [
    configMap("settings", { a: "1", b: "1", c: "1" }),
    configMap("lone", { a: "1" }),
    configMap("emptied", { a: "1" }),
    deployment("web", { env }),
  ];
  await deploy(first);
  const containers = [{ name: "web", image: "web:9", env: null }];
  await Promise.all([
    patch(namespace, "cm/settings", { data: { a: "9", b: "9", d: "9" } }),
    patch(namespace, "cm/emptied", { data: null }),
    patch(namespace, "cm/lone", { data: { a: "9" } }),
    patch(namespace, "deploy/web", { spec: { revisionHistoryLimit: 3, template: { spec: { containers } } } }),
  ]);
  expect(
    await kubedrift(["revert", "-f", "-", "-n", namespace, "--yes"], { stdin: manifests(...first) }),
  ).toMatchObject({ code: 0 });

  const second = [
    configMap("settings", { a: "2", c: "1", d: "2" }),
    configMap("lone", { a: "2" }),
    configMap("emptied", { a: "2" }),
    deployment("web", { image: "web:2" }, { revisionHistoryLimit: 2 }),
  ];
  await deploy(second);
  expect((await diffReport(["-f", "-", "-n", namespace], { stdin: manifests(...second) })).findings).toEqual([]);
});

test("revert writes the real secrets, and shows none", async () => {
  const namespace = await freshNamespace("revert");
  await plantMarkers(namespace);
  const stdin = manifests(...markedObjects("declared"));
  const run = (...args) => kubedrift([...args, "-f", "-", "--secret-values", "-n", namespace], { stdin });
  const plans = await Promise.all(["text", "yaml"].map((format) => run("revert", "--dry-run", "-o", format)));
  const done = await run("revert", "--yes", "-o", "json");
  expect(leaksIn({ plans, done })).toEqual([]);
  expect(plans[0].stdout).toContain("DB_PASSWORD");
  expect(JSON.parse((await run("diff", "-o", "json")).stdout).findings).toMatchObject([{ path: ".stringdata" }]);
});
