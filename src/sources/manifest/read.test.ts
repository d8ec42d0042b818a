import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { SourceError } from "../source.ts";
import { MAX_BYTES, MAX_DEPTH } from "../../yaml/limits.ts";
import { readManifests } from "./read.ts";

const HEAD = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n";
const JSON_OBJECT = '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}';
const lines = (text: string) => readManifests(text, "f").map(({ place }) => place.line);

function failure(content: string | Uint8Array, origin = "f") {
  try {
    readManifests(content, origin);
  } catch (error) {
    if (error instanceof SourceError) return error.message;
    throw error;
  }
  return "";
}

test("each object has the line on which it starts", () => {
  expect(lines(`# a\n\n${HEAD}---\r\n---\n# b\n${HEAD}`)).toEqual([3, 9]);
  expect(lines(`\n${JSON_OBJECT}\n\n${JSON_OBJECT}`)).toEqual([2, 4]);
  expect(lines("apiVersion: v1\nkind: PodList\nitems:\n- metadata:\n    name: a\n\n- metadata: {name: b}")).toEqual([
    4, 7,
  ]);
  expect(lines(`{"kind": "List", "items": [\n${JSON_OBJECT},\n\n${JSON_OBJECT}\n]}`)).toEqual([2, 4]);
});

test("__proto__ is an ordinary key, also through a merge", () => {
  const [{ object }] = readManifests(`${HEAD}a: &a {__proto__: {x: 1}}\nb: {<<: *a}\n`, "f");
  expect(JSON.stringify(object.b)).toBe('{"__proto__":{"x":1}}');
  expect(Object.getPrototypeOf(object.b)).toBe(Object.prototype);
});

test("a list inside a list is flattened", () => {
  expect(lines(`kind: List\nitems:\n- kind: List\n  items:\n  - ${JSON_OBJECT}\n- ${JSON_OBJECT}`)).toEqual([5, 6]);
});

test("an empty namespace is none", () => {
  const [{ object }] = readManifests("apiVersion: v1\nkind: Pod\nmetadata: {name: a, namespace: }", "f");
  expect(object.metadata).toStrictEqual({ name: "a" });
});

describe("an error names the cause and the place", () => {
  test.each([
    [`${HEAD}---\nkind: Pod\nmetadata: {name: a}`, "f, line 5: the object has no apiVersion"],
    ["apiVersion: v1\nmetadata: {name: a}", "has no kind"],
    ["apiVersion: v1\nkind: Pod", "has no metadata.name"],
    ["apiVersion: v1\nkind: Pod\nmetadata: {generateName: 1}", "metadata.generateName must be a string"],
    ["apiVersion: v1\nkind: Pod\nmetadata: {name: 123}", "metadata.name must be a string, and is a number"],
    ["apiVersion: v1\nkind: Pod\nmetadata: {name: a, namespace: no}", "namespace must be a string, and is a boolean"],
    ["apiVersion: v1\nkind: PodList\nitems:\n- spec: {}", "line 4: the object has no metadata.name"],
    ["Error: chart not found", "no apiVersion and no kind"],
    ["- a", "found a list"],
    [`\`\`\`yaml\n${HEAD}`, "Markdown fence"],
    [HEAD.replace(" ", "\xa0"), "no-break space"],
    ['// a\n{\n"a": 1}', "starts a comment, use #"],
    [`${HEAD}---\n${HEAD}`.replaceAll("\n", "\r"), "bare CR"],
    [`${HEAD}a: "b\nc: d\n`, "line 4: not valid YAML: a quote is not closed"],
    [`${HEAD}a:\n\tb: c\n`, "line 5: not valid YAML: a tab"],
    [`${HEAD}a: b: c\n`, "line 4: not valid YAML: bad indentation, or a value that needs quotes"],
    [`${HEAD}a\nb: c\n`, "line 4: not valid YAML: expected 'key: value'"],
    [`${HEAD}...\n${HEAD}`, "line 5: not valid YAML: the document ends before this line"],
    [`${HEAD}a: &a 1\n---\n${HEAD}b: *a`, "line 9: not valid YAML: an alias names no anchor"],
    ['{\n"a": "b"\n"c": 2}', "line 3: not valid JSON or YAML: expected a comma"],
    [`${JSON_OBJECT}\n${JSON_OBJECT}\n{"a": }`, "line 3: not valid JSON"],
    ["apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nmetadata: {name: a}", "-k DIR"],
    ["apiVersion: v2\nname: shop\nversion: 1.0.0", "Chart.yaml"],
    [`${HEAD}data:\n  a: {{ .Values.a }}`, "line 5: this is an unrendered template"],
    [`${HEAD}data:\n  a: {{ .Values.a }}`, "helm template CHART --no-hooks | kubedrift"],
    [`{{- if .Values.on }}\n${HEAD}{{- end }}`, "line 1: this is an unrendered template"],
    [`${HEAD}a: "{{ include "b" . }}"`, "line 4: this is an unrendered template"],
    ['apiVersion: v1\nkind: Pod\nmetadata:\n  name: "{{ .Release.Name }}"', "--helm RELEASE"],
    [
      "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec:\n  containers:\n  - image: a:{{ .Values.tag }}",
      "unrendered",
    ],
  ])("%j", (text, message) => expect(failure(text)).toContain(message));

  test("of a file that only its name gives away", () => {
    expect(failure("resources: [a.yaml]", "app/kustomization.yaml")).toContain("-k DIR");
    expect(failure("kind: Deployment\nreplicas: 2", "chart/values-prod.yaml")).toContain("Helm values file");
  });
});

