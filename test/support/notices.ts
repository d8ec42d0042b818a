// Drives one channel without an operator, over real HTTP to loopback.
import { send } from "../../src/net/request.ts";

export const scaled = {
  category: "changed",
  apiVersion: "apps/v1",
  kind: "Deployment",
  namespace: "shop",
  name: "web",
  path: ".spec.replicas",
  declared: 2,
  live: 5,
  owners: [{ manager: "kubectl", operation: "Update" }],
};

/** A report whose findings are all `changed`. */
export function reportOf(findings: object[], rest = {}) {
  const none = { undeclared: 0, absent: 0, missing: 0, orphan: 0, unobserved: 0, accepted: 0, held: 0, suspicious: 0 };
  return {
    verdict: findings.length > 0 ? "Drifted" : "Clean",
    complete: true,
    checkedAt: "2026-01-05T10:42:00Z",
    sources: [],
    provenance: { server: "https://prod.example", credential: "token" },
    summary: { objects: 3, drifted: Math.min(findings.length, 1), changed: findings.length, ...none },
    findings,
    omitted: 0,
    ...rest,
  };
}

/** Delivers one policy's reports to a channel. A test may replace its `memory`, and set its clock ahead by `skew`. */
export function lineTo(channel, spec: object, secrets: Record<string, string> = {}, policy = {}) {
  const since = new Date(Date.now() - 60_000).toISOString();
  const line = {
    memory: {},
    skew: 0,
    since,
    tell(event: string, findings: object[] = event === "ended" ? [] : [scaled], rest = {}) {
      const notice = {
        event,
        key: `${event}-${line.since}`,
        since: line.since,
        at: new Date(Date.now() + line.skew).toISOString(),
        policy: { namespace: "shop", name: "app", uid: "uid-1", ...policy },
        report: reportOf(findings),
        ...rest,
      };
      const rule = { allowedHosts: ["127.0.0.1"], loopback: false };
      return channel.deliver(spec, notice, {
        memory: line.memory,
        remember: (memory) => (line.memory = memory),
        secret: async (name: string, key: string) => secrets[`${name}/${key}`],
        send: (request) =>
          send({ maxBytes: 2 ** 20, timeoutMs: 30_000, ...request }, rule, new AbortController().signal),
        now: () => Date.now() + line.skew,
      });
    },
  };
  return line;
}
