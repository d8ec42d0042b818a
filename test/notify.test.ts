import { createHmac } from "node:crypto";
import { expect, test } from "vitest";
import { httpServer } from "./support/http-server.ts";
import { apply, freshNamespace, kubectl, tryKubectl } from "./support/kubectl.ts";
import { startOperator } from "./support/kubedrift.ts";
import { leaksIn, markedObjects, marker, plantMarkers } from "./support/markers.ts";
import { configMap, manifests, policyIn } from "./support/policy.ts";
import { scrape } from "./support/prometheus.ts";

const declared = { colour: "blue", size: "small" };
const sources = [{ inline: manifests(configMap("settings", declared)) }];
const secret = (name, stringData) => ({ apiVersion: "v1", kind: "Secret", metadata: { name }, stringData });

async function setUp(answer = (_request, response) => response.end("ok")) {
  const namespace = await freshNamespace("notify");
  const server = await httpServer(answer);
  const policy = policyIn(namespace);
  const at = (path) => server.requests.filter(({ url }) => url === path);
  const bodies = (path) => at(path).map(({ body }) => JSON.parse(body));
  const entries = async () => (await policy.status())?.notifications ?? [];
  return {
    namespace,
    server,
    policy,
    at,
    bodies,
    entries,
    events: (path) => bodies(path).map(({ event }) => event),
    start: (...args) => startOperator(namespace, { args: ["--allow-host", server.host, ...args] }),
    set: (data) => apply(configMap("settings", { ...declared, ...data }), ["-n", namespace]),
    /** A notice is in the status before it is sent, so after this none is on its way. */
    settled: () => expect.poll(async () => (await entries()).filter(({ pending }) => pending)).toEqual([]),
  };
}

test("a receiver hears once of the start, a change and the end, across a restart and an incomplete check", async () => {
  const { namespace, server, policy, at, bodies, events, start, set, settled } = await setUp();
  await set({});
  await apply(
    [secret("chat", { url: `${server.url}/slack\n` }), secret("hmac", { signingKey: "k" })],
    ["-n", namespace],
  );
  const notify = [
    { webhook: { url: `${server.url}/hook`, signingSecretRef: { name: "hmac" }, minGap: "0s" } },
    { slack: { secretRef: { name: "chat" }, minGap: "1h" } },
  ];
  const first = await start();
  await policy.apply({ sources, notify, orphans: { kinds: ["Secret"] } });
  await policy.becomes("Clean");
  await settled();
  expect(server.requests).toEqual([]);

  await set({ colour: "red" });
  await expect.poll(() => server.requests).toHaveLength(2);
  const [{ headers, body }] = at("/hook");
  const signature = createHmac("sha256", "k").update(`${headers["kubedrift-timestamp"]}.${body}`).digest("hex");
  expect(headers["kubedrift-signature"]).toBe(`sha256=${signature}`);
  expect(JSON.parse(body)).toMatchObject({
    version: 1,
    event: "started",
    idempotencyKey: headers["idempotency-key"],
    policy: { namespace, name: "app", uid: (await policy.get("driftpolicy")).metadata.uid },
    report: { verdict: "Drifted", findings: [{ path: ".data.colour", declared: "blue", live: "red" }] },
  });
  expect(at("/slack")[0].body).toContain("declared blue, live red");

  await settled();
  await first.stop("SIGKILL");
  await policy.patch({ spec: { notify: notify.toReversed(), sources: [{ configMap: { name: "absent" } }] } });
  await start();
  await policy.becomes("Incomplete");
  await policy.patch({ spec: { sources } });
  await policy.becomes("Drifted");
  await settled();
  expect(server.requests).toHaveLength(2);

  await set({ colour: "red", size: "large" });
  await expect.poll(() => events("/hook")).toEqual(["started", "changed"]);
  await set({});
  await expect.poll(() => events("/hook")).toEqual(["started", "changed", "ended"]);
  expect(bodies("/hook")[2]).toMatchObject({ cause: "clean", since: bodies("/hook")[0].since });
  await expect
    .poll(() => bodies("/slack").map(({ text }) => text))
    .toEqual([`Drift started: ${namespace}/app`, `Drift ended: ${namespace}/app`]);
});

test("a widened role leads the notice and the Event at once, behind ten labels that were announced", async () => {
  const { namespace, server, policy, bodies, events, start, settled } = await setUp();
  const rules = [{ apiGroups: [""], resources: ["pods"], verbs: ["get"] }];
  const role = { apiVersion: "rbac.authorization.k8s.io/v1", kind: "Role", metadata: { name: "reader" }, rules };
  const labels = Object.fromEntries(Array.from({ length: 10 }, (_, n) => [`label-${n}`, "x"]));
  const labelled = { ...role, metadata: { ...role.metadata, labels } };
  await apply(labelled, ["-n", namespace]);
  await start();
  const notify = [
    { slack: { url: `${server.url}/slack`, minGap: "1h" } },
    { webhook: { url: `${server.url}/pager`, minSeverity: "critical" } },
  ];
  await policy.apply({ sources: [{ inline: manifests(role) }], notify });
  await expect.poll(() => bodies("/slack")).toHaveLength(1);
  await settled();
  expect(events("/pager")).toEqual([]);

  const everything = { apiGroups: ["*"], resources: ["*"], verbs: ["*"] };
  await apply({ ...labelled, rules: [...rules, everything] }, ["-n", namespace]);
  await expect.poll(() => bodies("/slack")).toHaveLength(2);
  await expect.poll(() => events("/pager")).toEqual(["started"]);
  const [{ newFindings, report }] = bodies("/pager");
  const [{ risk }] = report.findings;
  expect({ newFindings, ...report }).toMatchObject({ newFindings: 1, severity: "critical", severities: { low: 10 } });
  expect(risk).toMatch(/^grants /);
  const { text, blocks } = bodies("/slack")[1];
  expect(text).toBe(`Drift changed: ${namespace}/app (critical)`);
  expect(blocks[0].elements[2].elements[0].text).toContain(
    `New: Role ${namespace}/reader (changed)\ncritical: ${risk}\n.rules\nadds 1 item: [{apiGroups: ["*"]`,
  );
  const changed = ["get", "events", "-n", namespace, "--field-selector=reason=DriftChanged"];
  await expect
    .poll(async () => (await kubectl([...changed, "-o", "jsonpath={.items[*].message}"])).split("; ")[0])
    .toContain(`(critical: ${risk})`);

  await apply(labelled, ["-n", namespace]);
  await expect.poll(() => bodies("/pager").at(-1)).toMatchObject({ event: "ended", cause: "below-min-severity" });
});

