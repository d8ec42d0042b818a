import { expect, test } from "vitest";
import { toRfc3339 } from "../src/api/time.ts";
import { parseCron } from "../src/runtime/cron.ts";
import { spread } from "../src/runtime/spread.ts";
import { apply, freshNamespace, kubectl } from "./support/kubectl.ts";
import { kubedrift, startOperator } from "./support/kubedrift.ts";
import { configMap, manifests, policyIn } from "./support/policy.ts";

const MINUTE = 60_000;
const declared = manifests(configMap("settings"));
const sources = [{ inline: declared }];
const stored = [{ configMap: { name: "source" } }];
const source = (note: string) => configMap("source", { "app.yaml": `# ${note}\n${declared}` });

const cronAt = (time: number) => {
  const date = new Date(time);
  return `${date.getUTCMinutes()} ${date.getUTCHours()} ${date.getUTCDate()} ${date.getUTCMonth() + 1} *`;
};
const offsetOf = (key: string) => spread(parseCron("0 0 1 1 *"), key)(-1);
/** A yearly schedule under which this policy's turn is in the minute before `time`. */
const turnAt = (key: string, time: number) => cronAt(time - offsetOf(key));
const farOff = cronAt(Date.now() - 10 * 1440 * MINUTE);

async function setUp() {
  const namespace = await freshNamespace();
  await apply([configMap("settings"), source("first")], ["-n", namespace]);
  const paint = (colour: string) => apply(configMap("settings", { colour }), ["-n", namespace]);
  return { namespace, paint };
}

test("a scheduled policy keeps to its schedule, also over a restart", async () => {
  const { namespace, paint } = await setUp();
  const [missed, late, calm, bad] = ["missed", "late", "calm", "bad"].map((name) => policyIn(namespace, name));
  await expect(bad.apply({ sources, schedule: farOff, interval: "1m" })).rejects.toThrow("interval or schedule");
  await Promise.all([
    missed.apply({ sources, schedule: turnAt(`${namespace}/missed`, Date.now() - 30 * MINUTE) }),
    late.apply({ sources, schedule: turnAt(`${namespace}/late`, Date.now() - 90 * MINUTE) }),
    calm.apply({ sources: stored, schedule: farOff, mode: "Enforce" }),
    bad.apply({ sources, schedule: "CRON_TZ=Mars/Olympus 0 6 * * *" }),
  ]);
  const first = await startOperator(namespace);
  const [report] = await Promise.all([calm, missed, late].map((policy) => policy.becomes("Clean")));
  const status = await calm.status();
  expect(status.nextCheckAt).toBe(toRfc3339(spread(parseCron(farOff), `${namespace}/calm`)(Date.now())));
  expect(report.nextCheckAt).toBe(status.nextCheckAt);
  await expect.poll(bad.conditions).toMatchObject({
    Stalled: { status: "True", message: expect.stringContaining('spec.schedule: unknown time zone "Mars/Olympus"') },
  });

  // Neither an object, nor a source, nor the loss of the report causes a check.
  await paint("red");
  await apply(source("second"), ["-n", namespace]);
  await kubectl(["delete", "driftreport", "calm", "-n", namespace]);
  await expect.poll(calm.reported).toEqual(report);
  await first.stop("SIGKILL");

  const setStatus = (kind: string, name: string, changes: object) =>
    kubectl([
      "patch",
      kind,
      name,
      "-n",
      namespace,
      "--subresource=status",
      "--type=merge",
      "-p",
      JSON.stringify({ status: changes }),
    ]);
  const old = { checkedAt: toRfc3339(Date.now() - 1440 * MINUTE), nextCheckAt: toRfc3339(Date.now() - 90 * MINUTE) };
  await Promise.all([
    ...["missed", "late"].map((name) => setStatus("driftreport", name, old)),
    ...["late", "calm"].map((name) => setStatus("driftpolicy", name, { verdict: null })),
  ]);
  await startOperator(namespace);
  await missed.becomes("Drifted");
  expect(await late.becomes("Clean")).toMatchObject(old);
  expect(await calm.becomes("Clean")).toEqual(report);
  expect(await calm.status()).toEqual(status);
  const shown = await kubedrift(["show", "late", "-n", namespace]);
  expect(shown.stdout + shown.stderr).toContain("was missed");
  expect(shown.code).not.toBe(0);

  expect(await calm.check()).toMatchObject({ verdict: "Drifted", nextCheckAt: status.nextCheckAt });
  await late.patch({ spec: { watch: true } });
  await late.becomes("Drifted");
  await paint("blue");
  await late.becomes("Clean");
});

test("a check runs when its turn comes", async () => {
  const { namespace } = await setUp();
  await startOperator(namespace);
  // The name decides the second of the minute.
  const everyMinute = parseCron("* * * * *");
  const waitOf = (name: string) => spread(everyMinute, `${namespace}/${name}`)(Date.now()) - Date.now();
  const names = Array.from({ length: 1000 }, (_, index) => `app-${index}`);
  const policy = policyIn(
    namespace,
    names.find((name) => waitOf(name) > 3000 && waitOf(name) < 5000),
  );
  await policy.apply({ sources, schedule: "* * * * *" });
  const { nextCheckAt } = await policy.becomes("Clean");
  await expect.poll(async () => (await policy.reported()).checkedAt >= nextCheckAt, { timeout: 70_000 }).toBe(true);
}, 120_000);

test("dependsOn follows an upstream's revision, in its own shard and in another", async () => {
  const { namespace, paint } = await setUp();
  const [platform, near, far] = ["platform", "near", "far"].map((name) => policyIn(namespace, name));
  const dependent = { sources, schedule: farOff, dependsOn: [{ name: "platform" }] };
  const shard = (name: string) => startOperator(namespace, { args: ["--shard-selector", `shard=${name}`] });
  const [, other] = await Promise.all([
    shard("a"),
    shard("b"),
    near.apply(dependent, { labels: { shard: "a" } }),
    far.apply(dependent, { labels: { shard: "b" } }),
  ]);
  const validity = (policy) => async () => (await policy.conditions()).DependenciesValid;
  for (const policy of [near, far]) {
    await expect
      .poll(validity(policy))
      .toMatchObject({ reason: "NotFound", message: expect.stringContaining("no DriftPolicy platform") });
  }

  await platform.apply({ sources: stored }, { labels: { shard: "a" } });
  for (const policy of [near, far]) {
    await expect.poll(async () => (await policy.status()).dependencies[0].revision).toBeDefined();
    expect(await validity(policy)()).toMatchObject({ status: "True" });
  }
  await paint("red");
  await platform.becomes("Drifted");

  // A cycle wakes every policy in it, and neither it nor the upstream's drift is a new revision.
  await platform.patch({ spec: { dependsOn: [{ name: "near" }, { name: "far" }] } });
  for (const policy of [platform, near, far]) await expect.poll(validity(policy)).toMatchObject({ reason: "Cycle" });
  expect((await validity(far)()).message).toContain("far -> platform -> far");
  expect([(await near.status()).verdict, (await far.status()).verdict]).toEqual(["Clean", "Clean"]);

  await apply(source("second"), ["-n", namespace]);
  await Promise.all([near.becomes("Drifted"), far.becomes("Drifted")]);

  await other.stop("SIGKILL");
  await paint("blue");
  await apply(source("third"), ["-n", namespace]);
  await near.becomes("Clean");
  await shard("b");
  await far.becomes("Clean");
});
