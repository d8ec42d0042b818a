import { expect, onTestFinished, test, vi } from "vitest";
import { failureOf, never, scripted } from "../../../test/support/scripted-server.ts";
import { watchObjects } from "./watch.ts";

const resource = { apiVersion: "v1", kind: "Pod", plural: "pods", namespaced: true };
const request = { resource, namespace: "shop", resourceVersion: "5", timeoutSeconds: 60 };
const lines =
  (...events) =>
  ({ response }) =>
    response.end(events.map((event) => `${JSON.stringify(event)}\n`).join(""));
const watch = (transport, more = {}) => Array.fromAsync(watchObjects(transport, { ...request, ...more }, never));

test("asks for bookmarks and gives each event the version to resume from", async () => {
  const object = { apiVersion: "v1", kind: "Pod", metadata: { name: "a", resourceVersion: "6" } };
  const bookmark = { type: "BOOKMARK", object: { metadata: { resourceVersion: "9" } } };
  const { transport, calls } = await scripted(lines({ type: "ADDED", object }, bookmark));
  expect(await watch(transport)).toEqual([
    { type: "ADDED", object, resourceVersion: "6" },
    { type: "BOOKMARK", resourceVersion: "9" },
  ]);
  expect(calls[0].query).toEqual({
    watch: "true",
    allowWatchBookmarks: "true",
    resourceVersion: "5",
    timeoutSeconds: "60",
  });
});

test.each([
  [
    { type: "ERROR", object: { kind: "Status", code: 410, reason: "Expired" } },
    { failure: "gone", reason: "Expired" },
  ],
  [{ type: "ERROR", object: { kind: "Status", code: 429, details: { retryAfterSeconds: 2 } } }, { retryAfterMs: 2000 }],
  [{ type: "ERROR" }, { failure: "server" }],
  [{ type: "ADDED", object: {} }, { failure: "malformed" }],
  [{ kind: "PodList", items: [] }, { failure: "malformed" }],
])("%j is thrown", async (event, error) => {
  const { transport } = await scripted(lines(event));
  expect(await failureOf(watch(transport))).toMatchObject(error);
});

test("a watch outlives the request deadline, but not its own", async () => {
  const { transport } = await scripted(({ json, response, query }) =>
    query.watch ? response.flushHeaders() : json({}),
  );
  await transport.request({ path: "/api" }, never);
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => vi.useRealTimers());
  const error = await failureOf(watch(transport, { opened: () => vi.advanceTimersByTime(70_000) }));
  expect(error).toMatchObject({ failure: "timeout", message: expect.stringContaining("went silent") });
});
