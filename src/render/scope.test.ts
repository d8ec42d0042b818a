import { expect, test } from "vitest";
import { conclusion } from "./conclusion.ts";
import { sourceRemarks } from "./scope.ts";
import { markdownFormatter } from "./formatter.ts";

test("of 200 releases a few are shown, and first the one with a message", () => {
  const sources = Array.from({ length: 200 }, (_, at) => ({ type: "helmRelease", name: `r${at}`, revision: "3" }));
  sources[150].message = "an upgrade is under way";
  const remarks = sourceRemarks(sources, markdownFormatter);
  expect(remarks).toHaveLength(9);
  expect(remarks[0]).toEqual({ text: "`helmRelease r150`, revision `3`", details: ["`an upgrade is under way`"] });
  expect(remarks[8].text).toBe("and 192 more; see -o yaml");
});

test("orphans and unlisted kinds are not counted among the declared objects", () => {
  const summary = { objects: 2, drifted: 4, changed: 1, orphan: 3, unobserved: 5 };
  expect(
    conclusion({ verdict: "Drifted", complete: false, summary, unlistedKinds: 5, sources: [], findings: [] }),
  ).toBe("1 of 2 objects (1 changed) and 3 orphans. The read was incomplete: 5 kinds could not be listed.");
});
