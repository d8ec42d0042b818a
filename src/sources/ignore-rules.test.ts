import { describe, expect, test } from "vitest";
import { clusterOf, deployment, object, scanOf, widget, writtenBy } from "../../test/support/in-memory.ts";
import { withIgnoreDifferences } from "./argocd/ignore-differences.ts";
import { withFluxIgnoreRules } from "./flux/ignore.ts";
import { ParsedSources } from "./parsed.ts";

const { signal } = new AbortController();
const POD = ".spec.template.spec";
const POINTER = "/spec/template/spec";
const replicas = (count, metadata = {}) => deployment({}, { replicas: count }, metadata);
const pod = (...containers: string[]) =>
  deployment({ containers: containers.map((image) => ({ name: image.split(":")[0], image })) });
const contentOf = (declared) => ({ declarations: [{ object: declared, place: { origin: "test" } }] });

async function outcome(load: () => Promise<object>, live: object) {
  const { report } = await scanOf([{ type: "test", name: "test", load }], clusterOf([live]));
  const found = report.findings.map(({ category, path }) => `${category} ${path}`).sort();
  return { ...report, ...report.sources[0], found };
}

function flux(kind: string, ignore: object[], declared: object, live: object) {
  const spec = kind === "HelmRelease" ? { driftDetection: { ignore } } : { ignore };
  const owner = object("v1", kind, { metadata: { name: "app", namespace: "shop" }, spec });
  return outcome(() => withFluxIgnoreRules(contentOf(declared), owner, { scope: {}, origin: "app", signal }), live);
}

const applicationOf = (ignoreDifferences: object[]) =>
  object("argoproj.io/v1alpha1", "Application", {
    metadata: { name: "app", namespace: "team" },
    spec: { ignoreDifferences },
    status: { controllerNamespace: "argocd" },
  });

function argo(entries: object[], declared: object, live: object, data: object = {}) {
  const cluster = clusterOf([object("v1", "ConfigMap", { metadata: { name: "argocd-cm" }, data })]);
  return outcome(() => withIgnoreDifferences(contentOf(declared), applicationOf(entries), { cluster }, signal), live);
}

describe("a JSON pointer", () => {
  const at = (paths: string[], declared, live) => flux("Kustomization", [{ paths }], declared, live);

  test("holds what differs under it, and names its rule", async () => {
    expect((await at(["/nothing", "/spec/replicas"], replicas(2), replicas(5))).findings).toMatchObject([
      { category: "held", declared: 2, live: 5, origin: "spec.ignore[0].paths[1] of Kustomization shop/app" },
    ]);
  });

  test("that fits nothing, or a value that agrees, says nothing", async () => {
    const paths = ["/spec/replicas", "/spec/paused", "/no/such", `${POINTER}/containers/7/image`, "/spec/replicas/0"];
    const report = await at(paths, replicas(2), replicas(2));
    expect(report).toMatchObject({ findings: [], verdict: "Clean" });
    expect(report.message).toBeUndefined();
  });

  test("is unescaped, and has no wildcard", async () => {
    const live = replicas(2, { annotations: { "x.io/a": "1", other: "1" } });
    expect((await at(["/metadata/annotations/x.io~1a", "/metadata/annotations/*"], replicas(2), live)).found).toEqual([
      "held .metadata.annotations.x.io/a",
      "undeclared .metadata.annotations.other",
    ]);
  });

  test.each([
    ["the declared item, wherever it is now", ["0/image"], ["new:1", "a:2", "b:2"], ["a"]],
    ["the last declared item", ["-1/image"], ["a:2", "b:2", "new:1"], ["b"]],
    ["an added item at that index", ["2"], ["a:2", "b:2", "new:1"], ["new"]],
    ["no item that only pushed another there", ["2"], ["new:1", "a:2", "b:2"], []],
    ["the next item once one is removed", ["0", "0"], ["a:2", "b:2", "new:1"], ["a", "b"]],
  ])("an index is %s", async (_, paths, live, held) => {
    const pointers = paths.map((path) => `${POINTER}/containers/${path}`);
    const { found } = await at(pointers, pod("a:1", "b:1"), pod(...live));
    expect(found).toHaveLength(3);
    expect(found.flatMap((line) => /^held.*name="(\w+)"/.exec(line)?.[1] ?? [])).toEqual(held);
  });

  test("counts repeated keys as they are written", async () => {
    const env = (b: string) =>
      deployment({
        containers: [{ name: "web", env: ["A=1", `B=${b}`, "A=2"].map((it) => ({ name: it[0], value: it[2] })) }],
      });
    expect((await at([`${POINTER}/containers/0/env/1`], env("1"), env("2"))).verdict).toBe("Clean");
    expect((await at([`${POINTER}/containers/0/env/2`], env("1"), env("2"))).verdict).toBe("Drifted");
  });

  test("holds a part of an atomic list, and not the rest", async () => {
    const args = (...list) => deployment({ containers: [{ name: "web", args: list }] });
    const paths = [`${POINTER}/containers/0/args/1`];
    expect((await at(paths, args("a", "b"), args("a", "x"))).verdict).toBe("Clean");
    expect((await at(paths, args("a", "b"), args("x", "x"))).verdict).toBe("Drifted");
  });

  test("of digits is a key in a map", async () => {
    const ports = (target) => object("v1", "ConfigMap", { data: { 9000: target } });
    expect((await at(["/data/9000"], ports("a"), ports("b"))).found).toEqual(["held .data.9000"]);
  });
});

