import { useContext } from "preact/hooks";
import { hasFailedSource } from "../../../api/failed-source.ts";
import { SEVERITIES } from "../../../api/severity.ts";
import { conclusion } from "../../../render/conclusion.ts";
import { escapeControls, escapeLines } from "../../../render/controls.ts";
import { ownStaleness } from "../../row-state.ts";
import type { HistoryView, PolicyDetail } from "../../views.ts";
import { Link, param, type PolicyName, policyPath } from "../address.tsx";
import { useAnnouncement } from "../announce.ts";
import { Frame } from "../frame.tsx";
import { MissingAccessNotices, Notice } from "../parts/notice.tsx";
import { OutOfDate, STATE_LABELS, StateBadges } from "../parts/badges.tsx";
import { SeverityLabel } from "../parts/severity.tsx";
import { usePolled } from "../polling.ts";
import { relativeTimeFormatter, When } from "../time.tsx";
import { History } from "./history.tsx";
import { Past } from "./past.tsx";
import { remediesIn } from "./remedies.ts";
import { Conditions, Report } from "./report.tsx";

export function PolicyPage(id: PolicyName) {
  const route = `/api/v1${policyPath(id)}`;
  const polled = usePolled<PolicyDetail>(route);
  const history = usePolled<HistoryView>(`${route}/history`);
  const detail = polled.data;
  const snapshot = param("snapshot");
  const word = detail && (detail.stale.length > 0 ? STATE_LABELS.stale : STATE_LABELS[detail.standing]);
  useAnnouncement(detail && `${word}. ${detail.report ? conclusion(detail.report) : ""}`);
  const subject = escapeControls(`${id.namespace}/${id.name}`);
  const title = [snapshot ? "Snapshot" : word, subject].filter(Boolean).join(": ");
  const shown = snapshot ? `${route}/history/${encodeURIComponent(snapshot)}` : route;
  return (
    <Frame subject={subject} title={title} polled={polled} rows={detail && [detail]}>
      {detail && (
        <>
          <Heading detail={detail} route={shown} labelled={snapshot !== ""} />
          <Warnings {...detail} />
          <History polled={history} />
          {snapshot ? <Past route={shown} /> : <Present detail={detail} />}
        </>
      )}
    </Frame>
  );
}

/** Shows the current state, `labelled` as such above a snapshot. `route` is the JSON of the report that is shown. */
function Heading({ detail, route, labelled }: { detail: PolicyDetail; route: string; labelled: boolean }) {
  const { namespace, name, report, policy, clusterPolicy, stale, githubIssue } = detail;
  const isCurrent = !useContext(OutOfDate) && stale.length === 0;
  return (
    <div class="heading">
      <nav class="crumbs" aria-label="Breadcrumb">
        <Link href="/">Policies</Link>
        <Link href={`/?namespace=${encodeURIComponent(namespace)}`}>{namespace}</Link>
      </nav>
      <div class="title">
        <h1>{name}</h1>
        <StateBadges row={detail} />
        {SEVERITIES.map((severity) => {
          const count = detail.severities?.[severity];
          return count ? <SeverityLabel key={severity} severity={severity} count={count} /> : null;
        })}
      </div>
      {report && (
        <p class="conclusion">
          {isCurrent ? labelled && "Now: " : "At the last known check: "}
          <span>{conclusion(report)}</span>
        </p>
      )}
      <p class="facts">
        {report && (
          <span>
            Checked <When time={report.checkedAt} />
          </span>
        )}
        {isCurrent && report?.nextCheckAt && (
          <span>
            Next <When time={report.nextCheckAt} />
          </span>
        )}
        {clusterPolicy && <span>ClusterDriftPolicy {escapeControls(clusterPolicy)}</span>}
        {policy?.schedule && <span>Schedule {escapeControls(policy.schedule)}</span>}
        {policy && <span>Mode {policy.mode}</span>}
        {policy?.remote && <span>Observes another cluster</span>}
        {githubIssue && (
          <span>
            <a href={githubIssue.url} target="_blank" rel="noreferrer">
              GitHub issue #{githubIssue.number}
            </a>
          </span>
        )}
        <span>
          <a href={route}>JSON</a>
        </span>
      </p>
    </div>
  );
}

function Warnings(detail: PolicyDetail) {
  const { notReady, report, lacking } = detail;
  const stale = ownStaleness(detail);
  const failed = report && hasFailedSource(report.sources);
  // A stale report's reasons, and a failed source, already say why the policy is not ready.
  const isSaid = stale.length > 0 || failed;
  return (
    <>
      {stale.length > 0 && (
        <Notice tone="late" title="This report is stale:">
          {escapeLines(stale.join("; "))}
        </Notice>
      )}
      {notReady !== undefined && !isSaid && (
        <Notice tone="bad" title="Not ready:">
          {escapeLines(notReady)}
        </Notice>
      )}
      <MissingAccessNotices lacking={lacking} />
    </>
  );
}

function Present({ detail }: { detail: PolicyDetail }) {
  const isOld = useContext(OutOfDate);
  const { report, policy } = detail;
  const conditions = (
    <Conditions conditions={policy?.conditions ?? []} isCurrent={!isOld && detail.stale.length === 0} />
  );
  if (!report) {
    return (
      <div class="columns">
        <p class="card nothing">There is no report to show.</p>
        {conditions}
      </div>
    );
  }
  return (
    <Report report={report} formatter={relativeTimeFormatter()} remedies={isOld ? undefined : remediesIn(detail)}>
      {conditions}
    </Report>
  );
}
