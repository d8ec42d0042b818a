import { expect, test, vi } from "vitest";
import { directLister } from "../read/lister.ts";
import { CachedReader } from "./cached-reader.ts";
import { SharedInformers } from "./shared-informers.ts";

const resource = { apiVersion: "v1", kind: "ConfigMap", plural: "configmaps", namespaced: true };

test("a watch runs from the first check that needs it to the last", async () => {
  const streams = [];
  const informers = new SharedInformers({
    request: async () => ({ kind: "ConfigMapList", metadata: { resourceVersion: "1" }, items: [] }),
    async *stream({ path, opened }, signal) {
      streams.push({ namespace: path.split("/")[4], signal });
      opened();
      yield await new Promise((_, reject) => signal.addEventListener("abort", reject));
    },
  });
  const direct = {
    observe: async (addresses, seen) => addresses.forEach((address) => seen(address, { state: "gone" })),
  };
  const [first, second] = [1, 2].map(() => new CachedReader(informers, { observer: direct }, vi.fn()));
  const open = () => streams.filter(({ signal }) => !signal.aborted).map(({ namespace }) => namespace);
  async function read(subscription, ...namespaces) {
    const check = subscription.begin({ fresh: false });
    const addresses = namespaces.map((namespace) => ({ resource, namespace, name: "x" }));
    await check.observer.observe(addresses, vi.fn(), new AbortController().signal);
    check.finish();
  }

  await read(first, "a", "b");
  await read(second, "b");
  expect(open()).toEqual(["a", "b"]);
  await read(first, "c");
  expect(open()).toEqual(["b", "c"]);
  first.release();
  second.release();
  expect([open(), streams.length]).toEqual([[], 3]);
});

test("a long last-applied annotation is cached only once a reader needs it, at the cost of one list", async () => {
  const applied = { "kubectl.kubernetes.io/last-applied-configuration": "x".repeat(5000) };
  const metadata = { name: "big", namespace: "a", resourceVersion: "1", annotations: { ...applied, other: "y" } };
  const transport = {
    request: vi.fn(async () => ({ kind: "List", metadata: { resourceVersion: "1" }, items: [{ metadata }] })),
    async *stream({ opened }, signal) {
      opened();
      yield await new Promise((_, reject) => signal.addEventListener("abort", reject));
    },
  };
  const reader = new CachedReader(new SharedInformers(transport), { lister: directLister(transport) }, vi.fn());
  const { lister } = reader.begin({ fresh: false });
  async function list(lastApplied) {
    const { objects } = await lister.list({ resource, namespace: "a", lastApplied }, new AbortController().signal);
    return [objects[0].metadata.annotations, transport.request.mock.calls.length];
  }

  expect(await list(false)).toEqual([undefined, 1]);
  expect(await list(true)).toEqual([applied, 2]);
  expect(await list(true)).toEqual([applied, 2]);
  reader.release();
});
