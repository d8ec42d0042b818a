import { randomUUID } from "node:crypto";
import type { TestContext } from "vitest";
import { kubeconfigText } from "../../hack/cluster/kubeconfig.ts";
import { launchOperator } from "../../hack/operator.ts";
import { faultProxy } from "./fault-proxy.ts";
import {
  ACCOUNTS,
  CONFIG_MAPS,
  type Kind,
  NAMESPACES,
  POLICIES,
  REPORTS,
  SECRETS,
  type FaultCluster,
} from "./fault-cluster.ts";
import { tempDir, tempFile } from "./files.ts";
import { builtCommand } from "./kubedrift.ts";
import { manifests } from "./policy.ts";
import { diffReport } from "./report.ts";
import { recordReports } from "./report-recorder.ts";

const RBAC = "rbac.authorization.k8s.io";
const ROLES = { apiVersion: `${RBAC}/v1`, kind: "ClusterRole", plural: "clusterroles" };
const BINDINGS = { apiVersion: `${RBAC}/v1`, kind: "ClusterRoleBinding", plural: "clusterrolebindings" };
const OWN_RULE = {
  apiGroups: ["kubedrift.dev"],
  resources: ["*"],
  verbs: ["get", "list", "watch", "create", "update"],
};
const READ_RULE = { apiGroups: ["*"], resources: ["*"], verbs: ["get", "list", "watch"] };

/** Longer than a silent connection and the longest backoff together; far shorter than the quiet policy's interval. */
const POLL_OPTIONS = { timeout: 120_000 };

const POLICY_PLANS = {
  // Only the operator's own recovery can bring this one up to date.
  quiet: { interval: "1h", declares: ["settings", "bystander"] },
  // These two are checked all through a fault, so a stale cache would show: as Clean, and as `late` still missing.
  eager: { interval: "2s", declares: ["settings", "bystander"] },
  expectant: { interval: "2s", declares: ["settings", "late"] },
};

type SetupOptions = { kind?: Kind; policies?: string[]; args?: string[] };

const labelled = (colour: string) => ({ metadata: { labels: { colour } } });

/** What the operator and `diff` must agree on. */
const comparable = (status) =>
  status && {
    verdict: status.verdict,
    complete: status.complete,
    summary: status.summary,
    findings: status.findings.map((finding) => ({ ...finding, since: undefined })),
  };

/**
 * One operator behind a proxy of its own, its policies in `home`, their objects in `namespace`, and a report recorder.
 * The test fails if a recorded report made a false claim. These tests run concurrently, so it uses the test's `context`.
 */