test("templates inside a string, and Flux's Kustomization, are manifests", () => {
  expect(lines(`${HEAD}data:\n  a: "{{ .Values.a }}"\n  b: |\n    {{- if .B }}\n`)).toEqual([1]);
  expect(lines("apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: a}")).toEqual([1]);
});

test("any text gives objects or a SourceError that does not quote it", async () => {
  const pieces = [
    "hunter2",
    "hunter2",
    ..."*&!%@`'\"\\[]{},:?|>-# \t\n".split(""),
    "!!int ",
    "<<: ",
    "\n---",
    ": ",
    "- ",
  ];
  const start = fc.constantFrom("", `${HEAD}a: `, '{"a": ', `${JSON_OBJECT}${JSON_OBJECT}{`, "kind: ", "items: ");
  await fc.assert(
    fc.property(start, fc.array(fc.constantFrom(...pieces)), (head, rest) => {
      expect(failure(head + rest.join(""))).not.toContain("hunter");
    }),
    { seed: 1, numRuns: 3000 },
  );
});

describe("limits", () => {
  const nested = (levels: number, inside = "") => "[".repeat(levels) + inside + "]".repeat(levels);

  test("nesting, also through an alias", () => {
    expect(failure(`${HEAD}a: ${nested(MAX_DEPTH - 1)}`)).toBe("");
    expect(failure(`${HEAD}a: ${nested(MAX_DEPTH)}`)).toContain("nested deeper");
    expect(failure(`${HEAD}a: &a ${nested(150)}\nb: ${nested(150, "*a")}`)).toContain("line 5: nested deeper");
    expect(failure("- ".repeat(100_000))).toContain("nested deeper");
    expect(failure('{"a":'.repeat(100_000))).toContain("nested deeper");
    expect(failure(`${HEAD}a: &a [*a]`)).toContain("inside the value that it names");
  });

  test("alias expansion", () => {
    const laughs = Array.from({ length: 30 }, (_, i) => `a${i + 1}: &a${i + 1} [*a${i}, *a${i}, *a${i}]\n`);
    expect(failure(`${HEAD}a0: &a0 x\n${laughs.join("")}`)).toContain("aliases expand to more than the limit");
    expect(failure(`${HEAD}a: &a ${"x".repeat(1e6)}\nb: [${"*a,".repeat(100)}]`)).toContain("aliases expand");
  });

  test("size", () => {
    expect(failure(Buffer.alloc(MAX_BYTES + 1))).toContain("larger than the limit");
    expect(failure(`{"a": [${"{},".repeat(2e6)}{}]}`)).toContain("million mappings and lists");
    expect(failure(`{"a": [${"1,".repeat(5e6)}1]}`)).toContain("million values");
  });

  test("100,000 objects fit", () => {
    expect(lines(`${HEAD}data: {a: b}\n---\n`.repeat(100_000)).at(-1)).toBe(499_996);
  });
});
