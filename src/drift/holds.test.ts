import { describe, expect, test } from "vitest";
import {
  clusterOf,
  deployment,
  found,
  object,
  reportOn,
  scanOf,
  sourceOf,
  widget,
  widgetSchemas,
  withContainer,
  writtenBy,
} from "../../test/support/in-memory.ts";
import { HELD_ELSEWHERE, REDACTED } from "../api/names.ts";
import { parsePolicySpec } from "../api/policy.ts";
import { changesBetween } from "./history/changes.ts";
import { fingerprintOf, snapshotOf } from "./history/snapshot.ts";

const WEB = '.spec.template.spec.containers[name="web"]';
const REPLICAS = '{"f:spec":{"f:replicas":{}}}';
const hold = (entry) => ({ heldElsewhere: [{ target: {}, by: "them", reason: "theirs", ...entry }] });
const replicas = (count, metadata = {}) => deployment({}, { replicas: count }, metadata);
const annotated = (annotations) => deployment({}, {}, { annotations });
const owning = (...keys) =>
  JSON.stringify({ "f:metadata": { "f:annotations": Object.fromEntries(keys.map((key) => [`f:${key}`, {}])) } });
const inContainer = (fields) =>
  JSON.stringify({
    "f:spec": { "f:template": { "f:spec": { "f:containers": { 'k:{"name":"web"}': fields } } } },
  });

describe("writtenBy", () => {
  const policy = hold({ writtenBy: ["rancher", "acme-*"] });

  test.each([
    [["rancher"], "held"],
    [["acme-scaler", "rancher"], "held"],
    [["rancher", "kubectl-edit"], "changed"],
    [["rancher2"], "changed"],
    [[], "changed"],
  ])("a difference written by %j is %s", async (managers, category) => {
    const live = managers.reduce((each, manager) => writtenBy(each, manager, REPLICAS), replicas(5));
    expect(await found(replicas(2), live, policy)).toEqual([`${category} .spec.replicas`]);
  });

  test("holds neither a value that agrees nor a removal", async () => {
    const live = writtenBy(replicas(2), "rancher", REPLICAS);
    expect(await reportOn(replicas(2, { labels: { a: "1" } }), live, policy)).toMatchObject({
      findings: [{ category: "absent" }],
      unusedExceptions: [{ reason: "no-match" }],
    });
  });

  test("with a path, needs both", async () => {
    const all = annotated({ "x.io/a": "1", "x.io/b": "1", other: "1" });
    const live = writtenBy(writtenBy(all, "rancher", owning("x.io/a", "other")), "kubectl", owning("x.io/b"));
    const narrow = hold({ writtenBy: ["rancher"], path: '.metadata.annotations["x.io/*"]' });
    expect(await found(deployment(), live, narrow)).toEqual([
      "undeclared .metadata.annotations.x.io/b",
      "undeclared .metadata.annotations.other",
      "held .metadata.annotations.x.io/a",
    ]);
  });

  test("holds no more of an atomic value than its path", async () => {
    const live = writtenBy(withContainer({ args: ["x", "x"] }), "rancher", inContainer({ "f:args": {} }));
    const part = hold({ writtenBy: ["rancher"], path: `${WEB}.args[1]` });
    expect(await found(withContainer({ args: ["a", "b"] }), live, part)).toEqual([
      `changed ${WEB}.args`,
      `held ${WEB}.args[1]`,
    ]);
  });

  test.each([
    [{}, "needs path, writtenBy or both"],
    [{ writtenBy: [] }, "must not be empty"],
    [{ writtenBy: ["a"], managers: ["a"] }, "not both"],
  ])("%j is refused", (entry, message) => {
    expect(() => parsePolicySpec({ sources: [{ inline: "x" }], ...hold(entry) })).toThrow(message);
  });
});

describe("a * in a key", () => {
  test("matches the keys of list items and the members of a set", async () => {
    const env = ["OTEL_A", "DEBUG"].map((name) => ({ name, value: "1" }));
    expect(await found(withContainer({}), withContainer({ env }), hold({ path: `${WEB}.env[name="OTEL_*"]` }))).toEqual(
      [`undeclared ${WEB}.env[name="DEBUG"]`, `held ${WEB}.env[name="OTEL_A"]`],
    );
    const live = deployment({}, {}, { finalizers: ["x.io/a"] });
    expect(await found(deployment(), live, hold({ path: '.metadata.finalizers[="x.io/*"]' }))).toEqual([
      'held .metadata.finalizers[="x.io/a"]',
    ]);
  });

  test("is a plain star after a backslash", async () => {
    const schemas = widgetSchemas({ type: "object", additionalProperties: { type: "string" } });
    const live = widget({ "*.io": "1", "a.io": "1" });
    expect(await found(widget({}), live, hold({ path: ".spec.\\*.io" }), schemas)).toEqual([
      "undeclared .spec.a.io",
      "held .spec.*.io",
    ]);
  });
});

test("only a hold for one named object lists a field without a value", async () => {
  const path = `${WEB}.resources`;
  const [declared, live] = [withContainer({}), withContainer({ resources: {} })];
  for (const target of [{}, { kind: "Deployment" }, { name: "w*" }]) {
    expect(await reportOn(declared, live, hold({ target, path }))).toMatchObject({
      findings: [],
      unusedExceptions: [{ reason: "no-match" }],
    });
  }
  expect(await found(declared, live, hold({ target: { name: "web" }, path }))).toEqual([`held ${path}`]);
});

