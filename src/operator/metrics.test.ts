import { expect, test } from "vitest";
import { summarize } from "../drift/summary.ts";
import { ProcessMetrics } from "../runtime/metrics.ts";
import { PolicyMetrics, registerPolicyMetrics } from "./metrics.ts";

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
const checked = { state: "checked", report, enforcing: { Conflict: ["True", "", ""] } };

function leading() {
  const term = new AbortController();
  const replica = new ProcessMetrics();
  const metrics = new PolicyMetrics(policy);
  const policies = [metrics];
  registerPolicyMetrics(replica.during(term.signal), () => policies);
  const page = async () => (await replica.page()).text.replaceAll('namespace="shop",policy="web"', "web");
  return { term, metrics, policies, page };
}

test("holds, conflicts and failures are exported until the policy goes", async () => {
  const { metrics, policies, page } = leading();
  metrics.update(checked, undefined, false);
  metrics.countNotificationFailure("slack");
  expect((await page()).split("\n")).toEqual(
    expect.arrayContaining([
      "kubedrift_suspicious_holds{web} 2",
      "kubedrift_enforcement_conflict{web} 1",
      'kubedrift_notification_failures_total{web,channel="slack"} 1',
      'kubedrift_findings{web,category="held"} 3',
      "# TYPE kubedrift_notification_failures_total counter",
    ]),
  );
  policies.pop();
  metrics.countNotificationFailure("slack");
  expect(await page()).not.toContain("{web");
});

test("a check that fails after a restart keeps the stored times, and claims no findings", async () => {
  const { metrics, page } = leading();
  metrics.update({ state: "failed", message: "" }, report, false);
  expect(await page()).toContain("kubedrift_complete{web} 0");
  expect(await page()).toContain("kubedrift_last_successful_check_timestamp_seconds{web} 60");
  expect(await page()).toContain("kubedrift_next_check_timestamp_seconds{web} 120");
  expect(await page()).not.toContain("kubedrift_findings{");
});

test("a deposed leader exports no policy, even of a reconcile that ends late", async () => {
  const { term, metrics, page } = leading();
  metrics.update(checked, undefined, false);
  term.abort();
  metrics.update(checked, undefined, false);
  expect(await page()).toContain("kubedrift_leader 0");
  expect(await page()).not.toContain("{web");
});
