import { expect, test } from "vitest";
import { failureOf, never, scripted } from "../../../test/support/scripted-server.ts";
import { KubeError } from "../errors.ts";
import { directObserver } from "./reader.ts";

const resourceOf = (kind) => ({ apiVersion: "v1", kind, plural: `${kind.toLowerCase()}s`, namespaced: true });
const range = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const address = (i, namespace = "n0", kind = "ConfigMap") => ({ resource: resourceOf(kind), namespace, name: `o${i}` });

/** Serves the objects o0, o1, ... in the namespaces n0, n1, ... of any kind. `fault` may answer first. */
async function serving({ namespaces = 1, each, counts = true, fault = () => false }) {
  const sent = { items: 0 };
  const server = await scripted((call) => {
    if (fault(call)) return;
    const [, namespace, plural, name] = /^\/api\/v1(?:\/namespaces\/([^/]+))?\/([^/]+)(?:\/(.+))?$/.exec(call.path);
    if (name) {
      if (Number(name.slice(1)) < each) return call.json({ metadata: { name, namespace } });
      return call.status(404, "NotFound", { details: { name, kind: plural } });
    }
    const total = namespace ? each : each * namespaces;
    const from = Number(call.query.continue ?? 0);
    const to = Math.min(total, from + Number(call.query.limit));
    const items = range(to - from, (i) => ({
      metadata: { name: `o${(from + i) % each}`, namespace: namespace ?? `n${Math.floor((from + i) / each)}` },
    }));
    sent.items += items.length;
    const metadata = to < total ? { continue: String(to), remainingItemCount: counts ? total - to : undefined } : {};
    call.json({ kind: "List", metadata, items });
  });
  return { ...server, sent };
}

/** Counts the answers by state or reason, having checked that each address got one, about itself. */
async function observe(transport, addresses) {
  const answers = [];
  await directObserver(transport).observe(addresses, (...answer) => answers.push(answer), never);
  expect([answers.length, new Set(answers.map(([wanted]) => wanted)).size]).toEqual([
    addresses.length,
    addresses.length,
  ]);
  const tally = {};
  for (const [wanted, { state, reason = state, object }] of answers) {
    const identity = object && [object.kind, object.metadata.namespace, object.metadata.name].join();
    const word = object && identity !== [wanted.resource.kind, wanted.namespace, wanted.name].join() ? "wrong" : reason;
    tally[word] = (tally[word] ?? 0) + 1;
  }
  return tally;
}

const estate = ["ConfigMap", "Service", "Pod", "ServiceAccount"].flatMap((kind) =>
  range(2500, (i) => address(i % 250, `n${Math.floor(i / 250)}`, kind)),
);

test.each([
  ["alone in the cluster", { namespaces: 10 }, 20],
  ["among 1,000 other namespaces", { namespaces: 1000 }, 44],
  [
    "with rights only in their namespaces",
    { namespaces: 10, fault: (call) => !call.path.includes("/namespaces/") && call.status(403) },
    44,
  ],
])("10,000 objects %s", async (_, cluster, requests) => {
  const { transport, calls } = await serving({ each: 250, ...cluster });
  expect(await observe(transport, estate)).toEqual({ present: 10_000 });
  expect(calls.length).toBeLessThanOrEqual(requests);
});

test("5 objects among 10,000 are fetched one by one, and a repeated address once", async () => {
  const { transport, calls, sent } = await serving({ each: 10_000 });
  expect(
    await observe(
      transport,
      [1, 1, 2, 3, 9999, 10_000].map((i) => address(i)),
    ),
  ).toEqual({ present: 5, gone: 1 });
  expect([calls.length, sent.items]).toEqual([5, 0]);
});

test.each([
  [true, 500],
  [false, 1000],
])("30 among 100,000 do not page through them all (counts: %s)", async (counts, items) => {
  const { transport, sent } = await serving({ each: 100_000, counts });
  expect(
    await observe(
      transport,
      range(30, (i) => address(99_980 + i)),
    ),
  ).toEqual({ present: 20, gone: 10 });
  expect(sent.items).toBeLessThanOrEqual(items);
});

test("one object in each of 300 namespaces takes one list", async () => {
  const { transport, calls } = await serving({ namespaces: 299, each: 1 });
  expect(
    await observe(
      transport,
      range(300, (i) => address(0, `n${i}`)),
    ),
  ).toEqual({ present: 299, gone: 1 });
  expect(calls).toHaveLength(1);
});

