import { describe, expect, test } from "vitest";
import { clusterOf, NOW, scanOf, sourceOf, withContainer } from "../../test/support/in-memory.ts";
import { leaksIn, markedObjects } from "../../test/support/markers.ts";
import { DeclarationIndex } from "./declaration-index.ts";
import { review } from "./reviewer.ts";

const settings = (data, metadata = {}) => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name: "web", namespace: "shop", ...metadata },
  data,
});
const HEAD = "ConfigMap shop/web drifts from DriftPolicy shop/app: ";

/** A reviewer that knows one policy, in `home`, which declares one object in shop. */
async function scene(declared, { spec = {}, home = "shop", trusted = [], deployers, extra = {} } = {}) {
  const source = sourceOf("test", [declared]);
  const [declaration] = (await source.load()).declarations;
  const load = async () => ({ declarations: [{ ...declaration, ...extra }] });
  const scanned = await scanOf([{ ...source, load }], clusterOf([declared]), { policy: spec });
  const index = new DeclarationIndex(trusted);
  index.set({ namespace: home, name: "app", spec, ...scanned.details() });
  const [events, errors] = [[], []];
  const deps = {
    index,
    deployers,
    events: { record: (_, { message }) => events.push(message) },
    clock: { now: () => NOW.getTime() },
    log: { error: (_, message) => errors.push(message) },
  };
  const resource = { group: declared.apiVersion.split("/").at(-2), resource: "" };
  const placed = (object) => object && { ...object, metadata: { ...object.metadata, namespace: "shop" } };
  const write = (old, written, more = {}) => {
    const operation = written ? (old ? "UPDATE" : "CREATE") : "DELETE";
    const objects = { oldObject: placed(old), object: placed(written) };
    return review({ operation, resource, userInfo: { username: "alice" }, ...objects, ...more }, deps);
  };
  return { write, events, errors, index };
}

describe("only what this write does to the drift counts", () => {
  test.each([
    ["a change", { a: "1" }, { a: "2" }, ['.data.a is declared as "1"']],
    ["a change of what had drifted", { a: "2" }, { a: "3" }, ['.data.a is declared as "1"']],
    ["an addition beside old drift", { a: "2" }, { a: "2", b: "x" }, [".data.b is not declared"]],
    ["a removal", { a: "1" }, {}, ['.data.a is declared as "1", and would not be set']],
    ["a restoration", { a: "2", b: "x" }, { a: "1", b: "x" }, []],
    ["a faithful create", null, { a: "1" }, []],
    ["another create", null, { a: "2" }, ['.data.a is declared as "1"']],
    ["a delete", { a: "1" }, null, ["it is declared, and would be missing"]],
  ])("%s", async (_, old, written, expected) => {
    const { write, events } = await scene(settings({ a: "1" }));
    expect(write(old && settings(old), written && settings(written))).toEqual(expected.map((text) => HEAD + text));
    expect(events).toHaveLength(expected.length);
  });

  test("a value that moves inside a list whose order had drifted is one warning", async () => {
    const env = (...items) => withContainer({ env: items });
    const [a, b] = [
      { name: "A", value: "1" },
      { name: "B", value: "$(A)" },
    ];
    const { write } = await scene(env(a, b));
    expect(write(env(a, b), env(b, a))).toEqual([expect.stringContaining('.env is declared as ["A","B"]')]);
    expect(write(env(b, a), env(b, { ...a, value: "2" }))).toEqual([expect.stringContaining('[name="A"].value')]);
  });

  test("an integer that the webhook's server has rounded is no drift", async () => {
    const big = (n) => ({ apiVersion: "example.com/v1", kind: "Widget", metadata: { name: "web" }, spec: { n } });
    const { write } = await scene(big(9007199254740993n));
    expect(write(null, big(9007199254740992))).toEqual([]);
    expect(write(null, big(1))).toHaveLength(1);
  });
});

const [one, two] = [settings({ a: "1" }), settings({ a: "2" })];
const accepted = (expiresAt) => ({ baseline: [{ target: {}, path: ".data.a", value: "2", expiresAt }] });

test.each([
  ["held", { spec: { heldElsewhere: [{ target: {}, path: ".data", by: "x", reason: "y" }] } }, {}, 0],
  ["accepted", { spec: accepted("2026-03-01T12:00:01Z") }, {}, 0],
  ["accepted no longer", { spec: accepted("2026-03-01T12:00:00Z") }, {}, 1],
  ["excluded", { spec: { exclude: [{ kind: "ConfigMap" }] } }, {}, 0],
  ["created only", { extra: { createOnly: true } }, {}, 0],
  ["a status", {}, { subResource: "status" }, 0],
  ["another version", {}, { object: { ...two, apiVersion: "v2" } }, 0],
  ["terminating", {}, { oldObject: settings({ a: "1" }, { deletionTimestamp: "2026-03-01T11:00:00Z" }) }, 0],
  ["a listed user", { deployers: { users: ["alice"] } }, {}, 0],
  ["a listed group", { deployers: { groups: ["ci"] } }, { userInfo: { username: "x", groups: ["a", "ci"] } }, 0],
  ...[
    ["flux/a", 0],
    ["flux/*", 0],
    ["flux/b", 1],
    ["other/*", 1],
  ].map(([listed, count]) => [
    `flux/a, with ${listed} listed`,
    { deployers: { serviceAccounts: [listed] } },
    { userInfo: { username: "system:serviceaccount:flux:a" } },
    count,
  ]),
  ["the autoscaler", {}, { userInfo: { username: "system:serviceaccount:kube-system:horizontal-pod-autoscaler" } }, 0],
  ["the controller manager", {}, { userInfo: { username: "system:kube-controller-manager" } }, 0],
  ["another tenant's policy", { home: "rival" }, {}, 0],
])("a change: %s", async (_, options, request, count) => {
  const { write, events, errors } = await scene(one, options);
  expect(write(one, two, request)).toHaveLength(count);
  expect({ events: events.length, errors }).toEqual({ events: count, errors: [] });
});