describe("Flux", () => {
  const SWITCH = { "helm.toolkit.fluxcd.io/driftDetection": "Disabled" };

  test.each([
    [{ kind: "(Deployment|StatefulSet)", group: "apps", version: "v1", name: "w.*", namespace: "shop" }, "Clean"],
    [{ name: "we" }, "Drifted"],
    [{ namespace: "other" }, "Drifted"],
    [{ labelSelector: "tier in (front)", annotationSelector: "!frozen", name: "" }, "Clean"],
    [{ labelSelector: "edited" }, "Drifted"],
  ])("the target %j leaves it %s", async (target, verdict) => {
    const [declared, live] = [
      replicas(2, { labels: { tier: "front" } }),
      replicas(5, { labels: { tier: "front", edited: "1" } }),
    ];
    const rules = [{ paths: ["/spec/replicas", "/metadata/labels"], target }];
    expect((await flux("HelmRelease", rules, declared, live)).verdict).toBe(verdict);
  });

  test.each(["labels", "annotations"])("the switch in %s counts on the declared object only", async (map) => {
    const live = replicas(5, { [map]: SWITCH });
    expect((await flux("HelmRelease", [], replicas(2, { [map]: SWITCH }), live)).found).toEqual([
      "held .spec.replicas",
    ]);
    expect((await flux("HelmRelease", [], replicas(2), live)).summary).toMatchObject({ changed: 1, undeclared: 1 });
    expect((await flux("Kustomization", [], replicas(2, { [map]: SWITCH }), live)).verdict).toBe("Drifted");
  });

  test("the empty pointer is the whole object, for a HelmRelease", async () => {
    expect((await flux("HelmRelease", [{ paths: [""] }], replicas(2), replicas(5))).found).toEqual([
      "held .spec.replicas",
    ]);
    expect((await flux("Kustomization", [{ paths: [""] }], replicas(2), replicas(5))).verdict).toBe("Drifted");
  });

  test("a rule that cannot be followed is named, never quoted, and holds nothing", async () => {
    const rules = [
      { paths: ["/spec/replicas"], target: { name: "(?i)WEB" } },
      { paths: ["spec.replicas"] },
      { paths: ["spec.ports"], target: { kind: "Service" } },
    ];
    expect(await flux("Kustomization", rules, replicas(2), replicas(5))).toMatchObject({
      verdict: "Drifted",
      message:
        "cannot follow 2 ignore rules, so use heldElsewhere: " +
        "spec.ignore[0].paths[0] of Kustomization shop/app, spec.ignore[1].paths[0] of Kustomization shop/app",
    });
  });

  test("too many paths are refused", async () => {
    const { error } = await flux("Kustomization", [{ paths: Array(1001).fill("/a") }], replicas(2), replicas(2));
    expect(error).toBe("app: its ignore rules have more than 1000 paths and managers");
  });
});

