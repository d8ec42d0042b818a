import { expect, test, vi } from "vitest";
import { KubeError } from "../kube/errors.ts";
import { REPORTS } from "../kube/own-kinds.ts";
import { Store } from "./store.ts";

const report = (version, namespace = "a") => ({
  apiVersion: REPORTS.apiVersion,
  kind: REPORTS.kind,
  metadata: { name: "r", namespace, resourceVersion: String(version) },
});
const { signal } = new AbortController();

function setUp(answer?) {
  const onChange = vi.fn();
  const store = new Store({ request: async (request) => answer(eventHandler, request) }, REPORTS, onChange);
  const eventHandler = store.eventHandler("a");
  eventHandler.changed(report(9));
  onChange.mockClear();
  return { store, eventHandler, onChange, write: () => store.updateStatus(report(9), {}, signal) };
}

test("its own writes wake nobody, whether their events come early or late", async () => {
  const answers = [
    (eventHandler) => {
      eventHandler.changed(report(10));
      return report(10);
    },
    () => report(11),
    () => report(12),
  ];
  const { store, eventHandler, onChange, write } = setUp((feed) => answers.shift()(feed));
  for (let i = 0; i < 3; i++) await write();
  eventHandler.changed(report(11));
  expect(store.get("a/r")).toEqual(report(12));
  expect(onChange).not.toHaveBeenCalled();
});

test("a deletion that overtakes the answer to a write stands", async () => {
  const { store, onChange, write } = setUp((eventHandler) => {
    eventHandler.deleted(report(11));
    return report(10);
  });
  await write();
  expect(store.get("a/r")).toBeUndefined();
  expect(onChange).toHaveBeenCalledOnce();
});

test("after a conflict it holds the server's object, with no help from the watch", async () => {
  const { store, write } = setUp((_, { method }) =>
    method ? Promise.reject(new KubeError("conflict", "old")) : report(20),
  );
  await expect(write()).rejects.toThrow("old");
  expect(store.get("a/r")).toEqual(report(20));
});

test("a list replaces its own namespace, and no other", () => {
  const { store, eventHandler } = setUp();
  store.eventHandler("ab").changed(report(5, "ab"));
  eventHandler.listing().complete("30");
  expect([store.get("a/r"), store.get("ab/r")]).toEqual([undefined, report(5, "ab")]);
});

test("after a restore, a list replaces other content of the same resourceVersion", () => {
  const { store, eventHandler, onChange } = setUp();
  const listing = eventHandler.listing();
  listing.add({ ...report(9), status: { verdict: "Clean" } });
  listing.complete("9");
  expect(store.get("a/r").status).toEqual({ verdict: "Clean" });
  expect(onChange).toHaveBeenCalledOnce();
});

test("after a restore, a list that arrives during a failing write still replaces the newer version", async () => {
  const { store, write } = setUp((eventHandler) => {
    const listing = eventHandler.listing();
    listing.add(report(5));
    listing.complete("6");
    throw new KubeError("reset", "reset");
  });
  await expect(write()).rejects.toThrow("reset");
  expect(store.get("a/r")).toEqual(report(5));
});
