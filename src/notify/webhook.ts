import { createHmac } from "node:crypto";
import type { WebhookSpec } from "../api/notify.ts";
import type { Finding } from "../api/report.ts";
import { stringifyJson } from "../json/text.ts";
import { cutValues } from "../render/cut.ts";
import { type Channel, expectSuccess, gapOf, type Notice, urlOf } from "./channel.ts";
import { driftOf, namespacesOf } from "./content.ts";

/** The sum of a ClusterDriftPolicy's reports is cut to about the size of one. */
const SUM_BYTES = 512 * 1024;
const SUM_VALUE_LENGTH = 4096;
const MAX_NAMESPACES = 1000;

export const webhook: Channel<WebhookSpec> = {
  gapMs: gapOf,
  async deliver(spec, notice, delivery) {
    const url = await urlOf(spec, delivery);
    const body = stringifyJson(payloadOf(notice));
    const key = spec.signingSecretRef && (await delivery.secret(spec.signingSecretRef.name, "signingKey"));
    const headers = {
      "content-type": "application/json",
      "idempotency-key": notice.key,
      ...(key !== undefined && signed(body, key, delivery.now())),
    };
    expectSuccess(await delivery.send({ url, method: "POST", headers, body }), "the webhook", delivery.now());
  },
};

/** Receivers depend on these keys: a new one may be added, and any other change needs a new version. */
function payloadOf(notice: Notice) {
  const { event, cause, key, policy, since, at, report, isNew } = notice;
  const { verdict, complete, checkedAt, summary, severity, severities, cluster } = report;
  const leading = driftOf(notice);
  const all = [...new Set([...leading, ...report.findings])];
  const findings = cluster ? firstThatFit(all) : all;
  const omitted = report.omitted + all.length - findings.length;
  const namespaces = cluster && (event === "ended" ? [] : namespacesOf(notice).slice(0, MAX_NAMESPACES));
  const newFindings = event === "ended" ? 0 : leading.filter(isNew ?? (() => true)).length;
  const seen = { verdict, complete, checkedAt, summary, severity, severities, findings, omitted };
  return { version: 1, event, cause, idempotencyKey: key, policy, since, at, newFindings, namespaces, report: seen };
}

function firstThatFit(findings: Finding[]): Finding[] {
  const kept: Finding[] = [];
  let left = SUM_BYTES;
  for (const finding of findings) {
    const cut = cutValues(finding, SUM_VALUE_LENGTH);
    left -= Buffer.byteLength(stringifyJson(cut));
    if (left < 0) break;
    kept.push(cut);
  }
  return kept;
}

/** The time of the attempt is signed too, so that a receiver can refuse a replay. */
function signed(body: string, key: string, now: number) {
  const timestamp = String(Math.floor(now / 1000));
  const digest = createHmac("sha256", key).update(`${timestamp}.${body}`).digest("hex");
  return { "kubedrift-timestamp": timestamp, "kubedrift-signature": `sha256=${digest}` };
}
