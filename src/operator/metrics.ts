import { Counter, Gauge, Histogram, type Registry } from "prom-client";
import type { KubeObject } from "../api/object.ts";
import { findingSchema, type ReportStatus } from "../api/report.ts";
import { sampled } from "../runtime/metrics.ts";
import type { Follower, Pass } from "./follower.ts";
import { keyOf } from "../engine/store.ts";

/** Each policy's gauges, without the prefix. No label ever names an object or a path. */
const GAUGES = {
  drifted: "1 from a check that finds drift until one that is Clean.",
  complete: "1 if the last check saw everything; 0 if it did not, or could not run.",
  suspended: "1 while the policy is suspended.",
  suspicious_holds: "Held fields with no live value, or with a writer that the policy does not list.",
  enforcement_conflict: "1 while another writer keeps undoing a correction.",
  last_successful_check_timestamp_seconds: "When the last complete check ran.",
  next_check_timestamp_seconds: "When the next check is due.",
};
const CATEGORIES = findingSchema.shape.category.options;
const DURATION_BUCKETS = [0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120];

/** A gauge without a value has no series: what is not known is not zero. */
type Values = Record<string, number | undefined> & Partial<Record<keyof typeof GAUGES, number>>;

interface Exported {
  uid: string | undefined;
  labels: { namespace: string; policy: string };
  lastSuccess?: number;
  failedChannels: Set<string>;
}

interface Readings {
  queueDepth: () => number;
  /** Whether the policy has drift that no Clean check has ended. */
  drifting: (key: string) => boolean;
}

/** The series of one term's policies. */
export class PolicyMetrics implements Follower {
  readonly #readings: Readings;
  readonly #exported = new Map<string, Exported>();
  readonly #gauges: [name: string, gauge: Gauge][];
  readonly #findings: Gauge;
  readonly #duration: Histogram;
  readonly #failures: Counter;

  constructor(registry: Registry, readings: Readings) {
    const about = (name: string, help: string, ...labels: string[]) => ({
      name: `kubedrift_${name}`,
      help,
      labelNames: ["namespace", "policy", ...labels],
      registers: [registry],
    });
    this.#readings = readings;
    this.#gauges = Object.entries(GAUGES).map(([name, help]) => [name, new Gauge(about(name, help))]);
    this.#findings = new Gauge(about("findings", "Findings of the last check, omitted ones included.", "category"));
    this.#failures = new Counter(about("notification_failures_total", "Failed attempts to notify.", "channel"));
    this.#duration = new Histogram({
      ...about("check_duration_seconds", "How long checks take, with the write of the report."),
      labelNames: [],
      buckets: DURATION_BUCKETS,
    });
    sampled(registry, "kubedrift_queue_depth", "Policies that are due and wait for a worker.", readings.queueDepth);
  }

  follow(pass: Pass): void {
    const { policy, result, checked, seconds } = pass;
    const exported = this.#exportedFor(policy);
    const { labels } = exported;
    const report = result.state === "checked" ? result.report : undefined;
    if (checked) this.#duration.observe(seconds);
    exported.lastSuccess = successOf(report) ?? exported.lastSuccess ?? successOf(pass.before);
    const values: Values = { ...this.#valuesOf(pass), last_successful_check_timestamp_seconds: exported.lastSuccess };
    for (const [name, gauge] of this.#gauges) put(gauge, labels, values[name]);
    for (const category of CATEGORIES) put(this.#findings, { ...labels, category }, report?.summary[category]);
  }

  forget(key: string): void {
    const exported = this.#exported.get(key);
    if (!exported) return;
    const { labels, failedChannels } = exported;
    for (const [, gauge] of this.#gauges) gauge.remove(labels);
    for (const category of CATEGORIES) this.#findings.remove({ ...labels, category });
    for (const channel of failedChannels) this.#failures.remove({ ...labels, channel });
    this.#exported.delete(key);
  }

  /** `channel` is the type, such as `slack`. A failure that outlives its policy leaves no series behind. */
  readonly notificationFailed = (key: string, channel: string): void => {
    const exported = this.#exported.get(key);
    if (!exported) return;
    exported.failedChannels.add(channel);
    this.#failures.inc({ ...exported.labels, channel });
  };

  #exportedFor(policy: KubeObject): Exported {
    const key = keyOf(policy);
    const { uid, name, namespace = "" } = policy.metadata;
    if (this.#exported.get(key)?.uid !== uid) this.forget(key);
    const exported = this.#exported.get(key) ?? { uid, labels: { namespace, policy: name }, failedChannels: new Set() };
    this.#exported.set(key, exported);
    return exported;
  }

  #valuesOf({ policy, result, before }: Pass): Values {
    if (result.state === "suspended") return { suspended: 1 };
    const always = { suspended: 0, drifted: Number(this.#readings.drifting(keyOf(policy))), complete: 0 };
    if (result.state === "invalid") return always;
    if (result.state === "failed") return { ...always, next_check_timestamp_seconds: secondsOf(before?.nextCheckAt) };
    const { report, enforcing } = result;
    return {
      ...always,
      complete: Number(report.complete),
      suspicious_holds: report.summary.suspicious,
      enforcement_conflict: enforcing && Number(enforcing.Conflict?.[0] === "True"),
      next_check_timestamp_seconds: secondsOf(report.nextCheckAt),
    };
  }
}

function put(gauge: Gauge, labels: Record<string, string>, value: number | undefined): void {
  if (value === undefined) gauge.remove(labels);
  else gauge.set(labels, value);
}

function successOf(report: ReportStatus | undefined): number | undefined {
  return report?.complete ? secondsOf(report.checkedAt) : undefined;
}

function secondsOf(time: string | undefined): number | undefined {
  return time === undefined ? undefined : Date.parse(time) / 1000;
}
