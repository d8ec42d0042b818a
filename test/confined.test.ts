// An untrusted checkout, read with the real kustomize.
import { symlinkSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { output } from "../hack/cluster/process.ts";
import { findProgram, tool } from "../hack/cluster/tools.ts";
import { buildConfined } from "../src/sources/kustomize/confined.ts";
import { offlineEnvironment } from "../src/sources/offline.ts";
import { readManifests } from "../src/sources/manifest/read.ts";
import { runProgram } from "../src/sources/program.ts";
import { SourceParser } from "../src/sources/parser.ts";
import { readTree } from "../src/sources/tree.ts";
import { tempDir, tempFile } from "./support/files.ts";
import { httpServer } from "./support/http-server.ts";
import { brokenSources, leaksIn, marker } from "./support/markers.ts";

const never = new AbortController().signal;
const map = (name) => `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ${name}}\ndata: {a: b}\n`;
const builtin = (kind, fields) => JSON.stringify({ apiVersion: "builtin", kind, metadata: { name: "x" }, ...fields });
const at = (root, path = ".") => ({ root, path, origin: "repo", parser: new SourceParser(never) });
const names = (declarations) => declarations.map(({ object }) => object.metadata.name);
const failure = (work) => work.then(() => "no failure", String);

function checkout(files, links = {}) {
  const root = tempDir(files);
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(root, name));
  return root;
}

beforeAll(async () => {
  process.env.PATH = dirname(await tool("kustomize")) + delimiter + process.env.PATH;
});

test.each([false, true])("every way of loading gives what kustomize gives (anyFileInRoot: %s)", async (any) => {
  const patch = (key) => `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: one}\ndata:\n  ${key}: |\n    text`;
  const target = { version: "v1", kind: "ConfigMap", name: "one" };
  const add = (key, value = "x") => JSON.stringify([{ op: "add", path: `/data/${key}`, value }]);
  const root = checkout(
    {
      "base/kustomization.yml": "resources: [one.yaml]\nbuildMetadata: [originAnnotations]",
      "base/one.yaml": map("one"),
      "extra/Kustomization": "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nresources: [two.yaml]",
      "extra/two.yaml": map("two"),
      "shared/kustomization.yaml": "resources: [patcher.yaml]",
      "shared/patcher.yaml": builtin("PatchTransformer", { metadata: { name: "shared" }, path: "plugin.json", target }),
      "prod/kustomization.yaml": JSON.stringify({
        bases: ["../linked"],
        Components: ["../extra"],
        resources: any ? ["../three.yaml"] : [],
        commonAnnotations: { text: "é 😀 \t", empty: "" },
        patches: [{ path: "a.yaml" }, { patch: add("inline"), target }],
        patchesStrategicMerge: ["b.yaml", patch("c")],
        patchesJson6902: [{ path: "d.json", target }],
        replacements: [{ path: "copy.yaml" }],
        configurations: ["config.yaml"],
        configMapGenerator: [{ name: "made", files: ["alias.txt", "key=real.bin"], envs: ["vars.env"] }],
        generators: ["secret.yaml"],
        transformers: ["../shared", builtin("PatchTransformer", { patch: add("order", "first"), target })],
      }),
      "three.yaml": map("three"),
      "prod/a.yaml": patch("a"),
      "prod/b.yaml": patch("b"),
      "prod/d.json": add("d"),
      "prod/plugin.json": add("order", "second"),
      "prod/copy.yaml": "source: {name: one}\ntargets: [{select: {name: two}, fieldPaths: [data.a]}]",
      "prod/config.yaml": "namePrefix: [{path: metadata/name}]",
      "prod/real.bin": new Uint8Array([0, 255, 1]),
      "prod/vars.env": "A=1\n",
      "prod/secret.yaml": builtin("SecretGenerator", { envs: ["vars.env"] }),
    },
    { linked: "base", "prod/alias.txt": "vars.env" },
  );
  const flags = any ? ["--load-restrictor=LoadRestrictionsNone"] : [];
  const expected = readManifests(await output("kustomize", ["build", join(root, "prod"), ...flags]), "oracle");
  const built = await buildConfined({ ...at(root, "prod"), anyFileInRoot: any }, never);
  expect(built.map(({ object }) => object)).toEqual(expected.map(({ object }) => object));
  expect(built).toHaveLength(any ? 5 : 4);
  expect(built[0].place).toEqual({ origin: "repo, prod" });
});

