import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { KubeError } from "../errors.ts";
import { reflect, watchSecondsAmong } from "./reflector.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const resource = { apiVersion: "v1", kind: "ConfigMap", plural: "configmaps", namespaced: true };
const object = (name, resourceVersion = "1") => ({ metadata: { name, resourceVersion } });
const page = (resourceVersion, names, token?) => ({
  kind: "ConfigMapList",
  metadata: { resourceVersion, continue: token },
  items: names.map((name) => object(name)),
});
const event = (type, name, resourceVersion) => ({ type, object: object(name, resourceVersion) });
const tooOld = { type: "ERROR", object: { kind: "Status", code: 410, reason: "Expired" } };
const reset = new KubeError("reset", "reset");

const hold = (ms, signal) =>
  new Promise((resolve, reject) => {
    setTimeout(resolve, ms);
    signal.addEventListener("abort", () => reject(signal.reason));
  });

/** Each watch is an error that refuses it, or its steps: a line, an error, or milliseconds of silence. */
async function story(lists, watches) {
  const told = [];
  const stop = new AbortController();
  const transport = {
    async request({ query }) {
      told.push(query.continue ? `LIST ${query.continue}` : "LIST");
      const answer = lists.shift();
      if (answer instanceof Error) throw answer;
      return answer;
    },
    async *stream({ query, opened }, signal) {
      told.push(`WATCH ${query.resourceVersion}`);
      if (watches.length === 0) stop.abort();
      const steps = watches.shift() ?? reset;
      if (steps instanceof Error) throw steps;
      opened();
      for (const step of steps) {
        if (step instanceof Error) throw step;
        if (typeof step === "number") await hold(step, signal);
        else yield step;
      }
    },
  };
  const mirror = {
    listing(names = []) {
      return { add: ({ metadata }) => names.push(metadata.name), complete: () => told.push(`listed ${names.join()}`) };
    },
    changed: ({ metadata }) => told.push(`changed ${metadata.name}`),
    deleted: ({ metadata }) => told.push(`deleted ${metadata.name}`),
    watching: () => told.push("watching"),
    lost: ({ failure }, lasting) => told.push(`lost ${failure}${lasting ? ", lasting" : ""}`),
  };
  const wait = async (ms) => void told.push(`wait ${ms}`);
  const done = reflect(transport, { resource, namespace: "a" }, mirror, stop.signal, { random: () => 0.5, wait });
  await vi.runAllTimersAsync();
  await done;
  return told.join("; ");
}

test("it pages, and resumes from the last event or bookmark, or from the list when there is neither", async () => {
  const watches = [[5000], [event("MODIFIED", "a", "11"), event("DELETED", "b", "12"), 5000]];
  expect(
    await story([page("10", ["a"], "next"), page("10", ["b"])], [...watches, [event("BOOKMARK", "", "20"), 5000]]),
  ).toBe(
    "LIST; LIST next; listed a,b; WATCH 10; watching; WATCH 10; watching; changed a; deleted b; " +
      "WATCH 12; watching; WATCH 20",
  );
});

test("a list that fails halfway is never completed", async () => {
  expect(await story([page("10", ["a"], "next"), new KubeError("gone", "expired"), page("30", ["b"])], [])).toBe(
    "LIST; LIST next; lost gone; wait 187.5; LIST; listed b; WATCH 30",
  );
});

test("a resumed watch that turns out too old is never trusted, and leads to a new list", async () => {
  expect(await story([page("10", ["a"]), page("30", [])], [[5000, reset], [tooOld]])).toBe(
    "LIST; listed a; WATCH 10; watching; lost reset; wait 187.5; WATCH 10; lost gone, lasting; wait 375; " +
      "LIST; listed ; WATCH 30",
  );
});

test("a 429 is waited out, and the watch is trusted again only after what it missed", async () => {
  const throttled = new KubeError("throttled", "later", { code: 429, retryAfterMs: 7000 });
  expect(await story([page("10", [])], [throttled, [event("ADDED", "a", "11"), 5000]])).toBe(
    "LIST; listed ; WATCH 10; lost throttled; wait 7000; WATCH 10; changed a; watching; WATCH 11",
  );
});

test("a silent connection is a lasting loss at once, and only a new list ends it", async () => {
  expect(await story([page("10", []), page("30", [])], [[3_600_000]])).toContain(
    "watching; lost timeout, lasting; wait 187.5; LIST; listed ; WATCH 30",
  );
});

test("a reconnection that hangs becomes a lasting loss", async () => {
  const slowList = new Promise((resolve) => setTimeout(resolve, 20_000, page("30", [])));
  expect(await story([page("10", []), slowList], [[5000, tooOld]])).toContain(
    "lost gone; wait 187.5; LIST; lost gone, lasting; listed ; WATCH 30",
  );
});

test.each([
  ["forbidden", 403],
  ["invalid", 405],
])("a watch that is refused as %s is tried ever more rarely, with no new list", async (failure, code) => {
  const told = await story([page("10", [])], Array(14).fill(new KubeError(failure, "no", { code })));
  expect(told.match(/(?<=wait )[\d.]+/g).slice(-3)).toEqual(["384000", "450000", "450000"]);
  expect(told.match(/LIST/g)).toHaveLength(1);
});

test("watches that end at once back off up to a bound, with no new list", async () => {
  const told = await story(
    [page("10", [])],
    Array.from({ length: 9 }, () => []),
  );
  expect(told.match(/(?<=wait )[\d.]+/g).map(Number)).toEqual([
    187.5, 375, 750, 1500, 3000, 6000, 12e3, 22.5e3, 22.5e3,
  ]);
  expect(told.match(/LIST/g)).toHaveLength(1);
});

test("a watch is renewed often while there are few, so that silence shows soon", () => {
  expect([1, 75, 150, 300, 5000].map(watchSecondsAmong)).toEqual([15, 15, 30, 60, 60]);
});
