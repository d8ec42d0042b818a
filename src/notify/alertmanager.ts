import { driftCount } from "../api/category.ts";
import type { AlertmanagerSpec } from "../api/notify.ts";
import { describeObject } from "../api/object.ts";
import type { Finding } from "../api/report.ts";
import { isAtLeast } from "../api/severity.ts";
import { maskedRemark } from "../drift/mask/differs.ts";
import { conclusion } from "../render/conclusion.ts";
import { escapeControls } from "../render/controls.ts";
import { describeSeverity } from "../render/leading.ts";
import { type Channel, DeliveryError, expectSuccess, type Notice, urlOf } from "./channel.ts";
import { driftOf } from "./content.ts";

/** Alertmanager keeps alerts in memory only, so this is also the longest that an alert is missing after it restarts. */
const REFRESH_MS = 60_000;
/** Outlasts a restart of the operator, even the five minutes that its pod stays on a dead node. */
const LIFETIME_MS = 15 * 60_000;
const MAX_LISTED = 20;
const MAX_LINE = 300;

const ENDINGS = {
  clean: "is Clean again",
  deleted: "was deleted; the drift may remain",
  "below-min-severity": "now has only drift below this receiver's minSeverity",
};

/**
 * Labels are an alert's identity, so the policy's alert has none that a check finds. While drift is critical or high,
 * a second alert has the same labels, which routes and silences therefore match, and also `drift_severity`.
 */
export const alertmanager: Channel<AlertmanagerSpec> = {
  refreshMs: REFRESH_MS,
  async deliver(spec, notice, delivery) {
    const url = alertsUrl(await urlOf(spec, delivery));
    async function post(alerts: object[]) {
      const answer = await delivery.send({
        url,
        method: "POST",
        headers: { "content-type": "application/json" },
        body: JSON.stringify(alerts),
      });
      expectSuccess(answer, "Alertmanager", delivery.now());
      return Date.parse(answer.headers.date ?? "");
    }
    const ended = notice.event === "ended";
    const rated = !ended && notice.severity && isAtLeast(notice.severity, "high") ? [notice.severity] : [];
    // Receivers are told of a resolved alert even if it never fired, so only those that may have fired are resolved.
    const stale = delivery.memory.note?.split(" ").filter((severity) => severity !== rated[0]) ?? [];
    const remember = (fired: string[]) => delivery.remember(fired.length > 0 ? { note: fired.join(" ") } : {});
    const alerts = (severities: (string | undefined)[], endsAt: number) =>
      severities.map((severity) => alertOf(notice, severity, endsAt));
    const firing = alerts(ended ? [] : [undefined, ...rated], delivery.now() + LIFETIME_MS);
    const resolved = ended ? [undefined, ...stale] : stale;
    const endsAt = Math.floor(Date.parse(notice.at) / 1000) * 1000;
    remember([...stale, ...rated]);
    const theirNow = await post([...firing, ...alerts(resolved, endsAt)]);
    // An `endsAt` in Alertmanager's future is overridden by the last refresh's later one, so resend with its own time.
    if (resolved.length > 0 && theirNow < endsAt) await post(alerts(resolved, theirNow));
    remember(rated);
  },
};

function alertsUrl(base: string): string {
  if (!URL.canParse(base)) throw new DeliveryError("Alertmanager's address is not a URL", { permanent: true });
  const url = new URL(base);
  const prefix = url.pathname.split("/").filter(Boolean).join("/");
  url.pathname = /(^|\/)api\/v2\/alerts$/.test(prefix) ? prefix : `${prefix}/api/v2/alerts`;
  return url.href;
}

function alertOf(notice: Notice, driftSeverity: string | undefined, endsAt: number) {
  const { namespace, name, uid } = notice.policy;
  // The uid tells clusters apart.
  const labels = { alertname: "KubedriftPolicyDrifted", severity: "warning", namespace, policy: name, policy_uid: uid };
  return {
    labels: { ...labels, drift_severity: driftSeverity },
    annotations: annotationsOf(notice),
    startsAt: new Date(Math.min(Date.parse(notice.since), endsAt)).toISOString(),
    endsAt: new Date(endsAt).toISOString(),
  };
}

function annotationsOf(notice: Notice) {
  const { event, cause = "clean", policy, report, severity } = notice;
  const subject = `DriftPolicy ${policy.namespace}/${policy.name}`;
  if (event === "ended") return { summary: `${subject} ${ENDINGS[cause]}.` };
  const command = `kubedrift show ${policy.name} -n ${policy.namespace}`;
  if (report.verdict !== "Drifted") {
    return { summary: `${subject} had drifted; its latest check is ${report.verdict}: ${conclusion(report)}`, command };
  }
  // Each refresh replaces the annotations, so their order does not depend on what was sent before.
  const lines = driftOf({ ...notice, isNew: undefined })
    .slice(0, MAX_LISTED)
    .map(lineOf);
  const rest = driftCount(report.summary) - lines.length;
  const description = [...lines, ...(rest > 0 ? [`and ${rest} more`] : [])].join("\n");
  return { summary: `${subject} has drifted: ${conclusion(report)}`, description, command, drift_severity: severity };
}

/**
 * Receivers' templates paste annotations into chat and mail, so escape the characters that start a mention or a tag.
 */
function lineOf(finding: Finding): string {
  const managers = finding.owners?.map(({ manager }) => manager).join(" and ");
  const parts = [finding.category, describeObject(finding), finding.path, managers && `(${managers})`];
  const severity = describeSeverity(finding);
  const characters = Array.from(escapeControls([...parts, severity && `[${severity}]`].filter(Boolean).join(" ")));
  const line =
    characters.slice(0, MAX_LINE).join("") + (characters.length > MAX_LINE ? "…" : "") + maskedRemark(finding);
  return line.replace(/[<>@]/g, (char) => `\\u00${char.charCodeAt(0).toString(16)}`);
}
