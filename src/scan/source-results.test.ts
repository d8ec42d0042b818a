import { expect, test } from "vitest";
import { clusterOf, object, scanOf, sourceOf, withContainer } from "../../test/support/in-memory.ts";
import { fingerprintOf } from "../drift/history/snapshot.ts";
import { SourceError } from "../sources/source.ts";

const settings = (name, colour = "blue") => object("v1", "ConfigMap", { metadata: { name }, data: { colour } });
const cause = { state: "unobserved", reason: "read-failed", message: "down" };
const loading = (name, content) => ({ type: "inline", name, load: async () => content });
const sources = [
  sourceOf("clean", [settings("a")]),
  sourceOf("drifted", [withContainer({}), settings("b"), settings("c")]),
  { type: "inline", name: "broken", load: () => Promise.reject(new SourceError("bad")) },
  loading("unseen", { declarations: [{ object: settings("d"), place: { origin: "d" }, unobserved: cause }] }),
  loading("partial", { declarations: [], unlisted: [{ id: { apiVersion: "v1", kind: "Pod", name: "*" }, cause }] }),
];
const cluster = clusterOf([settings("a"), settings("b", "red"), settings("c"), withContainer({ image: "web:2" })]);

test("each source gets its own result, counted before findings are omitted", async () => {
  const { report } = await scanOf(sources, cluster, { bySource: true, maxFindings: 1 });
  expect(report.sources.map(({ result }) => result)).toEqual([
    { verdict: "Clean", objects: 1 },
    { verdict: "Drifted", severity: "high", objects: 3, drifted: 2 },
    { verdict: "Incomplete", objects: 0 },
    { verdict: "Incomplete", objects: 1, unobserved: 1 },
    { verdict: "Incomplete", objects: 0 },
  ]);
  expect(report.findings).toMatchObject([{ kind: "Deployment", source: "inline drifted" }]);
});

test("only a policy that discovers its sources gets them unasked, and they make no new snapshot", async () => {
  const plain = await scanOf(sources, cluster);
  const discovered = await scanOf(sources, cluster, { policy: { sources: [{ discover: {} }] } });
  expect(JSON.stringify(plain.report)).not.toMatch(/"(result|source)"/);
  expect(discovered.report.sources[0].result).toBeDefined();
  const [before, after] = [plain, discovered].map(({ report, observedState }) =>
    fingerprintOf(report, observedState()),
  );
  expect(after).toBe(before);
});