describe("Argo CD", () => {
  const apps = { group: "apps", kind: "Deployment" };
  const jq = (expression, declared, live) =>
    argo([{ group: "*", kind: "*", jqPathExpressions: [expression] }], declared, live);

  test.each([
    [apps, "Clean"],
    [{ kind: "Deployment" }, "Drifted"],
    [{ group: "*", kind: "{Deployment,StatefulSet}", name: "web", namespace: "shop" }, "Clean"],
    [{ ...apps, name: "w*" }, "Drifted"],
    [{ ...apps, namespace: "other" }, "Drifted"],
  ])("the entry %j leaves it %s", async (entry, verdict) => {
    const report = await argo([{ ...entry, jsonPointers: ["/spec/replicas"] }], replicas(2), replicas(5));
    expect(report.verdict).toBe(verdict);
  });

  test.each([
    [`${POD}.containers[]?.image`, ["a", "b"]],
    [`${POD}.containers[] | select(.name == "new")`, ["new"]],
    [`${POD}.containers[] | select(.name=="a" or .name=="b").image`, ["a", "b"]],
    [`${POD}.containers[] | select(.name != "a" and (.image | startswith("b:"))) | .image`, ["b"]],
    [`${POD}.containers[] | select(.name | endswith("ew"))`, ["new"]],
    [`.spec["template"]."spec".["containers"] | (.[0], .[1])`, ["a", "b"]],
    [`. | select(.metadata.name == "web") | ${POD}.containers[-1]`, ["b"]],
    // Only the edit makes this one fit.
    [`${POD}.containers[] | select(.image == "a:2")`, []],
  ])("%s holds %j", async (expression, held) => {
    const { found, message } = await jq(expression, pod("a:1", "b:1"), pod("a:2", "b:2", "new:1"));
    expect([found.length, message]).toEqual([3, undefined]);
    expect(found.flatMap((line) => /^held.*name="(\w+)"/.exec(line)?.[1] ?? [])).toEqual(held);
  });

  test("jq reaches into a kind without a schema", async () => {
    const hooks = (...bundles) => widget({ hooks: bundles.map((caBundle) => ({ url: "x", caBundle })) });
    expect((await jq(".spec.hooks[].caBundle", hooks(undefined, "a"), hooks("b", "b"))).verdict).toBe("Clean");
  });

  test.each([
    ".",
    "..",
    "",
    ".spec | to_entries[]",
    ".spec.replicas // 1",
    '.spec | select(.replicas | test("2"))',
    ".spec | select(.replicas == 2 | not)",
    ".spec | select(.replicas > 1)",
    '.spec["\\(.a)"]',
    ".spec.replicas[1:]",
    ".metadata.labels.a/b",
    "(".repeat(1000),
    Array(7).fill("(.a,.b)").join("|"),
  ])("jq that is not followed is named: %#", async (expression) => {
    const { verdict, message } = await jq(expression, replicas(2), replicas(5));
    expect(verdict).toBe("Drifted");
    expect(message).toMatch(
      /1 ignore rule.*: spec.ignoreDifferences\[0\].jqPathExpressions\[0\] of Application team\/app$/,
    );
  });

  const scaledBy = (manager) => writtenBy(replicas(5), manager, '{"f:spec":{"f:replicas":{}}}');

  test.each([
    ["scaler", "Clean"],
    ["scal*", "Drifted"],
  ])("the manager %s leaves it %s", async (name, verdict) => {
    const report = await argo([{ ...apps, managedFieldsManagers: [name] }], replicas(2), scaledBy("scaler"));
    expect(report.verdict).toBe(verdict);
  });

  const KEY = "resource.customizations.ignoreDifferences";
  const pointer = "jsonPointers: [/spec/replicas]";
  const combined = (key, text) => ({
    "resource.customizations": JSON.stringify({ [key]: { ignoreDifferences: text } }),
  });

  test.each([
    [{ [`${KEY}.apps_Deployment`]: pointer }, `jsonPointers[0] in ${KEY}.apps_Deployment of argocd-cm`],
    [{ [`${KEY}.all`]: "managedFieldsManagers: [scaler]" }, `managedFieldsManagers[0] in ${KEY}.all of argocd-cm`],
    [combined("apps/*", pointer), "jsonPointers[0] in resource.customizations, apps/* of argocd-cm"],
    [combined("apps/*", "managedFieldsManagers: [scaler]"), undefined],
    [{ ...combined("apps/Deployment", pointer), [`${KEY}.apps_Deployment`]: "jsonPointers: [/a]" }, undefined],
    [{ [`${KEY}.Deployment`]: pointer, "resource.customizations.ignoreResourceUpdates.all": pointer }, undefined],
  ])("argocd-cm with %j", async (data, origin) => {
    const { findings } = await argo([], replicas(2), scaledBy("scaler"), data);
    expect(findings.map((finding) => finding.origin)).toEqual([origin]);
  });

  test("what cannot be parsed in argocd-cm is named where it may apply", async () => {
    const data = { [`${KEY}.all`]: "a: [", [`${KEY}.Service`]: "a: [", [`${KEY}.apps_Deployment`]: "jsonPointers: /a" };
    expect((await argo([], replicas(2), replicas(2), data)).message).toMatch(
      /2 ignore rules.*all of argocd-cm, jsonPointers in .*apps_Deployment of argocd-cm$/,
    );
  });

  test("an unreadable argocd-cm is said so, read once, and unchanged rules are reused", async () => {
    const asked = [];
    const observe = async ([address], seen) => {
      asked.push(address.namespace);
      seen(address, { state: "unobserved", reason: "no-credentials", message: "forbidden" });
    };
    const scope = { cluster: { observer: { observe } }, parsed: new ParsedSources() };
    const application = applicationOf([{ ...apps, jsonPointers: ["/spec/replicas"] }]);
    const load = () => withIgnoreDifferences(contentOf(replicas(2)), structuredClone(application), scope, signal);
    await Promise.all([load(), load()]);
    expect(asked).toEqual(["argocd"]);
    expect((await load()).declarations[0].holds).toBe((await load()).declarations[0].holds);
    expect(await outcome(load, replicas(5))).toMatchObject({
      verdict: "Clean",
      message: "ConfigMap argocd/argocd-cm cannot be read (forbidden), so no ignoreDifferences of it are followed",
    });
  });

  test("a failed read of argocd-cm fails the source, so that no hold lapses for a moment", async () => {
    const observe = async ([address], seen) =>
      seen(address, { state: "unobserved", reason: "read-failed", message: "timed out" });
    const scope = { cluster: { observer: { observe } } };
    await expect(withIgnoreDifferences(contentOf(replicas(2)), applicationOf([]), scope, signal)).rejects.toThrow(
      "ConfigMap argocd/argocd-cm cannot be read: timed out",
    );
  });
});
