import { expect, test } from "vitest";
import { never } from "../../test/support/scripted-server.ts";
import { scan } from "./scan.ts";
import { KubeError } from "../kube/errors.ts";
import { directObserver } from "../kube/read/reader.ts";

const resource = { apiVersion: "v1", kind: "ConfigMap", plural: "configmaps", namespaced: true };
const range = (from, to) => Array.from({ length: to - from }, (_, i) => from + i);
const settled = () => new Promise((resolve) => setImmediate(resolve));

/** The ConfigMaps o0, o1, ... in each namespace, and the paths that were asked for. */
function serving(each: number, { forbidLists = false } = {}) {
  const calls = [];
  const request = async ({ path, query }) => {
    calls.push(path);
    const [, namespace, name] = /namespaces\/([^/]+)\/configmaps(?:\/(.+))?$/.exec(path);
    if (name) return { metadata: { name, namespace } };
    if (forbidLists) throw new KubeError("forbidden", "no");
    const from = Number(query.continue ?? 0);
    const to = Math.min(each, from + query.limit);
    const items = range(from, to).map((i) => ({ metadata: { name: `o${i}`, namespace } }));
    return { kind: "List", items, metadata: to < each ? { continue: String(to), remainingItemCount: each - to } : {} };
  };
  return { calls, observer: directObserver({ request }) };
}

const addresses = (from, to, namespace = "a") => range(from, to).map((i) => ({ resource, namespace, name: `o${i}` }));

async function tally(observer, wanted) {
  const states = {};
  await observer.observe(wanted, (_, { state }) => (states[state] = (states[state] ?? 0) + 1), never);
  return states;
}

test("a prefetched list is read once, and also serves objects that are requested later", async () => {
  const { calls, observer } = serving(1200);
  observer.expect(addresses(0, 100), never);
  await settled();
  expect(calls).toHaveLength(3);
  expect(await tally(observer, addresses(0, 1210))).toEqual({ present: 1200, gone: 10 });
  expect(calls).toHaveLength(3);

  await tally(observer, addresses(0, 1210));
  expect(calls).toHaveLength(6);
});

test("it pauses when the objects requested so far justify no further page, and does not prove absence", async () => {
  const { calls, observer } = serving(3000);
  observer.expect(addresses(0, 5), never);
  await settled();
  expect(calls).toEqual([]);
  observer.expect(addresses(5, 20), never);
  await settled();
  expect(calls).toHaveLength(1);
  expect(await tally(observer, [...addresses(0, 20), ...addresses(2990, 2992)])).toEqual({ present: 22 });
  expect(calls).toHaveLength(3);
});

test("it says nothing of another namespace, and its failure leaves the narrower reads", async () => {
  for (const forbidLists of [false, true]) {
    const { observer } = serving(30, { forbidLists });
    observer.expect(addresses(0, 30), never);
    await settled();
    expect(await tally(observer, [...addresses(0, 30), ...addresses(0, 3, "b")])).toEqual({ present: 33 });
  }
});

test("a scan lists while its sources parse, but not before the last has its content, nor what is excluded", async () => {
  const { calls, observer } = serving(60);
  const declare = (kind, from, to) =>
    range(from, to).map((i) => ({ object: { apiVersion: "v1", kind, metadata: { name: `o${i}` } }, place: {} }));
  const parsed = Promise.withResolvers();
  const piped = Promise.withResolvers();
  const source = (declarations, content) => ({
    type: "file",
    name: "-",
    async load(_, tell) {
      await content;
      tell(declarations);
      await parsed.promise;
      return { declarations };
    },
  });
  const discovery = {
    findKind: async (_, kind) => ({
      state: "served",
      resource: { ...resource, kind, plural: `${kind.toLowerCase()}s` },
    }),
    findSchemas: async () => ({ state: "found", schemas: {} }),
  };
  const sources = [
    source([...declare("ConfigMap", 0, 30), ...declare("Service", 0, 30)]),
    source(declare("ConfigMap", 30, 60), piped.promise),
  ];
  const request = { sources, namespace: "a", policy: { exclude: [{ kind: "Service" }] }, now: new Date() };
  const result = scan(request, { discovery, observer, provenance: {} }, never);

  await settled();
  expect(calls).toEqual([]);
  piped.resolve();
  await settled();
  expect(calls).toEqual(["/api/v1/namespaces/a/configmaps"]);
  parsed.resolve();
  expect((await result).report).toMatchObject({ verdict: "Clean", summary: { objects: 90, unobserved: 30 } });
  expect(calls).toHaveLength(1);
});