const loaders = (to) => [
  ...["resources", "bases", "components", "crds", "configurations", "RESOURCES", "reſources"].map((f) => ({
    [f]: [to],
  })),
  ...["generators", "transformers", "validators", "patchesStrategicMerge"].map((field) => ({ [field]: [to] })),
  ...["patches", "patchesJson6902", "replacements"].map((field) => ({ [field]: [{ path: to }] })),
  { openapi: { path: to } },
  ...[{ files: [to] }, { files: [`key=${to}`] }, { envs: [to] }, { env: to }].flatMap((fields) => [
    { configMapGenerator: [fields] },
    { secretGenerator: [fields] },
    { generators: [builtin("SecretGenerator", fields)] },
  ]),
  ...[
    builtin("PatchTransformer", { Path: to }),
    builtin("PatchJson6902Transformer", { path: to }),
    builtin("PatchStrategicMergeTransformer", { paths: [to] }),
    builtin("ReplacementTransformer", { replacements: [{ path: to }] }),
    builtin("ValueAddTransformer", { targetFilePath: to }),
  ].map((config) => ({ transformers: [config] })),
];

test("no field of a nested base loads a URL, or a file outside the root", async () => {
  const server = await httpServer((_, response) => response.end(map("remote")));
  const outside = tempFile("outside.yaml", map("outside"));
  const escapes = [
    [`${server.url}/a.yaml?token=${marker("url")}`, "is remote"],
    [outside, "leads outside"],
    [`../../${outside.split("/").slice(-2).join("/")}`, "leads outside"],
    ["link.yaml", "leads outside"],
    ["../.git/config", "leads outside"],
  ];
  for (const [to, cause] of escapes) {
    for (const fields of loaders(to)) {
      const files = { "base/kustomization.yaml": JSON.stringify(fields), "kustomization.yaml": "resources: [base]" };
      const root = checkout({ ...files, ".git/config": map("git") }, { "base/link.yaml": outside });
      const message = await failure(buildConfined({ ...at(root), anyFileInRoot: true }, never));
      expect(message, JSON.stringify(fields)).toMatch(new RegExp(`repo, base/kustomization.yaml: .*${cause}`));
      expect(leaksIn({ message })).toEqual([]);
    }
  }
  expect(server.requests).toEqual([]);
});

test.each([
  ["helmCharts: [{name: x}]", "helmCharts[0] (x) is not in the repository"],
  [`generators: ['${builtin("HelmChartInflationGenerator")}']`, "Helm charts are not inflated"],
  ["transformers: [function.yaml]", "repo, app/function.yaml: plugins and functions are not run"],
  ["transformers: [../patched]", "may only list resources"],
  ["resources: [../one.yaml]", "resources[0] (../one.yaml) is a file outside the kustomization's directory"],
  ["resources: [gone.yaml]", "resources[0] (gone.yaml) does not exist"],
  ["resources: [.]", "leads back"],
  ["resources: [..]", "without a kustomization.yaml"],
  ["resource: []", "The nearest known one is resources"],
  [`secretGenerator: [{name: x, files: [password=${marker("slip")}]}]`, "secretGenerator[0].files[0] does not exist"],
  [
    `secretGenerator: [{name: x, literals: [${marker("literal")}]}]`,
    "repo, app: kustomize failed: a generator has a bad",
  ],
  [`patches: [{patch: ${marker("patch")}}]`, "a patch cannot be parsed"],
  [`patches: [{patch: ${JSON.stringify(map("nobody"))}}]`, "a patch matches no object"],
  ...Object.keys(brokenSources).map((file) => [`resources: [${file}]`, "kustomize failed"]),
])("%s is refused", async (kustomization, cause) => {
  const root = checkout({
    ...Object.fromEntries(Object.entries(brokenSources).map(([file, text]) => [`app/${file}`, text])),
    "app/kustomization.yaml": kustomization,
    "app/function.yaml": "apiVersion: example.com/v1\nkind: PatchTransformer\nmetadata: {name: x}",
    "patched/kustomization.yaml": "resources: []\npatches: []",
    "one.yaml": map("one"),
  });
  const message = await failure(readTree(at(root, "app"), never));
  expect(message).toContain(cause);
  expect(message).not.toMatch(/\/tmp|kubedrift-kustomize/);
  expect(leaksIn({ message })).toEqual([]);
});

