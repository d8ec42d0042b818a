import { driftCount, isDrift } from "../api/category.ts";
import type { AlertmanagerSpec } from "../api/notify.ts";
import { describeObject } from "../api/object.ts";
import type { Finding } from "../api/report.ts";
import { maskedRemark } from "../drift/mask/differs.ts";
import { conclusion } from "../render/conclusion.ts";
import { escapeControls } from "../render/controls.ts";
import { type Channel, DeliveryError, expectSuccess, type Notice, urlOf } from "./channel.ts";

/** Alertmanager keeps alerts in memory only, so this is also the longest that an alert is missing after it restarts. */
const REFRESH_MS = 60_000;
/** Outlasts a restart of the operator, even the five minutes that its pod stays on a dead node. */
const LIFETIME_MS = 15 * 60_000;
const MAX_LISTED = 20;
const MAX_LINE = 300;

const ENDINGS = {
  clean: "is Clean again",
  deleted: "was deleted; the drift may remain",
};

export const alertmanager: Channel<AlertmanagerSpec> = {
  refreshMs: REFRESH_MS,
  async deliver(spec, notice, delivery) {
    const url = alertsUrl(await urlOf(spec, delivery));
    async function post(endsAt: number) {
      const body = JSON.stringify([alertOf(notice, endsAt)]);
      const answer = await delivery.send({
        url,
        method: "POST",
        headers: { "content-type": "application/json" },
        body,
      });
      expectSuccess(answer, "Alertmanager", delivery.now());
      return Date.parse(answer.headers.date ?? "");
    }
    const ended = notice.event === "ended";
    const endsAt = ended ? Math.floor(Date.parse(notice.at) / 1000) * 1000 : delivery.now() + LIFETIME_MS;
    const theirNow = await post(endsAt);
    // An `endsAt` in Alertmanager's future is overridden by the last refresh's later one, so resend with its own time.
    if (ended && theirNow < endsAt) await post(theirNow);
  },
};

function alertsUrl(base: string): string {
  if (!URL.canParse(base)) throw new DeliveryError("Alertmanager's address is not a URL", { permanent: true });
  const url = new URL(base);
  const prefix = url.pathname.split("/").filter(Boolean).join("/");
  url.pathname = /(^|\/)api\/v2\/alerts$/.test(prefix) ? prefix : `${prefix}/api/v2/alerts`;
  return url.href;
}

function alertOf(notice: Notice, endsAt: number) {
  const { namespace, name, uid } = notice.policy;
  return {
    // Labels are the alert's identity, so nothing that a check finds is among them. The uid tells clusters apart.
    labels: { alertname: "KubedriftPolicyDrifted", severity: "warning", namespace, policy: name, policy_uid: uid },
    annotations: annotationsOf(notice),
    startsAt: new Date(Math.min(Date.parse(notice.since), endsAt)).toISOString(),
    endsAt: new Date(endsAt).toISOString(),
  };
}

function annotationsOf({ event, cause = "clean", policy, report }: Notice) {
  const subject = `DriftPolicy ${policy.namespace}/${policy.name}`;
  if (event === "ended") return { summary: `${subject} ${ENDINGS[cause]}.` };
  const command = `kubedrift show ${policy.name} -n ${policy.namespace}`;
  if (report.verdict !== "Drifted") {
    return { summary: `${subject} had drifted; its latest check is ${report.verdict}: ${conclusion(report)}`, command };
  }
  const lines = report.findings.filter(isDrift).slice(0, MAX_LISTED).map(lineOf);
  const rest = driftCount(report.summary) - lines.length;
  const description = [...lines, ...(rest > 0 ? [`and ${rest} more`] : [])].join("\n");
  return { summary: `${subject} has drifted: ${conclusion(report)}`, description, command };
}

/**
 * Receivers' templates paste annotations into chat and mail, so escape the characters that start a mention or a tag.
 */
function lineOf(finding: Finding): string {
  const managers = finding.owners?.map(({ manager }) => manager).join(" and ");
  const parts = [finding.category, describeObject(finding), finding.path, managers && `(${managers})`];
  const characters = Array.from(escapeControls(parts.filter(Boolean).join(" ")));
  const line =
    characters.slice(0, MAX_LINE).join("") + (characters.length > MAX_LINE ? "…" : "") + maskedRemark(finding);
  return line.replace(/[<>@]/g, (char) => `\\u00${char.charCodeAt(0).toString(16)}`);
}
