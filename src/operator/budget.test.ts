import * as fc from "fast-check";
import { expect, test } from "vitest";
import { cutText } from "../render/lines.ts";
import { fitReport } from "./budget.ts";

const finding = (category, more = {}) => ({ category, apiVersion: "v1", kind: "ConfigMap", name: "a", ...more });
const many = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const report = (findings, more = {}) => ({
  verdict: "Drifted",
  complete: true,
  checkedAt: "2026-01-05T10:42:00Z",
  sources: [{ type: "inline", name: "0" }],
  provenance: { server: "https://127.0.0.1", credential: "token" },
  summary: { changed: findings.length },
  findings,
  omitted: 0,
  ...more,
});
const bytes = (value) => Buffer.byteLength(JSON.stringify(value).replaceAll("<", "\\u003c"));

test("a report that fits is unchanged, however long one value is", () => {
  const small = report([finding("changed", { declared: "x".repeat(200_000), live: 2n ** 60n }), finding("held")]);
  expect(fitReport(small)).toEqual(small);
});

test("no value of drift is cut to make room for held findings", () => {
  const drift = finding("changed", { declared: "x".repeat(100_000), live: "y" });
  const { findings, omitted } = fitReport(
    report([...many(3000, () => finding("held", { live: "z".repeat(200) })), drift]),
  );
  expect(findings[0]).toEqual(drift);
  expect(omitted).toBeGreaterThan(0);
});

test("long values are cut before any finding is left out", () => {
  const long = finding("changed", { declared: "x".repeat(600_000), live: { list: many(9000, String) } });
  const short = finding("accepted", { live: { a: 1 } });
  const { findings, omitted } = fitReport(report([long, short]));
  expect(omitted).toBe(0);
  expect(findings[0]).toMatchObject({ truncated: true, declared: expect.stringMatching(/^x{16383}…$/) });
  expect(findings[0].live).toMatch(/^\{"list":\["0","1".*…$/);
  expect(findings[1]).toEqual(short);
});

test("drift is the last to be left out, and the counts stay exact", () => {
  const findings = [
    ...many(4000, () => finding("held")),
    finding("unobserved"),
    ...many(4000, () => finding("missing")),
  ];
  const fitted = fitReport(report(findings));
  expect(fitted.findings.slice(0, 4000).every(({ category }) => category === "missing")).toBe(true);
  expect(fitted.findings[4000].category).toBe("unobserved");
  expect(fitted.omitted).toBeGreaterThan(0);
  expect(fitted.findings.length + fitted.omitted).toBe(8001);
  expect(fitted.summary).toEqual({ changed: 8001 });
});

test("the other lists are bounded, keep errors first, and say what is left out", () => {
  const unused = many(3000, (index) => ({ type: "baseline", index, reason: "no-match", message: "m".repeat(2000) }));
  unused[2999].reason = "invalid-path";
  const fitted = fitReport(report([finding("missing")], { unusedExceptions: unused }));
  expect(fitted.findings).toHaveLength(1);
  expect(fitted.unusedExceptions[0].index).toBe(2999);
  expect(fitted.warnings).toEqual([expect.stringContaining(`${3000 - fitted.unusedExceptions.length} of 3000 unused`)]);
});

test("any report ends within 512 KiB as the server stores it", async () => {
  const text = fc.tuple(fc.constantFrom("x", "<", "😀", "\u0001"), fc.nat(30_000)).map(([c, n]) => c.repeat(n));
  const property = fc.property(text, text, fc.nat(600), (value, message, count) => {
    const fitted = fitReport(
      report(
        many(count, () => finding("changed", { live: value, path: message })),
        { warnings: many(count, () => message), sources: many(count, () => ({ type: "t", name: "n", error: value })) },
      ),
    );
    expect(bytes(fitted)).toBeLessThanOrEqual(508 * 1024);
    expect(fitted.findings.length + fitted.omitted).toBe(count);
  });
  await fc.assert(property, { seed: 1, numRuns: 15 });
});

test("a cut never splits a character", () => {
  expect(cutText("a😀😀", 3)).toBe("a…");
});
