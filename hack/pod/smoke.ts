import assert from "node:assert/strict";
import { join } from "node:path";
import type { ClusterAccess } from "../cluster/cluster.ts";
import { output, run } from "../cluster/process.ts";
import { tool } from "../cluster/tools.ts";
import { waitUntil } from "../cluster/wait.ts";
import { type PodAccess, podAccess, RELEASE_NAMESPACE } from "./access.ts";
import { checkout, REPOSITORY, TAG } from "./names.ts";
import { configMap, gitServer, policy, restrictedNamespace } from "./objects.ts";

const SHOP = "shop";

const verdictIs = (verdict: string) => `jsonpath={.status.verdict}=${verdict}`;

async function install({ apply, env, waitFor }: PodAccess): Promise<void> {
  await apply(RELEASE_NAMESPACE, restrictedNamespace(RELEASE_NAMESPACE), restrictedNamespace(SHOP));
  const image = `image.repository=${REPOSITORY},image.tag=${TAG},image.pullPolicy=Never`;
  const chart = join(checkout, "charts", "kubedrift");
  await output(await tool("helm"), ["install", "kubedrift", chart, "--namespace", RELEASE_NAMESPACE, "--set", image], {
    env,
  });
  await waitFor(RELEASE_NAMESPACE, "deployment/kubedrift", "condition=Available");
}

/** A script for the operator's container, and what it must print. */
const CONTENTS: [script: string, expected: RegExp][] = [
  ["id", /^uid=65532\(kubedrift\) gid=65532\(kubedrift\)/],
  ["grep -E '^[^ ]+ / ' /proc/mounts", / ro,/],
  ["touch /tmp/probe && rm -v /tmp/probe", /removed/],
  ["git --version", /^git version 2\.(3[7-9]|[4-9]\d)|^git version [3-9]/],
  // -G prints the settings without connecting, and fails as a connection would without a passwd entry.
  ["ssh -G localhost", /^user kubedrift$/m],
  ["kustomize build --help", /kustomization/],
  ["helm version --short", /^v[34]\./],
  ["head -n 1 /etc/ssl/certs/ca-certificates.crt", /BEGIN CERTIFICATE/],
  ["find / -xdev -name kubectl -o -name npm -o -name node_modules -o -type f -perm /6000 2>/dev/null; true", /^$/],
];

async function contents({ inPod }: PodAccess): Promise<void> {
  for (const [script, expected] of CONTENTS) {
    const { code, stdout, stderr } = await inPod(script);
    assert.ok(code === 0 && expected.test(stdout), `${script} exited with ${code}, and printed:\n${stdout}${stderr}`);
  }
}

/** Waits for Clean, changes the ConfigMap `name`, and reads the finding. */
async function causeDrift({ kubectl, get, waitFor }: PodAccess, name: string): Promise<void> {
  const report = `driftreport/${name}`;
  await waitFor(SHOP, report, verdictIs("Clean"));
  await kubectl(SHOP, ["patch", "configmap", name, "--patch", '{"data": {"colour": "red"}}']);
  await waitFor(SHOP, report, verdictIs("Drifted"));
  const keys = ["category", "name", "path", "declared", "live", "owners[*].manager"];
  const finding = await Promise.all(keys.map((key) => get(SHOP, report, `.status.findings[*].${key}`)));
  assert.deepEqual(finding, ["changed", name, ".data.colour", "blue", "red", "kubectl-patch"]);
}

async function inlineDrift(access: PodAccess): Promise<void> {
  const declared = configMap("settings", { colour: "blue" });
  await access.apply(SHOP, declared, policy("settings", { inline: JSON.stringify(declared) }));
  await causeDrift(access, "settings");
  assert.equal(await access.get(SHOP, "driftreport/settings", ".status.provenance.credential"), "service-account");
}

