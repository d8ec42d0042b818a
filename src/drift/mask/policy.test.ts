import { describe, expect, test } from "vitest";
import { object, reportOn, withContainer, writtenBy } from "../../../test/support/in-memory.ts";
import { digestOf } from "../baseline.ts";
import { advance } from "../episode.ts";
import { changesBetween } from "../history/changes.ts";

const WEB = '.spec.template.spec.containers[name="web"]';
const file = (text) => object("v1", "ConfigMap", { data: { conf: text } });
const conf = (port, password) => file(`port: ${port}\npassword: ${password}\n`);

describe("maskedDiffers", () => {
  test.each([
    ["port: 1\npassword: a", "port: 2\npassword: a", undefined],
    ["port: 1\npassword: a", "port: 2\npassword: b", true],
    ["token: a\npassword: b\n", "password: b\ntoken: a\n", undefined],
    ["token: a\npassword: b", "token: b\npassword: a", true],
    ["token: a\npassword: b\n", "port: 1\ntoken: a\nhost: db\npassword: b\n", undefined],
    ['{"port": 1, "token": "a"}', '{"token":"a","port":2}', undefined],
    ['{"port": 1, "token": "a"}', '{"token":"b","port":2}', true],
  ])("of %j and %j is %s", async (declared, live, differs) => {
    const { findings } = await reportOn(file(declared), file(live));
    expect(findings.map(({ maskedDiffers }) => maskedDiffers)).toEqual([differs]);
  });

  test("says nothing of a held Secret whose values are not compared", async () => {
    const secret = (a) => object("v1", "Secret", { data: { a } });
    const heldElsewhere = [{ target: {}, path: ".data", by: "vault", reason: "rotated" }];
    const { findings } = await reportOn(secret("YQ=="), secret("Yg=="), { heldElsewhere });
    expect(findings.map(({ maskedDiffers }) => maskedDiffers)).toEqual([undefined]);
  });

  test("a change of only the masked part causes a notice, and is in the history", async () => {
    const check = (password, time) =>
      reportOn(conf(1, "a"), writtenBy(conf(2, password), "kubectl", '{"f:data":{"f:conf":{}}}', { time }));
    const reports = await Promise.all(["a", "b", "c"].map((each, at) => check(each, `2026-01-01T00:00:0${at}Z`)));
    expect(advance(advance(undefined, reports[0]).episode, reports[1]).transition).toBe("changed");
    const objects = [{ apiVersion: "v1", kind: "ConfigMap", namespace: "shop", name: "web", status: "drifted" }];
    const [first, second, third] = reports.map(({ findings }) => ({ findings, objects, artifacts: [] }));
    const changed = [{ attributes: [{ name: ".data.conf", maskedDiffers: true }] }];
    expect(changesBetween(first, second).drifted).toMatchObject(changed);
    expect(changesBetween(second, third).drifted).toMatchObject(changed);
    expect(changesBetween(third, third).drifted).toEqual([]);
  });
});

describe("spec.mask", () => {
  const env = (value) =>
    withContainer({
      env: [
        { name: "TENANT", value },
        { name: "MODE", value: `open-${value.length}` },
      ],
    });
  test.each([
    ["a field", `${WEB}.env[name="TENANT"].value`, env("hush"), env("hush2")],
    ["a field of an added item", `${WEB}.env[name="TENANT"].value`, withContainer({}), env("hush")],
    [
      "an item that has moved",
      `${WEB}.args[0]`,
      withContainer({ args: ["hush"] }),
      withContainer({ args: ["open", "hush"] }),
    ],
  ])("hides %s, and nothing beside it", async (_, path, declared, live) => {
    const shown = JSON.stringify((await reportOn(declared, live, { mask: [{ target: {}, path }] })).findings);
    expect(shown).not.toContain("hush");
    expect(shown).toContain(path.includes("args") ? "[REDACTED]" : "open-");
  });

  test("without a path hides every value of its target only, and keeps the field's name", async () => {
    const on = async (name) => (await reportOn(env("a"), env("b"), { mask: [{ target: { name } }] })).findings;
    const path = `${WEB}.env[name="TENANT"].value`;
    expect(await on("web")).toMatchObject([{ path, declared: "[REDACTED]", live: "[REDACTED]", maskedDiffers: true }]);
    expect(await on("other")).toMatchObject([{ path, live: "b" }]);
  });

  test("with a mistyped path hides everything, and says so", async () => {
    const report = await reportOn(file("a"), file("b"), { mask: [{ target: { kind: "ConfigMap" }, path: ".dta" }] });
    expect(report).toMatchObject({
      findings: [{ live: "[REDACTED]" }],
      unusedExceptions: [{ type: "mask", reason: "invalid-path" }],
    });
  });
});

describe("a baseline", () => {
  const shown = "port: 2\npassword: [REDACTED]\n";
  test.each([
    ["the declared secret", conf(2, "a"), "accepted"],
    ["another secret", conf(2, "b"), "changed"],
    ["the mask in place of the secret", conf(2, "[REDACTED]"), "changed"],
    ["another visible edit", conf(3, "a"), "changed"],
  ])("of a masked value, with %s", async (_, live, category) => {
    for (const record of [{ value: shown }, { digest: digestOf(shown) }]) {
      const report = await reportOn(conf(1, "a"), live, { baseline: [{ target: {}, path: ".data.conf", ...record }] });
      expect(report.findings).toMatchObject([{ category }]);
    }
  });

  test("that holds in plain text a value masked only as a precaution still accepts it", async () => {
    const baseline = [{ target: {}, path: ".data.conf", value: "APP_KEY=hush" }];
    const { findings } = await reportOn(file("APP_KEY=old"), file("APP_KEY=hush"), { baseline });
    expect(findings).toMatchObject([{ category: "accepted", live: "APP_KEY=[REDACTED]" }]);
  });
});
