import { expect, test } from "vitest";
import { requestsBy } from "./support/audit.ts";
import { apply, freshNamespace, getJson, kubectl } from "./support/kubectl.ts";
import { kubedrift, startOperator } from "./support/kubedrift.ts";
import { configMap, manifests, policyIn } from "./support/policy.ts";
import { serviceAccount } from "./support/service-account.ts";

const sources = [{ inline: manifests(configMap("a"), configMap("b")) }];
const reading = { apiGroups: ["", "apiextensions.k8s.io"], resources: ["*"], verbs: ["get", "list", "watch"] };
const own = (resources, verbs) => ({ apiGroups: ["kubedrift.dev"], resources, verbs });
const reporting = own(["driftpolicies", "driftreports", "driftpolicies/status", "driftreports/status"], ["*"]);

async function setUp() {
  const namespace = await freshNamespace("history");
  await apply([configMap("a"), configMap("b")], ["-n", namespace]);
  const snapshots = async () => (await getJson(["driftsnapshots", "-n", namespace])).items;
  return {
    namespace,
    snapshots,
    verdicts: async () => (await snapshots()).map(({ spec }) => spec.verdict),
    paint: (colour) => kubectl(["patch", "cm", "a", "-n", namespace, "-p", JSON.stringify({ data: { colour } })]),
    history: (...args) => kubedrift(["history", ...args, "-n", namespace]),
  };
}

test("each new result is a snapshot, which history lists, shows and compares", async () => {
  const { namespace, snapshots, verdicts, paint, history } = await setUp();
  await startOperator(namespace);
  const policy = policyIn(namespace);
  await policy.apply({ sources, history: { limit: 2 } });
  expect((await policy.becomes("Clean")).changes).toMatchObject({ newlyObserved: [{ name: "a" }, { name: "b" }] });
  await paint("red");
  const { changes } = await policy.becomes("Drifted");
  expect(changes).toMatchObject({ newlyObserved: [], drifted: [{ name: "a" }], unchanged: 1 });
  expect((await policy.check()).changes).toEqual(changes);
  await expect.poll(verdicts).toEqual(["Clean", "Drifted"]);

  const [first, second] = await snapshots();
  const [list, past, present, between, early, backwards] = await Promise.all([
    history("app"),
    history("app", "--at", first.metadata.name, "-o", "json"),
    history("app", "--at", second.spec.takenAt),
    history("app", "--from", first.metadata.name),
    history("app", "--at", "2h"),
    history("app", "--from", "now", "--to", first.metadata.name),
  ]);
  expect(list.stdout).toMatch(/Clean .* first snapshot\n.*Drifted .* 1 changed, 1 unchanged\n/);
  expect(JSON.parse(past.stdout)).toMatchObject({ version: 1, verdict: "Clean", findings: [] });
  expect(present).toMatchObject({ code: 0, stdout: expect.stringContaining(".data.colour: blue → red") });
  expect(between.stdout).toContain(".data.colour: no finding → red");
  expect(early).toMatchObject({ code: 1, stderr: expect.stringContaining("the oldest that is kept was taken at") });
  const sinceLongAgo = await history("app", "--from", "2h");
  expect(sinceLongAgo).toMatchObject({ code: 0, stdout: between.stdout });
  expect(sinceLongAgo.stderr).toContain("nothing is known from before");
  expect(backwards).toMatchObject({ code: 1, stderr: expect.stringContaining("--from is later than --to") });

  await kubectl(["delete", "cm", "b", "-n", namespace]);
  await expect.poll(verdicts).toEqual(["Drifted", "Drifted"]);
  expect((await policy.reported()).changes.disappeared).toMatchObject([{ name: "b", reason: "deleted" }]);

  await kubectl(["delete", "driftsnapshots", "--all", "-n", namespace]);
  expect((await policy.check()).verdict).toBe("Drifted");
  await expect.poll(verdicts).toEqual(["Drifted"]);
});

test("a restart costs one list, and a recreated policy starts afresh, also under the longest name", async () => {
  const { namespace, snapshots, verdicts, paint, history } = await setUp();
  const long = `${"a".repeat(62)}.${"b".repeat(190)}`;
  const policies = [policyIn(namespace), policyIn(namespace, long)];
  await paint("red");
  for (const policy of policies) await policy.apply({ sources });
  const first = await startOperator(namespace);
  await expect.poll(verdicts).toHaveLength(2);
  for (const policy of policies) await policy.becomes("Drifted");
  const before = await policies[0].reported();
  await first.stop();

  for (const policy of policies) await policy.patch({ spec: { interval: "1h" } });
  const account = await serviceAccount(namespace, [
    reading,
    reporting,
    own(["driftsnapshots"], ["get", "list", "create", "delete"]),
  ]);
  await startOperator(namespace, { env: { KUBECONFIG: account.kubeconfig } });
  for (const policy of policies) {
    await expect.poll(policy.reported).toMatchObject({ policyGeneration: 2, changes: { unchanged: 0 } });
  }
  expect(await policies[0].reported()).toMatchObject({ findings: before.findings, changes: before.changes });
  const requests = requestsBy(account.user).filter(({ objectRef }) => objectRef?.resource === "driftsnapshots");
  expect(requests.map(({ verb }) => verb)).toEqual(["list"]);

  await paint("blue");
  await expect.poll(verdicts).toHaveLength(4);
  const { uid } = (await policies[1].get("driftpolicy")).metadata;
  expect((await snapshots()).filter(({ metadata }) => metadata.ownerReferences[0].uid === uid)).toHaveLength(2);
  await kubectl(["delete", "driftpolicy", long, "-n", namespace]);
  await policies[1].apply({ sources });
  await expect
    .poll(async () => JSON.parse((await history(long, "-o", "json")).stdout).items)
    .toMatchObject([{ name: expect.stringMatching(/-000001$/), verdict: "Clean" }]);
});

test("without the right to snapshots the report is written, and says why it has no history", async () => {
  const { namespace } = await setUp();
  const account = await serviceAccount(namespace, [reading, reporting]);
  await startOperator(namespace, { env: { KUBECONFIG: account.kubeconfig } });
  const policy = policyIn(namespace);
  await policy.apply({ sources });
  await policy.becomes("Clean");
  await expect
    .poll(async () => (await policy.reported()).warnings)
    .toEqual([expect.stringMatching(/^History is not kept: forbidden.*driftsnapshots/)]);
});