test.each([
  ["helm", 2, false],
  ["kubectl-client-side-apply", 2, false],
  ["helm", 5, true],
  ["kubectl-edit", 2, true],
])("where %s wrote %i for a declared 2, suspicious is %s", async (manager, count, suspicious) => {
  const policy = hold({ path: ".spec.replicas", managers: ["hpa"] });
  const { findings } = await reportOn(replicas(2), writtenBy(replicas(count), manager, REPLICAS), policy);
  expect(findings).toMatchObject([{ category: "held", suspicious }]);
});

describe("the holds of a declaration", () => {
  const carrying = (text) => ({ annotations: { [HELD_ELSEWHERE]: text } });
  const valid = carrying("- {path: .spec.replicas, by: hpa, reason: it scales}");
  const reportWith = async (declaration, live) => {
    const source = { type: "x", name: "x", load: async () => ({ declarations: [{ place: {}, ...declaration }] }) };
    return (await scanOf([source], clusterOf([live]))).report;
  };

  test("the annotation counts on the declared side alone, and is compared as any other", async () => {
    expect((await reportOn(replicas(2, valid), replicas(5, valid))).findings).toMatchObject([
      { category: "held", by: "hpa", origin: `the annotation ${HELD_ELSEWHERE}` },
    ]);
    expect(await found(replicas(2), replicas(5, valid))).toEqual([
      "changed .spec.replicas",
      `undeclared .metadata.annotations.${HELD_ELSEWHERE}`,
    ]);
  });

  test.each([
    ["- path: [", "its YAML"],
    ["path: .spec.replicas", "entries: must be a list"],
    ["- {path: .spec.replicas, by: hpa}", "entries[0].reason: is required"],
    ["- {target: {}, path: .spec, by: a, reason: b}", "entries[0].target: unknown field"],
    ["- {path: .spec.replica, by: a, reason: b}", 'the nearest is "replicas"'],
    ["[]\n---\n[]", "one YAML document"],
  ])("the annotation %j leaves its object unobserved", async (text, cause) => {
    const report = await reportOn(replicas(2, carrying(text)), replicas(5, carrying(text)));
    expect(report).toMatchObject({ verdict: "Incomplete", findings: [{ message: expect.stringContaining(cause) }] });
    expect(report.findings[0].message).toMatch(/held-elsewhere of the declared Deployment.web/);
  });

  test("shows no text of an annotation that has a part from a Secret", async () => {
    const at = (key, marks) => ({ under: new Map([[key, marks]]) });
    const marks = at("metadata", at("annotations", at(HELD_ELSEWHERE, { whole: true })));
    const report = await reportWith(
      { object: replicas(2, valid), substitution: { values: [], marks } },
      replicas(5, valid),
    );
    expect(report.findings).toMatchObject([{ by: REDACTED, reason: REDACTED }]);
  });

  test("a source's holds name their origin, and those that do not fit are passed over", async () => {
    const holds = [".data", ".spec.paused", ".spec.replicas"].map((path) => ({
      path,
      by: "a",
      reason: "b",
      origin: "c",
    }));
    const report = await reportWith({ object: replicas(2), holds }, replicas(5));
    expect(report.findings).toMatchObject([{ category: "held", path: ".spec.replicas", origin: "c" }]);
    expect(report.unusedExceptions).toBeUndefined();
  });
});

describe("history", () => {
  async function check(declared, live, policy) {
    const { report, observedState } = await scanOf([sourceOf("test", [declared])], clusterOf([live]), {
      policy,
      traced: true,
    });
    const seen = observedState();
    return { fingerprint: fingerprintOf(report, seen), snapshot: snapshotOf(report, seen, undefined) };
  }
  const scaled = (count, manager = "hpa", metadata = {}) =>
    writtenBy(replicas(count, { generation: count, ...metadata }), manager, REPLICAS);
  const restarted = (at) =>
    writtenBy(
      object("apps/v1", "Deployment", {
        spec: { template: { metadata: { annotations: { "kubectl.kubernetes.io/restartedAt": at } }, spec: {} } },
      }),
      "kubectl-rollout",
      `{"f:spec":{"f:template":${owning("kubectl.kubernetes.io/restartedAt")}}}`,
    );

  test.each([
    ["path", replicas(2), hold({ path: ".spec.replicas" }), [scaled(2, "helm"), scaled(5), scaled(7)]],
    ["writer", replicas(2), hold({ writtenBy: ["hpa"] }), [scaled(2, "helm"), scaled(5), scaled(7)]],
    ["writer, from a default", deployment(), hold({ writtenBy: ["hpa"] }), [scaled(1, "helm"), scaled(5)]],
    ["holdKnown", deployment(), { holdKnown: {} }, [deployment(), restarted("2026-01-01T00:00:00Z")]],
  ])("a value held by %s moves without a new result or a change", async (_, declared, policy, lives) => {
    const [first, ...later] = await Promise.all(lives.map((live) => check(declared, live, policy)));
    for (const { fingerprint, snapshot } of later) {
      expect(fingerprint).toBe(first.fingerprint);
      expect(changesBetween(first.snapshot, snapshot)).toMatchObject({ drifted: [], unchanged: 1 });
    }
  });

  test("a hold that turns suspicious, and a deploy beside it, are new results", async () => {
    const policy = hold({ path: ".spec.replicas", managers: ["hpa"] });
    const labels = { labels: { a: "1" } };
    const results = await Promise.all([
      check(replicas(2), scaled(5), policy),
      check(replicas(2), scaled(6, "kubectl"), policy),
      check(replicas(2, labels), scaled(5, "hpa", labels), policy),
    ]);
    expect(new Set(results.map(({ fingerprint }) => fingerprint)).size).toBe(3);
  });
});
