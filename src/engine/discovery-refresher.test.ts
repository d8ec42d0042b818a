import { expect, test, vi } from "vitest";
import type { Clock } from "../async/clock.ts";
import type { ServerDiscovery } from "../kube/discovery/server-discovery.ts";
import { DiscoveryRefresher } from "./discovery-refresher.ts";

test("the checks of one request share one refresh, and the next request gets its own", () => {
  const refresh = vi.fn();
  const clock: Clock = { now: () => 0, after: () => () => {} };
  const kinds = new DiscoveryRefresher({ refresh } as unknown as ServerDiscovery, clock, () => {});
  const counts = ["first", "first", "second", "second", "first"].map((request) => {
    kinds.refreshFor(request);
    return refresh.mock.calls.length;
  });
  expect(counts).toEqual([1, 1, 2, 2, 3]);
});
