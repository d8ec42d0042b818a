import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { output } from "../hack/cluster/process.ts";
import { tool } from "../hack/cluster/tools.ts";
import { apply, freshNamespace, getJson, kubectl } from "./support/kubectl.ts";
import { startOperator } from "./support/kubedrift.ts";
import { configMap, manifests, policyIn } from "./support/policy.ts";
import { MONITORING, scrape, startPrometheus } from "./support/prometheus.ts";

const sources = [{ inline: manifests(configMap("settings")) }];
const read = (file: string) => readFileSync(join(MONITORING, file), "utf8");

test("the alert rules pass their promtool tests", async () => {
  expect(await output(await tool("promtool"), ["test", "rules", join(MONITORING, "rules.test.yaml")])).toContain(
    "SUCCESS",
  );
});

test("a real Prometheus follows a policy from drift to deletion, and answers the dashboard", async () => {
  const namespace = await freshNamespace();
  await apply(configMap("settings", { colour: "red" }), ["-n", namespace]);
  const operator = await startOperator(namespace);
  const query = await startPrometheus(operator);
  const of = (name: string, more = "") => query(`kubedrift_${name}{namespace="${namespace}",policy="app"${more}}`);
  const policy = policyIn(namespace);
  await policy.apply({ sources, interval: "6h", mode: "Enforce", severities: [{ target: {}, severity: "critical" }] });
  const report = await policy.becomes("Drifted");

  await expect.poll(() => of("findings", ',category="changed"')).toEqual([1]);
  expect(await of("findings", ',category="missing"')).toEqual([0]);
  const critical = () => of("drift_findings", ',severity="critical"');
  expect([await critical(), await of("drift_findings", ',severity!="critical"')]).toEqual([[1], [0, 0, 0]]);
  await expect
    .poll(async () => (await getJson(["driftpolicy/app", "-n", namespace])).status)
    .toMatchObject({ severity: "critical", severities: { critical: 1, high: 0, medium: 0, low: 0 } });
  expect((await kubectl(["get", "drift", "-n", namespace])).match(/Drifted +critical/g)).toHaveLength(2);
  expect([await of("drifted"), await of("complete"), await of("suspicious_holds")]).toEqual([[1], [1], [0]]);
  expect(await of("last_successful_check_timestamp_seconds")).toEqual([Date.parse(report.checkedAt) / 1000]);
  expect(await of("next_check_timestamp_seconds")).toEqual([Date.parse(report.nextCheckAt) / 1000]);
  expect(await query("kubedrift_check_duration_seconds_count > bool 0")).toEqual([1]);
  expect(await query('kubedrift_api_requests_total{method=~"PUT|WATCH",result="ok"} > bool 0')).toEqual([1, 1]);

  const page = await scrape(operator);
  await output(await tool("promtool"), ["check", "metrics"], { stdin: page });
  for (const name of `${read("rules.yaml")}${read("dashboard.json")}`.match(/kubedrift_\w+/g) ?? []) {
    expect(page).toContain(`# TYPE ${name.replace(/_bucket$/, "")} `);
  }
  const quiet = ["Enforcement conflicts", "Notification failures"];
  for (const { title, targets } of JSON.parse(read("dashboard.json")).panels) {
    for (const { expr } of targets) {
      const filled = expr.replaceAll("$namespace", namespace).replaceAll("$__rate_interval", "1m");
      await expect.poll(async () => (await query(filled)).length > 0, { message: title }).toBe(!quiet.includes(title));
    }
  }

  await policy.patch({ spec: { sources: [{ configMap: { name: "nowhere" } }] } });
  await expect.poll(() => of("complete")).toEqual([0]);
  expect([await of("drifted"), await critical()]).toEqual([[1], [1]]);
  expect(await of("last_successful_check_timestamp_seconds")).toHaveLength(1);

  await policy.patch({ spec: { suspend: true } });
  await expect.poll(() => of("suspended")).toEqual([1]);
  expect([await of("drifted"), await of("findings"), await of("next_check_timestamp_seconds")]).toEqual([[], [], []]);
  expect(await of("drift_findings")).toEqual([]);

  await kubectl(["delete", "driftpolicy", "app", "-n", namespace]);
  await expect.poll(() => query('{policy="app"}')).toEqual([]);
});

test("only the leader exports policies", async () => {
  const namespace = await freshNamespace();
  const args = ["--leader-elect", "--leader-elect-namespace", namespace];
  const leader = await startOperator(namespace, { args });
  await policyIn(namespace).apply({ sources });
  await policyIn(namespace).becomes("Drifted");
  const standby = await startOperator(namespace, { args });

  expect(await scrape(leader)).toMatch(/^kubedrift_leader 1$.*policy="app"/ms);
  expect(await scrape(standby)).toMatch(/^kubedrift_leader 0$/m);
  expect(await scrape(standby)).not.toContain("policy=");
});
