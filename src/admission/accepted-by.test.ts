import { expect, test } from "vitest";
import { setAcceptedBy } from "./accepted-by.ts";

const NOW = new Date("2026-03-01T12:00:00.789Z");
const bob = { acceptedBy: "bob", acceptedAt: "2026-03-01T12:00:00Z" };
const alice = { acceptedBy: "alice", acceptedAt: "2026-01-01T00:00:00Z" };
const forged = { acceptedBy: "the auditor", acceptedAt: "2020-01-01T00:00:00Z" };
const entry = (value, more = {}) => ({ target: { name: "web" }, path: ".spec.replicas", value, ...more });

function byBob(stored, written, more = {}) {
  const policy = (baseline) => ({ spec: { baseline } });
  const request = { userInfo: { username: "bob" }, oldObject: stored && policy(stored), object: policy(written) };
  return setAcceptedBy({ ...request, ...more }, NOW);
}

test.each([
  ["a new policy's entries are the writer's", null, [entry(1)], [entry(1, bob)]],
  ["a forged acceptedBy on a new entry is overwritten", [], [entry(1, forged)], [entry(1, bob)]],
  ["a forged acceptedBy on an old entry is undone", [entry(1, alice)], [entry(1, forged)], [entry(1, alice)]],
  ["an old entry without acceptedBy gains none", [entry(1)], [entry(1, forged)], [entry(1)]],
  ["another value is another acceptance", [entry(1, alice)], [entry(2, alice)], [entry(2, bob)]],
  [
    "so is another expiry",
    [entry(1, alice)],
    [entry(1, { ...alice, expiresAt: "2030-01-01T00:00:00Z" })],
    [entry(1, { ...bob, expiresAt: "2030-01-01T00:00:00Z" })],
  ],
  [
    "acceptedBy follows its entry through a reordering that leaves it out",
    [entry({ a: 1, b: 2 }, alice), entry(2, forged)],
    [entry(2), entry(3), entry({ b: 2, a: 1 })],
    [entry(2, forged), entry(3, bob), entry({ a: 1, b: 2 }, alice)],
  ],
  [
    "a copy of an entry is a new one",
    [entry(1, alice)],
    [entry(1, alice), entry(1, alice)],
    [entry(1, alice), entry(1, bob)],
  ],
  ["what is no entry is left for the server to refuse", null, ["text", entry(1)], ["text", entry(1, bob)]],
])("%s", (_, stored, written, expected) => {
  expect(byBob(stored, written)).toEqual(expected);
});

test("nothing is changed where nothing needs to be", () => {
  expect(byBob([entry(1, alice)], [entry(1, alice)])).toBeUndefined();
  expect(byBob([entry(1, alice)], undefined)).toBeUndefined();
  expect(byBob([], [entry(1)], { subResource: "status" })).toBeUndefined();
});
