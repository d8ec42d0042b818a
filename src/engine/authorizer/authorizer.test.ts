import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { isRequested } from "../../api/requested-at.ts";
import { Authorizer } from "./authorizer.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const resource = { apiVersion: "v1", kind: "ConfigMap", plural: "configmaps", namespaced: true };
const policy = { metadata: { name: "app", namespace: "home" } };
const spec = { sources: [], serviceAccountName: "auditor" };
const { signal } = new AbortController();

function scene() {
  const server = { answer: () => true, reviews: 0 };
  const transport = {
    async request({ method }) {
      if (method !== "POST") return { metadata: { name: "auditor", uid: "1" } };
      server.reviews++;
      return { status: { allowed: server.answer() } };
    },
  };
  const after = (ms, run) => {
    const timer = setTimeout(() => run(), ms);
    return () => clearTimeout(timer);
  };
  const authorizer = new Authorizer({ transport, clock: { now: () => Date.now(), after } }, [], signal);
  const observer = { observe: async (all, seen) => all.forEach((each) => seen(each, { state: "gone" })) };
  async function check(onChange = () => {}, count = 1, namespaces = 1) {
    const addresses = Array.from({ length: count }, (_, at) => ({
      resource,
      namespace: `n${at % namespaces}`,
      name: `c${at}`,
    }));
    const states = new Set();
    const view = authorizer.forCheck(policy, spec, onChange, isRequested(policy))({ observer });
    await view.observer.observe(addresses, (_, { state }) => states.add(state), signal);
    return [...states];
  }
  return { server, authorizer, check };
}

test("policies share a review for 10 s, and no longer", async () => {
  const { server, check } = scene();
  expect(await Promise.all([check(undefined, 5000, 100), check()])).toEqual([["gone"], ["gone"]]);
  expect(server.reviews).toBe(1);
  server.answer = () => false;
  await vi.advanceTimersByTimeAsync(10_000);
  expect(await check()).toEqual(["unobserved"]);
});

test("an idle policy is invalidated within 20 s of losing a right, and only then; a released one sends no review", async () => {
  const { server, authorizer, check } = scene();
  const onChange = vi.fn();
  await check(onChange);
  await vi.advanceTimersByTimeAsync(60_000);
  expect(onChange).not.toHaveBeenCalled();
  server.answer = () => false;
  await vi.advanceTimersByTimeAsync(20_000);
  expect(onChange).toHaveBeenCalledOnce();
  authorizer.release(onChange);
  expect(vi.getTimerCount()).toBe(0);
});

test("a failed review grants nothing, also after a grant, and is not remembered", async () => {
  const { server, check } = scene();
  await check();
  await vi.advanceTimersByTimeAsync(10_000);
  server.answer = () => undefined;
  expect(await check()).toEqual(["unobserved"]);
  server.answer = () => true;
  expect(await check()).toEqual(["gone"]);
});

test.each([
  [1, 52],
  [5000, 1000],
])("a refused policy of 5000 objects in %i namespaces costs at most %i reviews", async (namespaces, most) => {
  const { server, check } = scene();
  server.answer = () => false;
  expect(await check(undefined, 5000, namespaces)).toEqual(["unobserved"]);
  expect(server.reviews).toBeLessThanOrEqual(most);
});
