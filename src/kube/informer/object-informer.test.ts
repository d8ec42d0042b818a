import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import { ObjectInformer } from "./object-informer.ts";

const object = (name, version, more = {}) => ({
  apiVersion: "v1",
  kind: "Thing",
  metadata: { name, resourceVersion: String(version) },
  spec: version,
  ...more,
});
const present = (found) => ({ state: "present", object: found });

function list(informer, objects) {
  const listing = informer.listing();
  for (const each of objects) listing.add(each);
  listing.complete("0");
  informer.watching();
}

function watched(...objects) {
  const informer = new ObjectInformer();
  const reader = { onChange: vi.fn() };
  informer.subscribe("a", reader);
  list(informer, objects);
  return { informer, reader };
}

test("only what was asked for is kept, and a name asked for later needs a read", () => {
  const { informer, reader } = watched(object("a", 1), object("b", 2));
  informer.changed(object("b", 3));
  for (const name of ["b", "c"]) informer.subscribe(name, reader);
  expect(["a", "b", "c"].map((name) => informer.get(name))).toEqual([present(object("a", 1)), undefined, undefined]);
  informer.cacheRead("b", present(object("b", 3)));
  informer.cacheRead("c", { state: "gone" });
  expect(["b", "c"].map((name) => informer.get(name))).toEqual([present(object("b", 3)), { state: "gone" }]);
  expect(reader.onChange).not.toHaveBeenCalled();
});

test("a status update or a new list notifies nobody, and keeps the object's identity", () => {
  const first = object("a", 1);
  const { informer, reader } = watched(first);
  const managedFields = [{ manager: "m", subresource: "status", fieldsV1: { "f:status": {} } }];
  const updated = { ...first, status: { up: true }, metadata: { name: "a", resourceVersion: "2", managedFields } };
  informer.changed(updated);
  informer.lost(new Error("too old"), false);
  list(informer, [updated]);
  expect(informer.get("a").object).toBe(first);
  expect(reader.onChange).not.toHaveBeenCalled();

  const owned = [{ manager: "m", subresource: "scale", fieldsV1: { "f:spec": {} } }];
  informer.changed({ ...updated, metadata: { name: "a", resourceVersion: "3", managedFields: owned } });
  expect(reader.onChange).toHaveBeenCalledOnce();
});

test("without its watch the cache is not used, and readers are notified of the loss and of the recovery", () => {
  const { informer, reader } = watched(object("a", 1));
  informer.lost(new Error("reset"), false);
  expect([informer.get("a"), reader.onChange.mock.calls.length]).toEqual([undefined, 0]);
  informer.lost(new Error("refused"), true);
  informer.lost(new Error("refused"), true);
  expect([informer.problem, reader.onChange.mock.calls.length]).toEqual(["refused", 1]);
  informer.watching();
  expect([informer.problem, reader.onChange.mock.calls.length]).toEqual([undefined, 2]);
});

test("a read that contradicts a stalled watch is not undone by it", () => {
  const { informer } = watched(object("a", 1));
  expect(informer.cacheRead("a", present(object("a", 2)))).toEqual(present(object("a", 2)));
  expect(informer.get("a")).toBeUndefined();
});

test("however reads, writes, events and outages interleave, a reader that is not notified has the current object", async () => {
  const step = fc.tuple(
    fc.constantFrom("write", "delete", "deliver", "read", "fresh", "answer", "lose", "resume", "relist"),
    fc.nat(1),
  );
  const property = fc.property(fc.array(step, { maxLength: 40, size: "max" }), (steps) => {
    let version = 1;
    let truth = present(object("a", 1));
    let events = [];
    let up = true;
    const informer = new ObjectInformer();
    list(informer, [truth.object]);
    const readers = [0, 1].map(() => ({
      notified: true,
      onChange() {
        this.notified = true;
      },
    }));
    const read = (reader, fresh) => {
      if (reader.flying) return;
      reader.notified = false;
      informer.subscribe("a", reader);
      reader.has = fresh ? undefined : informer.get("a");
      if (!reader.has) reader.flying = truth;
    };
    const actions = {
      read,
      fresh: (reader) => read(reader, true),
      answer(reader) {
        if (reader.flying) reader.has = informer.cacheRead("a", reader.flying);
        reader.flying = undefined;
      },
      write() {
        const written = object("a", ++version);
        truth = present(written);
        events.push(() => informer.changed(written));
      },
      delete() {
        if (truth.state === "present") events.push(() => informer.deleted(object("a", 0)));
        truth = { state: "gone" };
      },
      deliver: () => up && events.shift()?.(),
      lose() {
        up = false;
        informer.lost(new Error("lost"), false);
      },
      resume() {
        up = true;
        informer.watching();
      },
      relist() {
        actions.lose();
        events = [];
        up = true;
        list(informer, truth.object ? [truth.object] : []);
      },
    };
    for (const [action, who] of steps) actions[action](readers[who]);
    actions.resume();
    for (const deliver of events) deliver();
    for (const reader of readers) actions.answer(reader);
    for (const reader of readers.filter(({ notified }) => notified)) {
      actions.read(reader);
      actions.answer(reader);
    }
    expect(readers.map(({ has }) => has)).toEqual([truth, truth]);
  });
  await fc.assert(property, { seed: 1, numRuns: 5000 });
});
