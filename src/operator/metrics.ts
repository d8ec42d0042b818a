import { Counter, Gauge, Histogram, type MetricValue, type Registry } from "prom-client";
import type { ChannelType } from "../api/notify.ts";
import type { KubeObject } from "../api/object.ts";
import { findingSchema, type ReportStatus, type Summary } from "../api/report.ts";
import { SEVERITIES } from "../api/severity.ts";
import type { Checked } from "./conditions.ts";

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
type GaugeValues = Record<string, number | undefined> & Partial<Record<keyof typeof GAUGES, number>>;

type Result = Pick<Checked, "state" | "report" | "enforcing"> | { state: "invalid" | "suspended" | "failed" };

/** The values that one DriftPolicy exports, or one namespace of a ClusterDriftPolicy under its report's name. */
export class PolicyMetrics {
  readonly labels: { namespace: string; policy: string };
  gauges: GaugeValues = {};
  summary?: Summary;
  severities: ReportStatus["severities"];
  notificationFailures?: Partial<Record<ChannelType, number>>;

  /** A DriftPolicy that takes the name of this report exports nothing, so it cannot hide these series. */
  readonly ofClusterPolicy: boolean;

  constructor({ metadata }: Pick<KubeObject, "metadata">, ofClusterPolicy = false) {
    this.ofClusterPolicy = ofClusterPolicy;
    this.labels = { namespace: metadata.namespace ?? "", policy: metadata.name };
  }

  /** `previous` is the stored report, which has the times after a restart. */
  update(result: Result, previous: ReportStatus | undefined, drifting: boolean): void {
    const checked = result.state === "checked" ? result : undefined;
    const report = checked?.report;
    const suspended = result.state === "suspended";
    this.summary = report?.summary;
    this.severities = suspended ? undefined : severitiesOf(report, this.severities ?? previous?.severities);
    this.gauges = {
      suspended: Number(suspended),
      drifted: suspended ? undefined : Number(drifting),
      complete: suspended ? undefined : Number(report?.complete ?? false),
      suspicious_holds: report?.summary.suspicious,
      enforcement_conflict: checked?.enforcing && Number(checked.enforcing.Conflict?.[0] === "True"),
      last_successful_check_timestamp_seconds:
        successOf(report) ?? this.gauges.last_successful_check_timestamp_seconds ?? successOf(previous),
      next_check_timestamp_seconds: secondsOf((result.state === "failed" ? previous : report)?.nextCheckAt),
    };
  }

  countNotificationFailure(channel: ChannelType): void {
    this.notificationFailures = {
      ...this.notificationFailures,
      [channel]: (this.notificationFailures?.[channel] ?? 0) + 1,
    };
  }
}

type Sample = [value: number | undefined, labels?: Record<string, string>];

/**
 * Exports the policies' values, and returns the histogram of check durations. Series are made at each scrape and not
 * kept, so they cost no memory in between, and none outlives its policy.
 */
export function registerPolicyMetrics(registry: Registry, policies: () => Iterable<PolicyMetrics>): Histogram {
  const options = (name: string, help: string) => ({ name: `kubedrift_${name}`, help, registers: [registry] });
  function collect(metric: Gauge | Counter, samplesOf: (policy: PolicyMetrics) => Sample[]): void {
    const describe = metric.get.bind(metric);
    metric.get = async () => {
      const values: MetricValue<string>[] = [];
      for (const policy of withoutNamesakes([...policies()])) {
        for (const [value, labels] of samplesOf(policy)) {
          if (value !== undefined) values.push({ value, labels: { ...policy.labels, ...labels } });
        }
      }
      return { ...(await describe()), values };
    };
  }
  for (const [name, help] of Object.entries(GAUGES)) {
    collect(new Gauge(options(name, help)), ({ gauges }) => [[gauges[name]]]);
  }
  collect(new Gauge(options("findings", "Findings of the last check, omitted ones included.")), ({ summary }) =>
    CATEGORIES.map((category) => [summary?.[category], { category }]),
  );
  collect(new Gauge(options("drift_findings", "Findings that are drift, by severity.")), ({ summary, severities }) =>
    SEVERITIES.map((severity) => [severities?.[severity] ?? (summary && 0), { severity }]),
  );
  collect(new Counter(options("notification_failures_total", "Failed attempts to notify.")), (policy) =>
    Object.entries(policy.notificationFailures ?? {}).map(([channel, count]) => [count, { channel }]),
  );
  const help = "How long checks take, with the write of the report.";
  return new Histogram({ ...options("check_duration_seconds", help), buckets: DURATION_BUCKETS });
}

function withoutNamesakes(all: PolicyMetrics[]): PolicyMetrics[] {
  const idOf = ({ labels }: PolicyMetrics) => `${labels.namespace}/${labels.policy}`;
  const taken = new Set(all.filter((each) => each.ofClusterPolicy).map(idOf));
  return taken.size === 0 ? all : all.filter((each) => each.ofClusterPolicy || !taken.has(idOf(each)));
}

/** A check that failed, or saw no drift in what little it could read, keeps the counts: that drift may still be there. */
function severitiesOf(report: ReportStatus | undefined, known: ReportStatus["severities"]): ReportStatus["severities"] {
  return report?.complete || report?.severities ? report.severities : known;
}

function successOf(report: ReportStatus | undefined): number | undefined {
  return report?.complete ? secondsOf(report.checkedAt) : undefined;
}

function secondsOf(time: string | undefined): number | undefined {
  return time === undefined ? undefined : Date.parse(time) / 1000;
}
