import { expect, test, vi } from "vitest";
import { clusterOf, NOW, object, scanOf, sourceOf } from "../../test/support/in-memory.ts";
import { findDriftSteps } from "../drift/findings.ts";
import { ComparisonCache } from "./comparison-cache.ts";

vi.mock("../drift/findings.ts", { spy: true });

const map = (name: string, colour: string) => object("v1", "ConfigMap", { metadata: { name }, data: { colour } });

test("a check compares again only what has changed: an object, its declaration, the policy, an expiry", async () => {
  const declared = [map("a", "blue"), map("b", "blue")];
  const live = [map("a", "blue"), map("b", "blue")];
  const comparisons = new ComparisonCache();
  const check = async (policy: object, now = NOW) => {
    vi.mocked(findDriftSteps).mockClear();
    const { report } = await scanOf([sourceOf("test", declared)], clusterOf(live), { policy, now, comparisons });
    return `${report.verdict} after ${
      vi
        .mocked(findDriftSteps)
        .mock.calls.map(([{ id }]) => id.name)
        .join() || "none"
    }`;
  };
  const plain = {};
  expect(await check(plain)).toBe("Clean after a,b");
  expect(await check(plain)).toBe("Clean after none");
  live[1] = map("b", "red");
  expect(await check(plain)).toBe("Drifted after b");
  declared[0] = map("a", "blue");
  expect(await check(plain)).toBe("Drifted after a");

  const accepting = {
    baseline: [{ target: {}, path: ".data.colour", value: "red", expiresAt: "2026-04-01T00:00:00Z" }],
  };
  expect(await check(accepting)).toBe("Clean after a,b");
  expect(await check(accepting)).toBe("Clean after none");
  expect(await check(accepting, new Date("2026-04-01T00:00:00Z"))).toBe("Drifted after a,b");
});
