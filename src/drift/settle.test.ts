import { expect, test } from "vitest";
import { settledState } from "./history/settled.ts";
import { settle } from "./settle.ts";
import { summarize, summarizeSeverities } from "./summary.ts";

const [OLD, NOW] = ["2026-03-01T00:00:00Z", "2026-03-01T01:00:00Z"];
const id = (name) => ({ apiVersion: "v1", kind: "ConfigMap", namespace: "shop", name });
const changed = (name, since, severity = "medium") => ({
  ...id(name),
  category: "changed",
  path: ".data.a",
  since,
  severity,
});
const unobserved = (name, since, reason = "read-failed") => ({ ...id(name), category: "unobserved", reason, since });

function settled(findings, omitted = []) {
  const all = [...findings, ...omitted];
  const summary = summarize(9, all);
  const complete = summary.unobserved === 0;
  const verdict = summary.drifted > 0 ? "Drifted" : "Incomplete";
  const report = { verdict, complete, checkedAt: NOW, summary, findings, omitted: omitted.length };
  return settle({ ...report, ...summarizeSeverities(all) }, 60_000, { findings: [] });
}

test("counts and severity are those of the settled drift", () => {
  const { report } = settled([changed("a", NOW, "high"), changed("b", OLD, "low")]);
  expect(report).toMatchObject({
    verdict: "Drifted",
    severity: "low",
    summary: { objects: 9, drifted: 1, changed: 1 },
  });
  expect(settled([changed("a", NOW)]).report.severity).toBeUndefined();
});

test("omitted drift waits with most of the listed drift", () => {
  const omitted = [changed("y"), changed("z")];
  expect(settled([changed("a", NOW)], omitted).report).toMatchObject({ verdict: "Clean", omitted: 0 });
  const { report } = settled([changed("a", OLD), changed("b", OLD), changed("c", NOW)], omitted);
  expect(report).toMatchObject({ omitted: 2, summary: { changed: 4 } });
});

test("an object that is unobserved for a moment is never Clean, and stores no snapshot", () => {
  const seen = { objects: [], artifacts: [] };
  const brief = settled([changed("a", NOW), unobserved("b", NOW)]);
  expect(brief.report.verdict).toBe("Incomplete");
  expect(settledState(brief, seen, undefined)).toBeUndefined();
  expect(settledState(settled([unobserved("b", NOW)]), seen, { findings: [changed("b", OLD)] })).toBeUndefined();
  expect(settledState(settled([unobserved("b", OLD)]), seen, undefined)).toBe(seen);
  expect(settled([unobserved("b", NOW, "filtered")]).waiting).toEqual([]);
});

test("in a snapshot of other drift, an object that waits keeps its last record", () => {
  const records = (status) => ["a", "b"].map((name) => ({ ...id(name), status }));
  const result = settled([changed("a", OLD), changed("b", NOW)]);
  const { objects } = settledState(
    result,
    { objects: records("drifted") },
    { findings: [], objects: records("clean") },
  );
  expect(objects.map(({ status }) => status)).toEqual(["drifted", "clean"]);
});
