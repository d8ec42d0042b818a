import { describe, expect, test } from "vitest";
import { deployment, found, object, reportOn, withContainer, writtenBy } from "../../test/support/in-memory.ts";
import { digestOf } from "./baseline.ts";

const WEB = '.spec.template.spec.containers[name="web"]';
const target = { kind: "Deployment", name: "w*" };
const hold = (path, more) => ({ heldElsewhere: [{ target, path, by: "hpa", reason: "it scales", ...more }] });
const accept = (path, more) => ({ baseline: [{ target, path, reason: "fine", ...more }] });
const replicas = (count) => deployment({}, { replicas: count });
const labelled = (labels) => deployment({}, {}, { labels });

describe("heldElsewhere", () => {
  test("lists the field whatever its value, also when the values agree", async () => {
    for (const live of [2, 5]) {
      const report = await reportOn(replicas(2), replicas(live), hold("spec.replicas"));
      expect(report).toMatchObject({ verdict: "Clean", summary: { held: 1, suspicious: 0 } });
      expect(report.findings).toMatchObject([
        { category: "held", path: ".spec.replicas", declared: 2, live, by: "hpa" },
      ]);
    }
  });

  test.each([
    ["a listed writer", writtenBy(replicas(5), "autoscaler", '{"f:spec":{"f:replicas":{}}}'), false],
    ["an unknown writer", replicas(5), false],
    ["another writer", writtenBy(replicas(5), "kubectl", '{"f:spec":{"f:replicas":{}}}'), true],
    ["no live value", deployment(), true],
  ])("with %s, suspicious is as expected", async (_, live, suspicious) => {
    const report = await reportOn(replicas(2), live, hold(".spec.replicas", { managers: ["autoscaler"] }));
    expect(report.findings).toMatchObject([{ category: "held", suspicious }]);
  });

  test("covers what is under it, once for each resolved path", async () => {
    const pod = (cpu) =>
      deployment({ containers: ["a", "b"].map((name) => ({ name, resources: { limits: { cpu, memory: cpu } } })) });
    expect(await found(pod("1"), pod("2"), hold(".spec.template.spec.containers[*].resources"))).toEqual([
      'held .spec.template.spec.containers[name="a"].resources',
      'held .spec.template.spec.containers[name="b"].resources',
    ]);
  });

  test("does not cover a longer key", async () => {
    expect(
      await found(
        labelled({ app: "a" }),
        labelled({ app: "b", "app.kubernetes.io/name": "c" }),
        hold(".metadata.labels.app"),
      ),
    ).toEqual(["undeclared .metadata.labels.app.kubernetes.io/name", "held .metadata.labels.app"]);
  });

  test("holds a part of an atomic value, and no more of it", async () => {
    const policy = hold(`${WEB}.args[1]`);
    const declared = withContainer({ args: ["a", "b"] });
    expect(await found(declared, withContainer({ args: ["a", "x"] }), policy)).toEqual([`held ${WEB}.args[1]`]);
    expect(await found(declared, withContainer({ args: ["x", "x"] }), policy)).toEqual([
      `changed ${WEB}.args`,
      `held ${WEB}.args[1]`,
    ]);
  });
});