test("kubectl alone builds a checkout too", async () => {
  const path = process.env.PATH;
  onTestFinished(() => void (process.env.PATH = path));
  process.env.PATH = dirname(findProgram("kubectl"));
  const root = checkout({ "a/kustomization.yaml": "resources: [../one.yaml]", "one.yaml": map("one") });
  expect(names(await buildConfined({ ...at(root, "a"), anyFileInRoot: true }, never))).toEqual(["one"]);
});

test("even unchecked, kustomize reaches no server from its environment", async () => {
  const server = await httpServer((_, response) => response.end(map("remote")));
  const cwd = tempDir({ "kustomization.yaml": `resources: ["${server.url}/org/repo/a.yaml"]` });
  const run = (env) => runProgram("kustomize", ["build"], { cwd, env, timeoutMs: 60_000, maxBytes: 1e6 }, never);
  expect((await run(offlineEnvironment(tempDir()))).code).toBe(1);
  expect(server.requests).toEqual([]);
  expect((await run({})).stdout.toString()).toContain("name: remote");
});

test("a repository is read for its manifests, and its overlays are built", async () => {
  const root = checkout(
    {
      ".github/workflows/ci.yaml": map("hidden"),
      "package.json": '{"name": "shop"}',
      "tsconfig.json": "{ // a comment\n}",
      "playbook.yml": "- hosts: all\n  kind: x",
      "skaffold.yaml": "apiVersion: skaffold/v4\nkind: Config",
      "plain/deep/one.yaml": `# first\n${map("one")}`,
      "app/base/kustomization.yaml": "resources: [two.yaml]",
      "app/base/two.yaml": map("two"),
      "app/prod/kustomization.yaml": "resources: [../base]\nnamePrefix: prod-",
      "app/unused/kustomization.yaml": "kind: Component\nnamePrefix: unused-",
    },
    { "plain/loop": "..", "same.yaml": "plain/deep/one.yaml", out: tempDir({ "x.yaml": map("outside") }) },
  );
  const found = await readTree(at(root), never);
  expect(names(found)).toEqual(["one", "prod-two"]);
  expect(found[0].place).toEqual({ origin: "repo, plain/deep/one.yaml", line: 2 });
  expect(names(await readTree(at(root, "/same.yaml"), never))).toEqual(["one"]);
  expect(names(await readTree(at(root, "./app/prod/kustomization.yaml"), never))).toEqual(["prod-two"]);
  for (const path of ["..", "out", "out/x.yaml", "gone"]) {
    expect(await failure(readTree(at(root, path), never))).toContain(`repo: the path ${path} does not exist, or leads`);
  }
});

test.each([
  [{ "a/x.yaml": "kind: Service\nmetadata: {name: x}" }, "repo, a/x.yaml, line 1: the object has no apiVersion"],
  [{ "x.yaml": brokenSources["quote.yaml"] }, "repo, x.yaml, line"],
  [{ "chart/Chart.yaml": "name: x", "x.yaml": map("one") }, "repo, chart: is a Helm chart"],
  [{ "values.yaml": "a: b" }, "repo: holds no Kubernetes objects"],
])("what may be a manifest is never passed over: %#", async (files, cause) => {
  expect(await failure(readTree(at(tempDir(files)), never))).toContain(cause);
});

test("a manifest that is a link out of the checkout is an error", async () => {
  const root = checkout({ "a.yaml": map("one") }, { "b.yaml": tempFile("b.yaml", map("outside")) });
  expect(await failure(readTree(at(root), never))).toContain("repo, b.yaml: does not exist, or leads outside");
});