test("a Scale stands for the replicas, and leaves out a zero", async () => {
  const web = withContainer({});
  const { write } = await scene({ ...web, spec: { ...web.spec, replicas: 2 } });
  const scale = (spec) => ({ apiVersion: "autoscaling/v1", kind: "Scale", metadata: { name: "web" }, spec });
  const scaling = (from, to) => write(scale(from), scale(to), { subResource: "scale" });
  expect(scaling({ replicas: 2 }, {})).toEqual([expect.stringMatching(/: \.spec\.replicas is declared as 2$/)]);
  expect(scaling({}, { replicas: 2 })).toEqual([]);
  expect(scaling({ replicas: 5 }, { replicas: 5 })).toEqual([]);
});

test("a trusted namespace's policy tells the writer only what the object had", async () => {
  const declared = settings({ a: "plan", launch: "soon" });
  const { write, events } = await scene(declared, { home: "platform", trusted: ["platform"] });
  const said = (...args) => write(...args).map((line) => line.split("platform/app: ")[1]);
  expect(said(declared, settings({ a: "x", launch: "soon" }))).toEqual([".data.a is declared as plan"]);
  expect(said(null, settings({ a: "x" }))).toEqual([
    ".data.a is declared with another value",
    "a declared field is not set",
  ]);
  expect(events.at(-1)).toBe("alice asked to create it with drift from DriftPolicy platform/app at .data.a and 1 more");
  expect(said(settings({ a: "x" }), settings({ a: "guess" }), { dryRun: true })).toEqual([]);

  const open = await scene(declared, { home: "platform", trusted: ["*"] });
  expect(open.write(null, settings({ a: "plan" }))).toEqual([
    expect.stringContaining(".data.launch is declared as soon"),
  ]);
});

test("a warning says that a masked part differs beside a visible change", async () => {
  const conf = (port, password) => settings({ conf: `port=${port} password=${password}` });
  const { write } = await scene(conf(1, "a"));
  expect(write(conf(1, "a"), conf(2, "b"))).toEqual([expect.stringContaining("differ in what is masked")]);
  expect(write(conf(1, "a"), conf(2, "a"))).toEqual([expect.not.stringContaining("differ in what is masked")]);
});

test("a dry run warns, leaves no Event, and cannot test a guess at a password", async () => {
  const login = (password) => settings({ password });
  const { write, events } = await scene(login("right"));
  expect(write(login("right"), login("x"), { dryRun: true })).toEqual([
    `${HEAD}.data.password is declared as [REDACTED]`,
  ]);
  expect(write(login("x"), login("guess"), { dryRun: true })).toEqual([]);
  expect(events).toEqual([]);
  expect(write(login("x"), login("guess"))).toHaveLength(1);
});

test("no secret is in a warning or an Event, and no key of a Secret in an Event", async () => {
  for (const [index, declared] of markedObjects("declared").entries()) {
    const { write, events } = await scene(declared, { spec: { compare: { secretValues: true } } });
    const warnings = write(null, markedObjects("live")[index]);
    expect(warnings.length).toBeGreaterThan(2);
    expect(leaksIn({ warnings, events })).toEqual([]);
    expect(events).toEqual([expect.not.stringContaining("only-")]);
  }
});

test("warnings are few, short, and free of control characters", async () => {
  const keys = Array.from({ length: 50 }, (_, n) => [`\u001b[2J${n}${"k".repeat(500)}`, "\u009b\u202e\n".repeat(500)]);
  const { write, events } = await scene(settings(Object.fromEntries(keys)));
  const warnings = write(null, settings({}), { userInfo: { username: "mal\nlory" } });
  expect(warnings).toHaveLength(8);
  expect(warnings.at(-1)).toMatch(/^and 43 more/);
  expect(warnings.join("").length).toBeLessThan(4096);
  expect([...warnings, ...events].join("")).not.toMatch(/[\p{Cc}\u202e]/u);
  expect(events).toEqual([expect.stringMatching(/ and \d+ more$/)]);
  expect(events[0].length).toBeLessThanOrEqual(1024);
});

test("a policy that is gone says nothing", async () => {
  const { write, index } = await scene(one);
  index.delete("shop/app");
  expect(write(one, two)).toEqual([]);
});

test("a request that makes no sense is let through, and logged without its content", async () => {
  const { write, errors } = await scene(one);
  expect(write(one, two, { userInfo: null })).toEqual([]);
  expect(errors).toEqual([
    expect.stringContaining("a write was let through without a review: internal error (TypeError)"),
  ]);
});
