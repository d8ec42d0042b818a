import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { load, loadAll } from "js-yaml";
import { expect, onTestFinished, test, vi } from "vitest";
import { nameMask } from "../src/drift/mask/identity.ts";
import { parseJson, stringifyJson } from "../src/json/text.ts";
import { toYaml } from "../src/render/yaml.ts";
import { minimalManifest } from "../src/resolve/adopt/minimal-manifest.ts";
import { manifestOf } from "../src/resolve/adopt/manifest.ts";
import { shapeFromOpenApi } from "../src/schema/openapi.ts";
import { another, leavesOf, valueAt, withValue } from "./objects/leaves.ts";
import { openSamples, unlessRefused } from "./objects/samples.ts";
import { tempDir } from "./support/files.ts";
import { apply, freshNamespace, kubectl, tryKubectl } from "./support/kubectl.ts";
import { kubedrift } from "./support/kubedrift.ts";
import { leaksIn, plantMarkers } from "./support/markers.ts";
import { configMap, manifests } from "./support/policy.ts";

const anchor = configMap("anchor", { a: "b" });

test("orphans come out as they were written, and declaring them makes the report Clean", async () => {
  const namespace = await freshNamespace("adopt");
  const labels = { app: "web" };
  const template = { metadata: { labels }, spec: { containers: [{ name: "web", image: "web:1" }] } };
  const written = [
    ["apps/v1", "Deployment", "web", { spec: { replicas: 0, selector: { matchLabels: labels }, template } }],
    ["v1", "Service", "web", { spec: { selector: labels, ports: [{ port: 80 }] } }],
    ["v1", "ConfigMap", "odd", { data: { on: "yes", octal: "010", empty: "", lines: " a\n\tb\n" } }],
    ["rbac.authorization.k8s.io/v1", "Role", "..:A\\b", {}],
  ].map(([apiVersion, kind, name, rest]) => ({ apiVersion, kind, metadata: { name, namespace }, ...rest }));
  await apply([anchor, ...written], ["-n", namespace]);
  const sources = tempDir({ "anchor.yaml": manifests(anchor) });
  const run = (command, ...args) => kubedrift([command, "-f", sources, "-n", namespace, ...args]);

  const printed = await run("adopt");
  expect(loadAll(printed.stdout)).toHaveLength(4);
  expect(loadAll(printed.stdout)).toEqual(expect.arrayContaining(written));
  const out = join(tempDir(), "new");
  expect((await run("adopt", "--out", out, "--yes")).code).toBe(0);
  expect(readdirSync(out)).toHaveLength(4);
  expect((await run("diff", "-f", out, "--orphans")).code).toBe(0);
  expect(await tryKubectl(["diff", "-f", out])).toMatchObject({ code: 0, stdout: "" });

  const file = join(out, `${namespace}_service_web.yaml`);
  writeFileSync(file, "edited");
  expect(await run("adopt", "svc/web", "--out", out, "--yes")).toMatchObject({
    code: 2,
    stdout: expect.stringContaining("exists with other content"),
  });
  expect(readFileSync(file, "utf8")).toBe("edited");
});

test("no secret is adopted, and the server refuses every manifest that lacks one", async () => {
  const namespace = await freshNamespace("adopt");
  await Promise.all([plantMarkers(namespace), apply(anchor, ["-n", namespace])]);
  await kubectl(["create", "secret", "generic", "plain", "--from-literal=a=b", "-n", namespace]);
  const out = tempDir();
  const run = (...args) => kubedrift([...args, "-f", "-", "-n", namespace], { stdin: manifests(anchor) });
  const runs = await Promise.all([run("adopt"), run("adopt", "-o", "json"), run("adopt", "--out", out, "--yes")]);
  const files = readdirSync(out).map((name) => readFileSync(join(out, name), "utf8"));
  await kubectl([
    "label",
    "secret/login",
    "cm/settings",
    "deploy/web",
    `kubedrift.dev/stack=${namespace}`,
    "-n",
    namespace,
  ]);
  const plans = await Promise.all(["prune", "teardown"].map((name) => run(name, "--stack", namespace, "--dry-run")));
  for (const { stdout } of plans) expect(stdout).toContain("3 to delete");
  expect(leaksIn({ runs, files, plans })).toEqual([]);
  expect(runs.map(({ code }) => code)).toEqual([2, 2, 2]);
  expect(runs[0].stderr).toContain('env[name="DB_PASSWORD"].value');
  expect(files.filter((text) => text.includes("# These values are left out"))).toHaveLength(4);

  for (const style of [[], ["--server-side", "--force-conflicts"]]) {
    expect(await tryKubectl(["apply", "-f", out, ...style])).toMatchObject({ code: 1, stdout: "" });
  }
  const diff = await run("diff", "-f", join(out, `${namespace}_secret_plain.yaml`));
  expect(diff.code).toBe(0);
});

// Every write here is a dry run.
test("any object's manifest compares clean, and the server makes the same object of it", async () => {
  const namespace = await freshNamespace("adopt");
  await vi.waitFor(() => kubectl(["get", "serviceaccount", "default", "-n", namespace]), 45_000);
  const { samples, close } = await openSamples(namespace);
  onTestFinished(close);
  const edits = samples.flatMap((sample) => leavesOf(sample.object).map((leaf) => ({ sample, leaf })));
  const chosen = await fc.sample(fc.noBias(fc.tuple(fc.nat(edits.length - 1), fc.boolean())), {
    seed: 6,
    numRuns: 50,
  });
  const variants = chosen.map(([index, removed]) => {
    const { sample, leaf } = edits[index];
    return [sample, withValue(sample.object, leaf, removed ? undefined : another(valueAt(sample.object, leaf) ?? ""))];
  });

  const faults = [];
  let judged = 0;
  for (const [sample, object] of [...samples.map((each) => [each, each.object]), ...variants]) {
    const live = await unlessRefused(sample.create(object));
    if (!live) continue;
    judged++;
    const shape = shapeFromOpenApi(sample.schemas, live.apiVersion, live.kind);
    const essence = minimalManifest(live, shape);
    const { object: shown, gaps } = manifestOf(live, shape, nameMask([]));
    const declared = gaps.length > 0 ? essence : parseJson(stringifyJson(load(toYaml(shown))));
    const again = await sample.create(essence).then(
      (made) => [...sample.found(essence, made), ...sample.found(minimalManifest(made, shape), live)],
      (error) => [error.message],
    );
    const leftovers = ["status", "uid", "managedFields"].filter((key) => key in shown || key in shown.metadata);
    const found = [...sample.found(declared, live), ...again.map((fault) => `made again: ${fault}`), ...leftovers];
    faults.push(...found.map((fault) => `${sample.title}: ${fault}`));
  }
  expect([...new Set(faults)]).toEqual([]);
  expect(judged).toBeGreaterThan(samples.length);
});
