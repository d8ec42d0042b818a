import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { KubeError } from "../errors.ts";
import { reflect, verifiersOf, watchSecondsAmong } from "./reflector.ts";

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
const END = "until its timeout";
const reset = new KubeError("reset", "reset");

const hold = (ms, signal) =>
  new Promise((resolve, reject) => {
    setTimeout(resolve, ms);
    signal.addEventListener("abort", () => reject(signal.reason));
  });

/** Each watch is an error that refuses it, or its steps: a line, an error, milliseconds of silence or `END`. */
async function story(lists, watches, meanwhile?) {
  const told = [];
  const stop = new AbortController();
  const transport = {
    async request({ query, accept }) {
      told.push(accept ? "VERIFY" : query.continue ? `LIST ${query.continue}` : "LIST");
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
      const plannedEnd = performance.now() + query.timeoutSeconds * 1000;
      for (const step of steps) {
        if (step instanceof Error) throw step;
        if (step === END) await hold(plannedEnd - performance.now(), signal);
        else if (typeof step === "number") await hold(step, signal);
        else yield step;
      }
    },
  };
  const handler = {
    listing(names = []) {
      return { add: ({ metadata }) => names.push(metadata.name), complete: () => told.push(`listed ${names.join()}`) };
    },
    changed: ({ metadata }) => told.push(`changed ${metadata.name}`),
    deleted: ({ metadata }) => told.push(`deleted ${metadata.name}`),
    watching: () => told.push("watching"),
    lost: ({ failure }, lasting) => told.push(`lost ${failure}${lasting ? ", lasting" : ""}`),
  };
  const wait = async (ms) => void told.push(`wait ${ms}`);
  const done = reflect(transport, { resource, namespace: "a" }, handler, stop.signal, { random: () => 0.5, wait });
  await meanwhile?.(transport);
  await vi.runAllTimersAsync();
  await done;
  return told.join("; ");
}

test("it pages, and resumes from the last event or bookmark, or from the list when there is neither", async () => {
  const watches = [[END], [event("MODIFIED", "a", "11"), event("DELETED", "b", "12"), END]];
  expect(
    await story([page("10", ["a"], "next"), page("10", ["b"])], [...watches, [event("BOOKMARK", "", "20"), END]]),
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

test.each([
  ["breaks", [5000, reset]],
  ["ends early", [5000]],
])("after a watch that %s, only a new list is trusted", async (_, steps) => {
  expect(await story([page("10", ["a"]), page("7", [])], [steps, [END]])).toBe(
    "LIST; listed a; WATCH 10; watching; lost reset; wait 187.5; WATCH 10; LIST; listed ; WATCH 7",
  );
});

test("a 429 is waited out, and nothing is listed until a watch is accepted", async () => {
  const throttled = new KubeError("throttled", "later", { code: 429, retryAfterMs: 7000 });
  expect(await story([page("10", []), page("11", ["a"])], [throttled, [event("ADDED", "a", "11"), END]])).toContain(
    "WATCH 10; lost throttled; wait 7000; WATCH 10; LIST; listed a; WATCH 11",
  );
});

test("behind a proxy that cuts every watch, watches become short enough to end as planned", async () => {
  const lists = [page("10", []), page("10", []), page("10", [])];
  const told = await story(lists, [[8000], [END], [8000], [END], [6000], [6000], [6000]]);
  expect(told.match(/LIST/g)).toHaveLength(3);
  expect(told).toMatch(/watching; WATCH 10; watching; WATCH 10; watching; WATCH 10$/);
});

const tenMinutes = Array(43).fill([END]);

test("a quiet watch is verified once in ten minutes, with no list of whole objects", async () => {
  const told = await story([page("10", ["a"]), page("15", ["a"])], [...tenMinutes]);
  expect(told.match(/LIST|VERIFY|lost/g)).toEqual(["LIST", "VERIFY"]);
});

test.each([
  ["a revision that went back", page("7", ["a"])],
  ["a new object", page("15", ["a", "b"])],
  ["a deletion", page("15", [])],
  ["a change", { ...page("15", []), items: [object("a", "12")] }],
  [
    "another object of that version",
    { ...page("15", []), items: [{ metadata: { ...object("a").metadata, uid: "2" } }] },
  ],
])("a verification that finds %s leads to a new list", async (_, found) => {
  const told = await story([page("10", ["a"]), found, page("20", [])], [...tenMinutes]);
  expect(told.match(/LIST|VERIFY|lost \w+/g)).toEqual(["LIST", "VERIFY", "lost gone", "LIST"]);
});

test("a watch that ends late is verified at once, and may trail that list by a moment", async () => {
  const watches = [[END, 3000], [1000, event("ADDED", "b", "11"), END], [END]];
  const told = await story([page("10", ["a"]), page("11", ["a", "b"])], watches);
  expect(told.match(/LIST|VERIFY|lost/g)).toEqual(["LIST", "VERIFY"]);
});

test("a resource whose revisions are counted apart is verified for that only once", async () => {
  const told = await story([page("900", []), page("900", [])], [[END]], async (transport) => {
    for (const revision of ["20", "21"]) {
      await vi.advanceTimersByTimeAsync(1000);
      for (const verifier of verifiersOf(transport)) verifier.expectNewerRevision()(revision);
    }
  });
  expect(told.match(/LIST|VERIFY|lost/g)).toEqual(["LIST", "VERIFY"]);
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