export async function faultSetup(cluster: FaultCluster, context: TestContext, options: SetupOptions = {}) {
  const { kind = CONFIG_MAPS, policies: names = Object.keys(POLICY_PLANS), args = [] } = options;
  const poll = (read: () => unknown) => context.expect.poll(() => read(), POLL_OPTIONS);
  const home = `faults-${randomUUID().slice(0, 8)}`;
  const namespace = `${home}-app`;
  const live = cluster.objects(kind, namespace);
  const policies = cluster.objects(POLICIES, home);
  const reports = cluster.objects(REPORTS, home);
  const reported = async (name = "quiet") => (await reports.get(name))?.status;

  for (const name of [home, namespace]) await cluster.objects(NAMESPACES).create(name);
  const account = await operatorAccount(cluster, home);
  const proxy = await faultProxy(cluster.kubeconfig);
  const recorder = await recordReports(cluster.etcdUrl, home);
  const tokenFile = tempFile("token", await account.issueToken("first"));
  const env = { KUBECONFIG: tempFile("kubeconfig", kubeconfigText({ server: proxy.url }, { tokenFile })) };
  const operators = [];
  context.onTestFailed(() => console.error(`The operator's log:\n${operators.map((each) => each.logs()).join("")}`));
  context.onTestFinished(async () => {
    await Promise.all(operators.map((operator) => operator.stop("SIGKILL")));
    proxy.close();
    recorder.stop();
  });

  async function startOperator(probe?: string) {
    const flags = ["--watch-namespace", home, "--trusted-namespace", home, ...args];
    operators.push(await launchOperator(builtCommand(), flags, { ...env, XDG_CACHE_HOME: tempDir() }, { probe }));
    return operators.at(-1);
  }

  async function create(name: string, colour = "blue") {
    await live.create(name, labelled(colour));
  }

  function declare(name: string, colour = "blue") {
    const { interval, declares } = POLICY_PLANS[name];
    const { apiVersion } = kind;
    const objects = declares.map((object) => ({
      apiVersion,
      kind: kind.kind,
      metadata: { name: object, namespace, labels: { colour } },
    }));
    return policies.create(name, { spec: { interval, sources: [{ inline: manifests(...objects) }] } });
  }

  /** Waits until each report says what a fresh `diff` says, and the policy's status does too. Returns the quiet one. */
  async function converged(diffArgs: string[] = []) {
    for (const name of names) {
      const fresh = comparable(await diffReport(["--policy", name, "-n", home, ...diffArgs], { env: cluster.env }));
      await poll(async () => comparable(await reported(name))).toEqual(fresh);
      await poll(async () => (await policies.get(name)).status?.summary).toEqual(fresh.summary);
      const report = await reports.get(name);
      await poll(() => recorder.hasSeen(report)).toBe(true);
    }
    context.expect(recorder.falseClaims()).toEqual([]);
    return reported();
  }

  /** Changes `settings` and creates `late`. A check may miss that for `graceMs`. */
  async function drift(graceMs = 0) {
    await live.patch("settings", labelled("red"));
    recorder.drifted(Date.now() + graceMs);
    await create("late");
    recorder.exists("late", Date.now() + graceMs);
  }

  /** Waits until the policies with a short interval have each stored a check that began after this call. */
  async function checkedAgain() {
    const now = Date.now();
    for (const name of names.filter((each) => each !== "quiet")) {
      await poll(async () => Date.parse((await reported(name)).checkedAt)).toBeGreaterThan(now);
    }
  }

  for (const name of ["settings", "bystander"]) {
    await create(name);
    recorder.exists(name, 0);
  }
  for (const name of names) await declare(name);
  const operator = await startOperator();
  for (const name of names) {
    await poll(async () => (await policies.get(name)).status?.verdict).toBe(name === "expectant" ? "Drifted" : "Clean");
  }

  const reads = ({ path }) => path.split("/").includes(kind.plural);
  const watches = (proxied) => proxied.watch && reads(proxied);
  await poll(() => proxy.count(200, watches)).toBeGreaterThan(0);
  const parts = { home, namespace, live, policies, reports, account, tokenFile, proxy, recorder, operator };
  const steps = { poll, reported, startOperator, create, declare, drift, checkedAgain, converged };
  return { ...parts, ...steps, reads, watches, expect: context.expect };
}

/** A service account with the rights that the manual gives the operator. */
async function operatorAccount(cluster: FaultCluster, name: string) {
  const accounts = cluster.objects(ACCOUNTS, "default");
  const secrets = cluster.objects(SECRETS, "default");
  await accounts.create(name);
  await cluster.objects(ROLES).create(name, { rules: [OWN_RULE, READ_RULE] });
  await cluster.objects(BINDINGS).create(name, {
    roleRef: { apiGroup: RBAC, kind: ROLES.kind, name },
    subjects: [{ kind: ACCOUNTS.kind, name, namespace: "default" }],
  });
  return {
    user: `system:serviceaccount:default:${name}`,
    mayRead: (may: boolean) => cluster.objects(ROLES).patch(name, { rules: may ? [OWN_RULE, READ_RULE] : [OWN_RULE] }),
    /** A token is valid for as long as the Secret that it is bound to exists. */
    async issueToken(label: string): Promise<string> {
      await secrets.create(`${name}-${label}`);
      const boundObjectRef = { apiVersion: "v1", kind: SECRETS.kind, name: `${name}-${label}` };
      return (await accounts.post(`${name}/token`, { spec: { boundObjectRef } })).status.token;
    },
    revokeToken: (label: string) => secrets.delete(`${name}-${label}`),
  };
}
