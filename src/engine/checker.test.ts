import { expect, test } from "vitest";
import { configMap, inlinePolicy, memoryCluster, refusal } from "../../test/support/memory-cluster.ts";
import { objectKey } from "../api/object.ts";
import { parsePolicySpec } from "../api/policy.ts";
import { Checker } from "./checker.ts";

const declared = [configMap("a", { key: "1" }), configMap("b", { key: "1" })];
const edited = [configMap("a", { key: "2" }), configMap("b", { key: "2" })];

function setUp(live, more = {}, metadata = {}) {
  const cluster = memoryCluster(...live);
  const { engine, clock, signal } = cluster.deps;
  const policy = inlinePolicy(declared, more, metadata);
  const spec = parsePolicySpec(policy.spec);
  const checker = new Checker(engine, () => {});
  const check = async (options = {}) => {
    const defaults = { now: new Date(clock.now()), fresh: false, watch: "nothing", previous: [] };
    return (await checker.check(policy, spec, { ...defaults, ...options }, signal)).report;
  };
  const confirm = (keys) => checker.confirm(policy, spec, new Set(keys), new Date(clock.now()), signal);
  return { cluster, checker, check, confirm };
}

test("a finding that is found again keeps its age, and a check writes nothing", async () => {
  const { cluster, check } = setUp([edited[0], declared[1]]);
  const first = await check();
  cluster.advance(60_000);
  cluster.put(edited[1]);
  const { findings } = await check({ previous: first.findings });
  expect(findings.map(({ name, since }) => [name, since])).toEqual([
    ["a", "2026-03-01T00:00:00Z"],
    ["b", "2026-03-01T00:01:00Z"],
  ]);
  expect(cluster.writes()).toEqual([]);
});

test("a failed read is not Clean, even right after a Clean check", async () => {
  const { cluster, check } = setUp(declared);
  expect((await check()).verdict).toBe("Clean");
  cluster.onRequest = ({ path }) => {
    if (path.includes("configmaps")) throw refusal(403);
  };
  expect(await check()).toMatchObject({ verdict: "Incomplete", summary: { unobserved: 2 } });
});

test("only a fresh check reads discovery again", async () => {
  const { cluster, check } = setUp(declared);
  const discoveries = () => cluster.requests.filter(({ path }) => path === "/api/v1").length;
  await check();
  await check();
  expect(discoveries()).toBe(1);
  await check({ fresh: true });
  expect(discoveries()).toBe(2);
});

test("skipOrphans leaves out the search that the spec asks for", async () => {
  const { check } = setUp([...declared, configMap("stray", {})], { orphans: { kinds: ["ConfigMap"] } });
  expect((await check()).summary.orphan).toBe(1);
  expect((await check({ skipOrphans: true })).summary.orphan).toBe(0);
});

test("a CRD change concerns only a check that watches and used its group", async () => {
  const { checker, check } = setUp(declared);
  await check({ watch: "everything" });
  expect([checker.uses(""), checker.uses("apps")]).toEqual([true, false]);
  await check();
  expect(checker.uses("")).toBe(false);
});

test("confirm compares only the given objects, as they are now", async () => {
  const { cluster, check, confirm } = setUp(declared);
  await check();
  edited.forEach(cluster.put);
  const { objects } = await confirm([objectKey({ apiVersion: "v1", kind: "ConfigMap", namespace: "shop", name: "b" })]);
  expect(objects.map(({ id, findings }) => [id.name, findings[0].category])).toEqual([["b", "changed"]]);
});

test("past 10,000 findings, drift is listed first, and the summary and the details have them all", async () => {
  const { engine, clock, signal } = memoryCluster(edited[1]).deps;
  const items = Array.from({ length: 10_050 }, (_, i) => configMap(`a-${i}`, {}));
  const list = { apiVersion: "v1", kind: "List", items };
  const policy = inlinePolicy([list, declared[1]], { exclude: [{ kind: "ConfigMap", name: "a-*" }] });
  const options = { now: new Date(clock.now()), fresh: false, watch: "nothing", previous: [] } as const;
  const { report, details } = await new Checker(engine, () => {}).check(
    policy,
    parsePolicySpec(policy.spec),
    options,
    signal,
  );
  expect(report).toMatchObject({ verdict: "Drifted", omitted: 51, summary: { changed: 1, unobserved: 10_050 } });
  expect(report.findings[0]).toMatchObject({ name: "b", category: "changed" });
  expect(details().objects.flatMap(({ findings }) => findings)).toHaveLength(10_051);
});
