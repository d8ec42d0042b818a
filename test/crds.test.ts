import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { customResourceDefinitions } from "../src/api/crds.ts";
import { parsePolicySpec } from "../src/api/policy.ts";
import { stringifyJson } from "../src/json/text.ts";
import { toYaml } from "../src/render/yaml.ts";
import { apply, freshNamespace, getJson, kubectl, tryKubectl } from "./support/kubectl.ts";
import { kubedrift } from "./support/kubedrift.ts";

const directory = join(import.meta.dirname, "../crds");
const sources = [{ configMap: { name: "app" } }];
const policy = (name, spec) => ({
  apiVersion: "kubedrift.dev/v1alpha1",
  kind: "DriftPolicy",
  metadata: { name },
  spec,
});
const entry = { target: {}, path: ".spec.replicas" };
const digest = `sha256:${"0".repeat(64)}`;

let namespace: string;
beforeAll(async () => {
  namespace = await freshNamespace("crds");
});

const tryApply = (spec) =>
  tryKubectl(["create", "-n", namespace, "--dry-run=server", "-f", "-"], { stdin: stringifyJson(policy("p", spec)) });

test("crds/ is what npm run crds would write", () => {
  const stored = readdirSync(directory).map((file) =>
    readFileSync(join(directory, file), "utf8").replace(/^#.*\n/, ""),
  );
  expect(stored, "run: npm run crds").toEqual(customResourceDefinitions().map(toYaml));
});

test("every field has a description", () => {
  const undescribed = (schema, path) => [
    ...Object.entries(schema.properties ?? {}).flatMap(([name, field]) => [
      // The server refuses a description of metadata, and supplies its own.
      ...(field.description || name === "metadata" ? [] : [`${path}.${name}`]),
      ...undescribed(field, `${path}.${name}`),
    ]),
    ...(schema.items ? undescribed(schema.items, `${path}[]`) : []),
  ];
  const roots = customResourceDefinitions().map(({ spec }) => spec.versions[0].schema.openAPIV3Schema);
  expect(roots.flatMap((root) => undescribed(root, ""))).toEqual([]);
});

test("the server takes what kubedrift crds prints, without a warning", async () => {
  const { stdout } = await kubedrift(["crds"]);
  const applied = await tryKubectl(["apply", "--server-side", "--dry-run=server", "-f", "-"], { stdin: stdout });
  expect(applied).toMatchObject({ code: 0, stderr: "" });
  expect(applied.stdout).toMatch(
    /\/clusterdriftpolicies.kubedrift.dev[^]*\/driftpolicies.kubedrift.dev[^]*driftreports.kubedrift.dev[^]*driftsnapshots.kubedrift.dev/,
  );
});

describe("the server and the parser both refuse", () => {
  const selector = (expression) => ({ sources, exclude: [{ selector: { matchExpressions: [expression] } }] });
  test.each([
    ["no sources", { sources: [] }, "spec.sources"],
    ["an empty source", { sources: [{}] }, "exactly one of inline, configMap, secret"],
    ["two in one source", { sources: [{ inline: "x", secret: { name: "s" } }] }, "exactly one of inline"],
    ["a name in another namespace", { sources: [{ secret: { name: "a/b" } }] }, "spec.sources[0].secret.name"],
    ["an unknown field", { sources, intervall: "1m" }, "spec.intervall"],
    ["an unknown field of a target", { sources, exclude: [{ knid: "Job" }] }, "spec.exclude[0].knid"],
    ...["10", "soon", "0s", "0d", "999ms", "-5m"].map((interval) => [interval, { sources, interval }, "at least 1s"]),
    ["a bad namespace", { sources, targetNamespace: "Shop" }, "spec.targetNamespace"],
    ["a hold by nobody", { sources, heldElsewhere: [{ ...entry, reason: "r" }] }, "spec.heldElsewhere[0].by"],
    ["a hold with no reason", { sources, heldElsewhere: [{ ...entry, by: "hpa", reason: "" }] }, "[0].reason"],
    ["a baseline with no value", { sources, baseline: [entry] }, "spec.baseline[0]"],
    ["value and digest", { sources, baseline: [{ ...entry, value: 1, digest }] }, "spec.baseline[0]"],
    ["a short digest", { sources, baseline: [{ ...entry, digest: "sha256:ab" }] }, "spec.baseline[0].digest"],
    ["a date as a time", { sources, baseline: [{ ...entry, value: 1, expiresAt: "2030-01-01" }] }, "[0].expiresAt"],
    ["In without values", selector({ key: "a", operator: "In" }), "In and NotIn need values"],
    ["Exists with values", selector({ key: "a", operator: "Exists", values: ["b"] }), "take none"],
  ])("%s", async (_, spec, cause) => {
    expect(() => parsePolicySpec(spec)).toThrow(cause);
    expect(await tryApply(spec)).toMatchObject({ code: 1, stderr: expect.stringContaining(cause) });
  });
});

test.each(["1s", "1000ms", "1h30m", "1.5h", "7d", "1d12h"])("both take the interval %s", async (interval) => {
  expect(parsePolicySpec({ sources, interval }).interval).toBe(interval);
  expect(await tryApply({ sources, interval })).toMatchObject({ code: 0, stderr: "" });
});

test("a baseline value is any JSON, an empty key is no key, and nothing is defaulted", async () => {
  const values = [null, false, 0, "", 2n ** 62n + 1n, [], { a: [1, { b: null }] }];
  const spec = { sources, baseline: values.map((value) => ({ ...entry, value })) };
  const written = { ...spec, exclude: null };
  await kubectl(["create", "-n", namespace, "-f", "-"], { stdin: stringifyJson(policy("values", written)) });
  expect((await getJson(["dpol", "values", "-n", namespace])).spec).toEqual(spec);
  expect(parsePolicySpec(written)).toEqual(spec);
});

test.each([
  ["a 1 MB inline source", { sources: [{ inline: "# padding\n".repeat(100_000) }] }],
  [
    "5,000 baseline entries with selectors",
    {
      sources,
      baseline: Array.from({ length: 5000 }, (_, value) => ({
        target: { selector: { matchExpressions: [{ key: "app", operator: "Exists" }] } },
        path: ".spec.replicas",
        value,
      })),
    },
  ],
])("both take %s", async (_, spec) => {
  expect(parsePolicySpec(spec)).toEqual(spec);
  expect(await tryApply(spec)).toMatchObject({ code: 0, stderr: "" });
});

test("kubectl get drift lists both kinds, and kubectl explain is a manual", async () => {
  const own = await freshNamespace("crds");
  await apply([policy("shop", { sources }), { ...policy("shop", undefined), kind: "DriftReport" }], ["-n", own]);
  const listed = await kubectl(["get", "drift", "-n", own]);
  expect(listed).toMatch(/READY +VERDICT +SEVERITY +DRIFTED +UNOBSERVED +HELD +ACCEPTED +AGE +STATUS\ndriftpolicy/);
  expect(listed).toMatch(/VERDICT +SEVERITY +OBJECTS +DRIFTED +UNOBSERVED +HELD +ACCEPTED +CHECKED\ndriftreport/);
  await expect
    .poll(async () => (await tryKubectl(["explain", "driftpolicy.spec.baseline.expiresAt"])).stdout)
    .toContain("becomes drift again");
});