test("Secrets are listed only when many are wanted", async () => {
  const { transport, sent } = await serving({ each: 200 });
  await observe(
    transport,
    range(40, (i) => address(i, "n0", "Secret")),
  );
  expect(sent.items).toBe(0);
  await observe(
    transport,
    range(150, (i) => address(i, "n0", "Secret")),
  );
  expect(sent.items).toBe(200);
});

test.each([
  ["an expired token", ({ status }) => status(410, "Expired")],
  ["a server error", ({ status }) => status(500, "InternalError", {}, { "retry-after": "0" })],
  ["an answer that is no list", ({ json }) => json({})],
])("a list that ends in %s makes nothing gone", async (_, answer) => {
  const wanted = range(60, (i) => address(470 + i));
  const second = await serving({ each: 600, fault: (call) => call.query.continue && answer(call) });
  expect(await observe(second.transport, wanted)).toEqual({ present: 60 });
  const rest = await serving({ each: 600, fault: (call) => call.number > 1 && answer(call) });
  expect(await observe(rest.transport, wanted)).toEqual({ present: 30, "read-failed": 30 });
});

test.each([
  ["from a proxy", ({ response }) => response.writeHead(404).end("<h1>Not Found</h1>")],
  ["for the resource type", ({ status }) => status(404, "NotFound", { details: {} })],
  ["for another name", ({ status }) => status(404, "NotFound", { details: { name: "x", kind: "configmaps" } })],
  ["for another kind", ({ status }) => status(404, "NotFound", { details: { name: "o0", kind: "namespaces" } })],
])("a 404 %s is not gone", async (_, fault) => {
  const { transport } = await serving({ each: 1, fault });
  expect(
    await observe(
      transport,
      range(20, (i) => address(i)),
    ),
  ).toEqual({ "read-failed": 20 });
});

test("a list of a kind that has changed its scope makes nothing gone", async () => {
  const fault = ({ path, json, status }) =>
    path.includes("/namespaces/")
      ? status(404, "NotFound")
      : json({ kind: "List", items: [{ metadata: { name: "o0" } }] });
  const { transport } = await serving({ each: 1, fault });
  expect(
    await observe(
      transport,
      range(20, (i) => address(0, `n${i}`)),
    ),
  ).toEqual({ "read-failed": 20 });
});

test("a rejected token costs one request for a thousand objects", async () => {
  const { transport, calls } = await serving({ each: 1, fault: ({ status }) => status(401, "Unauthorized") });
  expect(
    await observe(
      transport,
      range(1000, (i) => address(i)),
    ),
  ).toEqual({ "no-credentials": 1000 });
  expect(calls).toHaveLength(1);
});

test("what `seen` throws, and an abort, end the read and are not taken for a failed one", async () => {
  const { transport } = await serving({ namespaces: 10, each: 250 });
  const thrown = new KubeError("server", "from seen");
  let answers = 0;
  const throwing = () => {
    answers++;
    throw thrown;
  };
  expect(await failureOf(directObserver(transport).observe(estate, throwing, never))).toBe(thrown);
  const controller = new AbortController();
  const aborting = () => controller.abort(++answers);
  expect(await failureOf(directObserver(transport).observe(estate, aborting, controller.signal))).toBe(2);
  expect(answers).toBe(2);
});

test("an object that a prefetched list dropped before it was announced is read again, and is not gone", async () => {
  const big = (name) => ({ metadata: { name, namespace: "n0" }, data: { blob: "x".repeat(40_000) } });
  const { transport, calls } = await scripted((call) =>
    call.json(call.query.limit ? { kind: "List", items: range(31, (i) => big(`o${i}`)) } : big("o30")),
  );
  const addresses = range(31, (i) => address(i));
  const listed = [];
  const observer = directObserver({ request: async (...request) => (listed[0] = await transport.request(...request)) });
  observer.expect(addresses.slice(0, 30), never);
  await expect.poll(() => listed[0]?.items.map(({ data }) => data !== undefined).indexOf(false)).toBe(30);
  const sizes = [];
  await observer.observe(addresses, (_, { object }) => sizes.push(object?.data.blob.length), never);
  expect(sizes).toEqual(range(31, () => 40_000));
  expect(calls.length).toBe(2);
});
