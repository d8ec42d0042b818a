import { expect, test } from "vitest";
import { summarize } from "../drift/summary.ts";
import { ProcessMetrics } from "../runtime/metrics.ts";
import type { Pass } from "./follower.ts";
import { PolicyMetrics } from "./metrics.ts";
import { keyOf } from "../engine/store.ts";

const policy = { apiVersion: "v1", kind: "DriftPolicy", metadata: { namespace: "shop", name: "web", uid: "1" } };
const report = {
  verdict: "Clean" as const,
  complete: true,
  checkedAt: "1970-01-01T00:01:00Z",
  nextCheckAt: "1970-01-01T00:02:00Z",
  sources: [],
  provenance: { server: "", credential: "" },
  summary: { ...summarize(1, []), held: 3, suspicious: 2 },
  findings: [],
  omitted: 3,
};
const pass: Pass = {
  policy,
  result: { state: "checked", spec: { sources: [] }, report, dueAt: 0, enforcing: { Conflict: ["True", "", ""] } },
  checked: true,
  before: undefined,
  seconds: 1,
};

function leading() {
  const term = new AbortController();
  const replica = new ProcessMetrics();
  const metrics = new PolicyMetrics(replica.during(term.signal), { queueDepth: () => 7, drifting: () => false });
  const page = async () => (await replica.page()).text.replaceAll('namespace="shop",policy="web"', "web");
  return { term, metrics, page };
}

test("holds, conflicts and failures are exported until the policy goes", async () => {
  const { metrics, page } = leading();
  metrics.follow(pass);
  metrics.follow({ ...pass, checked: false });
  metrics.notificationFailed(keyOf(policy), "slack");
  expect((await page()).split("\n")).toEqual(
    expect.arrayContaining([
      "kubedrift_suspicious_holds{web} 2",
      "kubedrift_enforcement_conflict{web} 1",
      'kubedrift_notification_failures_total{web,channel="slack"} 1',
      "kubedrift_check_duration_seconds_count 1",
      "kubedrift_queue_depth 7",
    ]),
  );
  metrics.forget(keyOf(policy));
  metrics.notificationFailed(keyOf(policy), "slack");
  expect(await page()).not.toContain("{web");
});

test("a check that fails after a restart keeps the stored times, and claims no findings", async () => {
  const { metrics, page } = leading();
  metrics.follow({ ...pass, result: { state: "failed", message: "" }, before: report });
  expect(await page()).toContain("kubedrift_complete{web} 0");
  expect(await page()).toContain("kubedrift_last_successful_check_timestamp_seconds{web} 60");
  expect(await page()).toContain("kubedrift_next_check_timestamp_seconds{web} 120");
  expect(await page()).not.toContain("kubedrift_findings{");
});

test("a deposed leader exports no policy, even of a pass that ends late", async () => {
  const { term, metrics, page } = leading();
  metrics.follow(pass);
  term.abort();
  metrics.follow(pass);
  expect(await page()).toContain("kubedrift_leader 0");
  expect(await page()).not.toContain("{web");
});
