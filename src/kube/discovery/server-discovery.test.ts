import { expect, test } from "vitest";
import { failureOf, never, scripted } from "../../../test/support/scripted-server.ts";
import { ServerDiscovery } from "./server-discovery.ts";

const resources = (...kinds) => ({
  kind: "APIResourceList",
  resources: kinds.map((kind) => ({ name: `${kind.toLowerCase()}s`, kind, namespaced: true })),
});
const groups = (...all) => ({
  kind: "APIGroupList",
  groups: all.map((groupVersion) => ({ versions: [{ groupVersion }] })),
});
const index = (hash) => ({ paths: { "api/v1": { serverRelativeURL: `/openapi/v3/api/v1?hash=${hash}` } } });

/** Each route is a body, a status code or a script. */
async function catalogOf(routes) {
  const { transport, calls } = await scripted((call) => {
    const route = routes[call.path] ?? 404;
    if (typeof route === "function") route(call);
    else if (typeof route === "number") call.response.writeHead(route, { "retry-after": "0" }).end("no");
    else call.json(route);
  });
  return { discovery: new ServerDiscovery(transport), calls };
}

test("a broken group affects only its own kinds, and only while it is broken", async () => {
  const routes = {
    "/apis": groups("a.io/v1", "b.io/v1"),
    "/api/v1": resources("Pod"),
    "/apis/a.io/v1": 503,
    "/apis/b.io/v1": resources("Bee"),
  };
  const { discovery } = await catalogOf(routes);
  expect(await discovery.findKind("a.io/v1", "Ant", never)).toMatchObject({ reason: "read-failed" });
  expect(await discovery.findKind("b.io/v1", "Bee", never)).toMatchObject({ state: "served" });
  expect(await discovery.findResource("bees", never)).toMatchObject({ state: "served" });
  expect(await discovery.findResource("ants", never)).toMatchObject({ reason: "read-failed" });
  routes["/apis/a.io/v1"] = resources("Ant");
  expect(await discovery.findKind("a.io/v1", "Ant", never)).toMatchObject({ state: "served" });
});

test.each([
  ["a proxy that says 404 to everything", {}, "read-failed"],
  ["a 404 for a version that is listed", { "/apis": groups("a.io/v1") }, "read-failed"],
  ["an answer that is no discovery", { "/apis/a.io/v1": {} }, "read-failed"],
  ["a 403", { "/apis/a.io/v1": 403 }, "no-credentials"],
  ["a 404 for a version that is not listed", { "/apis": groups() }, "unsupported-kind"],
])("%s is %s", async (_, routes, reason) => {
  const { discovery } = await catalogOf(routes);
  expect(await discovery.findKind("a.io/v1", "Ant", never)).toMatchObject({ reason });
});

test.each(["", "..", "../../api/v1", "a/b/c", "v1?x", "a.io/"])(
  "the apiVersion %j is never requested",
  async (text) => {
    const { discovery, calls } = await catalogOf({});
    expect(await discovery.findKind(text, "Pod", never)).toMatchObject({ reason: "unsupported-kind" });
    expect(await discovery.findSchemas(text, never)).toMatchObject({ state: "unavailable" });
    expect(calls).toEqual([]);
  },
);

test("callers share one request, which the first one's abort does not end", async () => {
  const { discovery, calls } = await catalogOf({ "/api/v1": resources("Pod") });
  const first = new AbortController();
  const aborted = failureOf(discovery.findKind("v1", "Pod", first.signal));
  const second = discovery.findKind("v1", "Pod", never);
  first.abort("stop");
  expect(await aborted).toBe("stop");
  expect(await second).toMatchObject({ state: "served" });
  await discovery.findKind("v1", "Pod", never);
  expect(calls).toHaveLength(1);
});

test("refresh keeps a document until its hash changes", async () => {
  const routes = {
    "/openapi/v3": index("A"),
    "/openapi/v3/api/v1": ({ json, query }) => json({ components: { schemas: query } }),
  };
  const { discovery } = await catalogOf(routes);
  const schemas = async () => (await discovery.findSchemas("v1", never)).schemas;
  const first = await schemas();
  expect(first).toEqual({ hash: "A" });
  discovery.refresh();
  expect(await schemas()).toBe(first);
  routes["/openapi/v3"] = index("B");
  expect(await schemas()).toBe(first);
  discovery.refresh();
  expect(await schemas()).toEqual({ hash: "B" });
});

test("a failed or outdated document is asked for again", async () => {
  const routes = { "/openapi/v3": index("old"), "/openapi/v3/api/v1": 500 };
  const { discovery } = await catalogOf(routes);
  expect(await discovery.findSchemas("v1", never)).toMatchObject({ state: "unavailable" });
  routes["/openapi/v3/api/v1"] = ({ json, query }) =>
    query.hash ? json({}, 301) : json({ components: { schemas: { new: {} } } });
  expect(await discovery.findSchemas("v1", never)).toEqual({ state: "found", schemas: { new: {} } });
});