describe("baseline", () => {
  const team = accept(".metadata.labels.team", { value: "platform" });

  test("accepts its value and no other", async () => {
    expect((await reportOn(deployment(), labelled({ team: "platform" }), team)).findings).toMatchObject([
      { category: "accepted", live: "platform", reason: "fine" },
    ]);
    expect(await reportOn(deployment(), labelled({ team: "other" }), team)).toMatchObject({
      verdict: "Drifted",
      findings: [{ category: "undeclared", live: "other", accepted: "platform" }],
    });
  });

  test("never accepts an absent field", async () => {
    expect(await found(labelled({ team: "platform" }), deployment(), team)).toEqual(["absent .metadata.labels.team"]);
  });

  test("takes a digest, and a value as a manifest would spell it", async () => {
    const live = withContainer({
      args: ["a"],
      resources: { limits: { cpu: "500m" } },
      ports: [{ containerPort: 80, protocol: "TCP" }],
    });
    const baseline = [
      { target, path: `${WEB}.args`, digest: digestOf(["a"]) },
      { target, path: `${WEB}.resources`, value: { limits: { cpu: 0.5 } } },
      { target, path: `${WEB}.ports[containerPort=80]`, value: { containerPort: 80 } },
    ];
    expect((await reportOn(withContainer({}), live, { baseline })).summary).toMatchObject({ accepted: 3, drifted: 0 });
  });

  test("does not accept a value to which a person has added", async () => {
    const live = withContainer({ securityContext: { runAsUser: 1, privileged: true } });
    const report = await reportOn(
      withContainer({}),
      live,
      accept(`${WEB}.securityContext`, { value: { runAsUser: 1 } }),
    );
    expect(report.summary).toMatchObject({ accepted: 0, undeclared: 2 });
  });

  test("answers the same for a right and a wrong guess at a masked value", async () => {
    const password = (value) => withContainer({ env: [{ name: "PASSWORD", value }] });
    const guess = (value) =>
      reportOn(password("old"), password("new"), accept(`${WEB}.env[name="PASSWORD"].value`, { value }));
    expect(await guess("new")).toEqual(await guess("wrong"));
    expect(await guess("new")).toMatchObject({ verdict: "Drifted", unusedExceptions: [{ reason: "masked" }] });
  });
});

test.each([
  [hold(".spec.replica"), "invalid-path", 'in a Deployment, .spec has no field "replica"; the nearest is "replicas"'],
  [hold(".spec.template.spec.containers.image"), "invalid-path", "is a list; choose its items with [name=...] or [*]"],
  [hold('.spec.template.spec.containers[nme="web"]'), "invalid-path", 'no field "nme"; the nearest is "name"'],
  [accept(".metadata.annotations.example.com/*", { value: "a" }), "invalid-path", "give one name, or [*] for all"],
  [hold(".spec.template.metadata.labels.example\\.com/team"), "invalid-path", "its dots need no escaping"],
  [hold(".spec[", { target: { kind: "Job" } }), "invalid-path", "expected a key"],
  [hold(".spec.replicas", { target: { kind: "Job" } }), "no-target", "no declared object"],
  [accept(".metadata.labels[*]", { value: "a" }), "invalid-path", "cannot use [*]"],
  [accept(".spec.paused", { value: true }), "no-match", "no difference"],
  [accept(".spec.replicas", { value: 5, expiresAt: "2026-03-01T12:00:00Z" }), "expired", "expired at 2026-03-01"],
  [{ exclude: [{ kind: "Job" }] }, "no-target", "no declared object"],
])("an entry without effect is listed, and hides nothing: %j", async (policy, reason, message) => {
  expect(await reportOn(replicas(2), replicas(5), policy)).toMatchObject({
    summary: { changed: 1, held: 0, accepted: 0 },
    unusedExceptions: [{ index: 0, reason, message: expect.stringContaining(message) }],
  });
});

test("an entry whose target is excluded says so", async () => {
  const report = await reportOn(replicas(2), replicas(5), { ...hold(".spec.replicas"), exclude: [target] });
  expect(report.unusedExceptions).toMatchObject([{ reason: "unobserved", message: "the policy excludes its target" }]);
});

test.each([
  [{}, true],
  [{ group: "apps", kind: "Deployment", namespace: "sh*", name: "*e*" }, true],
  [{ group: "" }, false],
  [{ name: "we*eb" }, false],
  [
    {
      selector: { matchLabels: { tier: "front" }, matchExpressions: [{ key: "x", operator: "NotIn", values: ["1"] }] },
    },
    true,
  ],
  [{ selector: { matchExpressions: [{ key: "added", operator: "Exists" }] } }, false],
])("the target %j matches: %s", async (entry, matches) => {
  const declared = object("apps/v1", "Deployment", { metadata: { labels: { tier: "front" } } });
  const report = await reportOn(declared, labelled({ tier: "front", added: "live" }), { exclude: [entry] });
  expect(report).toMatchObject(
    matches ? { verdict: "Clean", complete: true, findings: [{ reason: "filtered" }] } : { verdict: "Drifted" },
  );
});
