import type { AlertmanagerSpec } from "../api/notify.ts";
import { alertsOf } from "./alerts.ts";
import { type Channel, DeliveryError, expectSuccess, urlOf } from "./channel.ts";

/** Alertmanager keeps alerts in memory only, so this is also the longest that an alert is missing after it restarts. */
const REFRESH_MS = 60_000;
/** Outlasts a restart of the operator, even the five minutes that its pod stays on a dead node. */
const LIFETIME_MS = 15 * 60_000;
/** Keeps a request small enough for a proxy in front of Alertmanager. */
const ALERTS_PER_REQUEST = 64;
/** The note is in the policy's status. An alert that does not fit in it is not resolved, but expires. */
const MAX_NOTE = 64 * 1024;

export const alertmanager: Channel<AlertmanagerSpec> = {
  refreshMs: REFRESH_MS,
  async deliver(spec, notice, delivery) {
    const url = alertsUrl(await urlOf(spec, delivery));
    async function post(alerts: object[]) {
      let theirNow = NaN;
      for (let from = 0; from < alerts.length; from += ALERTS_PER_REQUEST) {
        const answer = await delivery.send({
          url,
          method: "POST",
          headers: { "content-type": "application/json" },
          body: JSON.stringify(alerts.slice(from, from + ALERTS_PER_REQUEST)),
        });
        expectSuccess(answer, "Alertmanager", delivery.now());
        theirNow = Date.parse(answer.headers.date ?? "");
      }
      return theirNow;
    }
    // Receivers are told of a resolved alert even if it never fired, so only those that may have fired are resolved.
    const fired = delivery.memory.note?.split(" ") ?? [];
    const { firing, resolved, alert } = alertsOf(notice, fired);
    const alerts = (ids: string[], endsAt: number) => ids.map((id) => alert(id, endsAt));
    const endsAt = Math.floor(Date.parse(notice.at) / 1000) * 1000;
    delivery.remember(memoryOf([...resolved, ...firing]));
    const theirNow = await post([...alerts(firing, delivery.now() + LIFETIME_MS), ...alerts(resolved, endsAt)]);
    // An `endsAt` in Alertmanager's future is overridden by the last refresh's later one, so resend with its own time.
    if (theirNow < endsAt) await post(alerts(resolved, theirNow));
    delivery.remember(memoryOf(firing));
  },
};

function memoryOf(ids: string[]) {
  const all = ids.filter(Boolean).join(" ");
  const note = all.length > MAX_NOTE ? all.slice(0, all.lastIndexOf(" ", MAX_NOTE)) : all;
  return note ? { note } : {};
}

function alertsUrl(base: string): string {
  if (!URL.canParse(base)) throw new DeliveryError("Alertmanager's address is not a URL", { permanent: true });
  const url = new URL(base);
  const prefix = url.pathname.split("/").filter(Boolean).join("/");
  url.pathname = /(^|\/)api\/v2\/alerts$/.test(prefix) ? prefix : `${prefix}/api/v2/alerts`;
  return url.href;
}