test("a failed start keeps its key across a crash and comes before its end; a silent receiver holds up nothing", async () => {
  let status = 503;
  const { namespace, server, policy, bodies, events, entries, start, set } = await setUp(
    ({ url }, response) => url === "/silent" || response.writeHead(status).end(),
  );
  await set({ colour: "red" });
  const first = await start();
  await policy.apply({
    sources,
    notify: ["/silent", "/hook"].map((path) => ({ webhook: { url: server.url + path } })),
  });
  await expect
    .poll(async () => (await entries())[1])
    .toMatchObject({ error: "the webhook answered 503", retryAt: expect.any(String) });
  const metrics = await scrape(first);
  expect(metrics).toMatch(/kubedrift_notification_failures_total\{.*channel="webhook".*\} [1-9]/);
  await set({});
  await policy.becomes("Clean");
  await first.stop("SIGKILL");

  status = 204;
  await start();
  await expect.poll(() => events("/hook").at(-1)).toBe("ended");
  const starts = bodies("/hook").slice(0, -1);
  expect(starts.length).toBeGreaterThan(1);
  expect(new Set(starts.map(({ event, idempotencyKey }) => event + idempotencyKey)).size).toBe(1);
  await expect.poll(async () => (await entries())[1].delivered?.event).toBe("ended");
  expect((await entries())[1].error).toBeUndefined();

  await set({ colour: "red" });
  await expect.poll(() => events("/hook").at(-1)).toBe("started");
  await kubectl(["delete", "driftpolicy", "app", "-n", namespace]);
  await expect.poll(() => bodies("/hook").at(-1)).toMatchObject({ event: "ended", cause: "deleted" });
});

test("no payload, status, metric or log holds a secret, a secret URL or a receiver's words", async () => {
  const { namespace, server, policy, entries, start } = await setUp((_, response) =>
    response.writeHead(400, marker("phrase")).end(marker("answer")),
  );
  const unlisted = await httpServer((_, response) => response.end());
  await plantMarkers(namespace);
  const secrets = [
    secret("manifests", { "app.yaml": manifests(...markedObjects("declared")) }),
    secret("hook", { url: `${server.url}/${marker("path")}`, signingKey: marker("signing") }),
    secret("unlisted", { url: `${unlisted.url}/${marker("path")}` }),
    secret("garbled", { url: marker("garbled") }),
  ];
  await apply(secrets, ["-n", namespace]);
  const operator = await start("--log-level", "debug");
  const notify = [
    { webhook: { secretRef: { name: "hook" }, signingSecretRef: { name: "hook" } } },
    ...["hook", "unlisted", "garbled", "manifests", "absent"].map((name) => ({ slack: { secretRef: { name } } })),
  ];
  await policy.apply({ sources: [{ secret: { name: "manifests" } }], compare: { secretValues: true }, notify });
  await expect
    .poll(async () => (await entries()).map(({ error }) => error))
    .toEqual([
      "the webhook answered 400",
      "Slack answered 400",
      expect.stringMatching(/^\[the host in the Secret\] is a loopback address.*--allow-host/),
      "the URL is not an http or https URL",
      "the Secret manifests has nothing under the key url",
      `the Secret absent is not in the namespace ${namespace}`,
    ]);
  expect(unlisted.requests).toEqual([]);

  const sent = server.requests.map(({ headers, body }) => ({ headers, body }));
  expect(sent.map(({ body }) => body.includes("[REDACTED]"))).toEqual([true, true]);
  const stored = await kubectl(["get", "driftpolicies,driftreports,events", "-n", namespace, "-o", "json"]);
  const metrics = await scrape(operator);
  expect(operator.logs()).toContain("notice not delivered: Slack answered 400");
  expect(leaksIn({ sent, stored, metrics, log: operator.logs() })).toEqual([]);
});

test.each([
  [{}, "a notify entry needs exactly one of"],
  [{ slack: { url: "https://a.test", secretRef: { name: "a" } } }, "slack needs exactly one of url, secretRef"],
  [{ webhook: { url: "a.test" } }, "spec.notify[0].webhook.url"],
])("the server refuses the entry %j", async (entry, message) => {
  const spec = { sources, notify: [entry] };
  const stdin = manifests({ apiVersion: "kubedrift.dev/v1alpha1", kind: "DriftPolicy", metadata: { name: "a" }, spec });
  expect((await tryKubectl(["create", "--dry-run=server", "-f", "-"], { stdin })).stderr).toContain(message);
});