async function gitDrift(access: PodAccess): Promise<void> {
  // The live name has the prefix, so nothing but a real build of the kustomization can be Clean.
  const files = {
    "kustomization.yaml": JSON.stringify({ namePrefix: "built-", resources: ["settings.yaml"] }),
    "settings.yaml": JSON.stringify(configMap("settings", { colour: "blue" })),
  };
  await access.apply(SHOP, ...gitServer(files), configMap("built-settings", { colour: "blue" }));
  await access.waitFor(SHOP, "pod/git", "condition=Ready");
  const url = `http://${await access.get(SHOP, "pod/git", ".status.podIP")}:8080/shop.git`;
  await access.apply(SHOP, policy("built-settings", { git: { url } }));
  await causeDrift(access, "built-settings");
  const commit = await access.kubectl(SHOP, ["exec", "git", "--", "git", "-C", "/tmp/repository", "rev-parse", "HEAD"]);
  assert.equal(await access.get(SHOP, "driftreport/built-settings", ".status.sources[0].revision"), commit.trim());
}

async function command({ inPod }: PodAccess): Promise<void> {
  for (const args of ["show settings", "diff --policy built-settings"]) {
    const { code, stdout, stderr } = await inPod(`kubedrift ${args} --namespace ${SHOP}`);
    assert.ok(code === 2 && stdout.includes(".data.colour"), `${args} exited with ${code}:\n${stdout}${stderr}`);
  }
}

async function reaping({ inPod }: PodAccess): Promise<void> {
  const orphan = Number((await inPod("sh -c 'sleep 1 >/dev/null 2>&1 & echo $!'")).stdout);
  assert.ok(orphan > 1);
  await waitUntil("the orphan is reaped", async () => (await inPod(`test ! -e /proc/${orphan}`)).code === 0, 30);
}

async function shutdown({ kubectl, get, waitFor }: PodAccess): Promise<void> {
  const pod = (await kubectl(RELEASE_NAMESPACE, ["get", "pods", "--output=name"])).trim();
  const holder = () => get(RELEASE_NAMESPACE, "lease/kubedrift", ".spec.holderIdentity");
  assert.equal(await get(RELEASE_NAMESPACE, pod, ".status.containerStatuses[0].restartCount"), "0");
  assert.notEqual(await holder(), "");
  assert.doesNotMatch(await kubectl(RELEASE_NAMESPACE, ["logs", pod]), /"level":"(warn|error|fatal)"|^[^{\n]/m);
  // The finalizer keeps the pod's last status there to be read.
  await kubectl(RELEASE_NAMESPACE, ["patch", pod, "--patch", '{"metadata": {"finalizers": ["kubedrift.dev/smoke"]}}']);
  await kubectl(RELEASE_NAMESPACE, ["scale", "deployment/kubedrift", "--replicas=0"]);
  const exitCode = ".status.containerStatuses[0].state.terminated.exitCode";
  await waitFor(RELEASE_NAMESPACE, pod, `jsonpath={${exitCode}}`);
  assert.equal(await get(RELEASE_NAMESPACE, pod, exitCode), "0");
  assert.equal(await holder(), "");
}

const STEPS = {
  "the chart becomes Ready under the restricted Pod Security level": install,
  "the container has what it needs, and no more": contents,
  "a changed field is reported, with its writer": inlineDrift,
  "a kustomization is fetched from git and built in the pod": gitDrift,
  "the command works in the pod": command,
  "an orphaned process is reaped": reaping,
  "it has logged no warning, and on SIGTERM it releases the Lease and exits 0": shutdown,
};

async function printEvidence({ env }: PodAccess): Promise<void> {
  const views = [
    ["get", "pods,events", "--all-namespaces"],
    ["get", "driftreports", "--all-namespaces", "--output=yaml"],
    ["logs", "deployment/kubedrift", "--namespace", RELEASE_NAMESPACE],
  ];
  for (const args of views) {
    const { stdout, stderr } = await run("kubectl", args, { env });
    console.error(`$ kubectl ${args.join(" ")}\n${stdout}${stderr}`);
  }
}

/** Needs a cluster whose node has the image, and that is thrown away afterwards. */
export async function smokeTest(cluster: ClusterAccess): Promise<void> {
  const access = podAccess(cluster);
  for (const [claim, step] of Object.entries(STEPS)) {
    try {
      await step(access);
    } catch (error) {
      await printEvidence(access);
      console.error(`FAILED  ${claim}`);
      throw error;
    }
    console.log(`ok      ${claim}`);
  }
}
