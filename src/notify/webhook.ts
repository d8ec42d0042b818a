import { createHmac } from "node:crypto";
import type { WebhookSpec } from "../api/notify.ts";
import { stringifyJson } from "../json/text.ts";
import { type Channel, expectSuccess, gapOf, type Notice, urlOf } from "./channel.ts";
import { driftOf } from "./content.ts";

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
  const { verdict, complete, checkedAt, summary, severity, severities, omitted } = report;
  const leading = driftOf(notice);
  const findings = [...new Set([...leading, ...report.findings])];
  const newFindings = event === "ended" ? 0 : leading.filter(isNew ?? (() => true)).length;
  const seen = { verdict, complete, checkedAt, summary, severity, severities, findings, omitted };
  return { version: 1, event, cause, idempotencyKey: key, policy, since, at, newFindings, report: seen };
}

/** The time of the attempt is signed too, so that a receiver can refuse a replay. */
function signed(body: string, key: string, now: number) {
  const timestamp = String(Math.floor(now / 1000));
  const digest = createHmac("sha256", key).update(`${timestamp}.${body}`).digest("hex");
  return { "kubedrift-timestamp": timestamp, "kubedrift-signature": `sha256=${digest}` };
}
