import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { parseJson, stringifyJson } from "../src/json/text.ts";
import { tempDir, tempFile } from "./support/files.ts";
import { builtCommand, kubedrift } from "./support/kubedrift.ts";
import { apply, freshNamespace, kubectl } from "./support/kubectl.ts";
import { serviceAccount } from "./support/service-account.ts";

const WEB = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: web, image: "web:1"}]
`;
const configMap = (name, data) => stringifyJson({ apiVersion: "v1", kind: "ConfigMap", metadata: { name }, data });
const policy = (spec, metadata = {}) =>
  stringifyJson({
    apiVersion: "kubedrift.dev/v1alpha1",
    kind: "DriftPolicy",
    metadata: { name: "shop", ...metadata },
    spec,
  });
const hold = { target: { kind: "Deployment" }, path: ".spec.replicas", by: "hpa", reason: "it scales" };

let clean: string;
let scaled: string;
let web: string;

beforeAll(async () => {
  [clean, scaled] = await Promise.all([freshNamespace("diff"), freshNamespace("diff")]);
  web = tempFile("web.yaml", WEB);
  await Promise.all([apply(WEB, ["-n", clean]), apply(WEB, ["-n", scaled])]);
  await kubectl(["scale", "deployment/web", "--replicas=5", "-n", scaled]);
});

async function kubeconfigWith(change) {
  const config = JSON.parse(await kubectl(["config", "view", "--raw", "--minify", "-o", "json"]));
  change(config.clusters[0].cluster, config.users[0]);
  return tempFile("kubeconfig", JSON.stringify(config));
}

async function listening() {
  const server = createServer((socket) => socket.on("error", () => {}).resume()).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  const kubeconfig = await kubeconfigWith((cluster) => (cluster.server = `https://127.0.0.1:${server.address().port}`));
  return { server, kubeconfig };
}

describe("the verdict", () => {
  test("Clean is exit 0, and the context is named on stderr", async () => {
    const context = (await kubectl(["config", "current-context"])).trim();
    expect(await kubedrift(["diff", "-f", web, "-n", clean])).toMatchObject({
      code: 0,
      stdout: "Clean: no drift in 1 object.\n",
      stderr: expect.stringContaining(`context ${context}`),
    });
  });

  test("drift is exit 2, with the field, both values and the writer", async () => {
    const { code, stdout } = await kubedrift([`-n=${scaled}`, "diff", "-f", "-"], { stdin: WEB });
    expect(code).toBe(2);
    expect(stdout).toMatch(
      /^Deployment diff-\w+\/web\n {2}changed +.spec.replicas: 2 → 5\n +written by kubectl \(through scale/,
    );
  });

  test("--fail-on passes lesser drift, and a filter changes neither the verdict nor the exit code", async () => {
    const run = (...words) => kubedrift([...words, "-f", web, "-n", scaled]);
    const [lesser, filtered, planned, failing] = await Promise.all([
      run("diff", "--fail-on", "critical"),
      run("diff", "--fail-on", "medium", "--writer", "helm"),
      run("plan", "--fail-on", "critical"),
      run("plan", "--fail-on", "medium"),
    ]);
    expect([lesser.code, filtered.code, planned.code, failing.code]).toEqual([0, 2, 0, 2]);
    expect(lesser.stdout).toMatch(/2 → 5[^]*^Drifted:/m);
    expect(filtered.stdout).toMatch(/^Filtered\n {2}The filters hide 1 finding\..*\n\nDrifted: .*\n$/);
  });

  test("an object that may not be read is exit 3", async () => {
    const { kubeconfig } = await serviceAccount(clean, [{ apiGroups: [""], resources: ["pods"], verbs: ["get"] }]);
    const { code, stdout } = await kubedrift(["diff", "-f", web, "--kubeconfig", kubeconfig]);
    expect(code).toBe(3);
    expect(stdout).toMatch(/Unobserved \(1\)\n {2}no-credentials: [^]*\nIncomplete: 1 object could not be observed/);
  });

  test("objects that are refused for one cause share one message", async () => {
    const stdin = [configMap("a", {}), configMap("b", {})].join("\n");
    const { code, stdout } = await kubedrift(["diff", "-f", "-", "-n", clean, "--as", "nobody"], { stdin });
    expect(code).toBe(3);
    expect(stdout).toMatch(/"nobody" cannot get.*\n {4}ConfigMap \S+\/a\n {4}ConfigMap \S+\/b\n/);
  });

  test("a bad file is exit 1 with its line, and the other files are still compared", async () => {
    const bad = tempFile("bad.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {}\n");
    const { code, stdout, stderr } = await kubedrift(["diff", "-f", bad, "-f", web, "-n", scaled]);
    expect(code).toBe(1);
    expect(stderr).toContain(`error: ${bad}, line 1: the object has no metadata.name`);
    expect(stdout).toMatch(/2 → 5[^]*The read was incomplete: 1 source failed/);
  });
});

test("each format carries the same finding", async () => {
  const as = (format) => kubedrift(["diff", "-f", web, "-n", scaled, "-o", format]);
  const [json, yaml, markdown] = await Promise.all(["json", "yaml", "markdown"].map(as));
  expect([json.code, yaml.code, markdown.code]).toEqual([2, 2, 2]);
  expect(parseJson(json.stdout)).toMatchObject({ verdict: "Drifted", findings: [{ declared: 2, live: 5 }] });
  expect(yaml.stdout).toMatch(/^verdict: Drifted$[^]*^ {4}live: 5$/m);
  expect(markdown.stdout).toContain("- **changed** `.spec.replicas`: `2` → `5`");
});

test("-R reads subdirectories", async () => {
  const directory = tempDir({ "web.yaml": WEB, "more/gone.json": configMap("gone", {}) });
  expect((await kubedrift(["diff", "-f", directory, "-n", clean])).code).toBe(0);
  expect((await kubedrift(["diff", "-Rf", directory, "-n", clean])).stdout).toMatch(/gone\n {2}missing/);
});

test("--secret-values says that a value differs, and never what it is", async () => {
  const secret = (key) => `{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {key: ${key}}}`;
  await apply(`---\n${secret("live-value")}`, ["-n", clean]);
  const diff = (...flags) =>
    kubedrift(["diff", "-f", "-", "-n", clean, ...flags], { stdin: `---\n${secret("our-value")}` });
  expect((await diff()).code).toBe(0);
  const { code, stdout } = await diff("--secret-values");
  expect(code).toBe(2);
  expect(stdout).toContain(".data.key: [REDACTED] → [REDACTED]");
  expect(stdout).not.toMatch(/(live|our)-value/);
});

describe("a policy", () => {
  test("in the cluster gives sources and exceptions", async () => {
    await kubectl(["create", "configmap", "manifests", "--from-file", web, "-n", scaled]);
    await apply(policy({ sources: [{ configMap: { name: "manifests" } }], heldElsewhere: [hold] }), ["-n", scaled]);
    const { code, stdout } = await kubedrift(["diff", "--policy", "shop", "-n", scaled, "-o", "json"]);
    expect(code).toBe(0);
    expect(parseJson(stdout)).toMatchObject({ sources: [{ name: "manifests" }], findings: [{ category: "held" }] });
  });

  test("beside -f lends its exceptions, and its targetNamespace unless -n is given", async () => {
    const spec = { sources: [{ configMap: { name: "unread" } }], targetNamespace: scaled, heldElsewhere: [hold] };
    const args = ["diff", "-f", web, "--policy-file", tempFile("policy.json", policy(spec)), "-o", "json"];
    const [lent, overridden] = await Promise.all([kubedrift(args), kubedrift([...args, "-n", clean])]);
    expect([lent.code, overridden.code]).toEqual([0, 0]);
    expect(parseJson(lent.stdout).findings).toMatchObject([{ category: "held", namespace: scaled, live: 5 }]);
    expect(parseJson(overridden.stdout).findings).toMatchObject([{ namespace: clean, live: 2 }]);
  });

  test("with a misspelt path says so beside the drift that it failed to cover", async () => {
    const stdin = policy(
      { sources: [{ inline: WEB }], heldElsewhere: [{ ...hold, path: ".spec.replica" }] },
      { namespace: scaled },
    );
    const { code, stdout, stderr } = await kubedrift(["diff", "--policy-file", "-"], { stdin });
    expect(code).toBe(2);
    expect(stdout).toMatch(/Invalid exceptions \(1\)\n {2}heldElsewhere\[0\][^]*replicas[^]*1 invalid exception/);
    expect(stderr).toContain("warning: heldElsewhere[0]");
  });
});

describe("bad input is exit 1, with the cause and no report", () => {
  const sources = [{ inline: WEB }];
  test.each([
    [["diff"], "nothing to compare"],
    [["dif"], "Did you mean diff?"],
    [["diff", "web.yaml"], "-f web.yaml"],
    [["diff", "--policy", "a", "--policy-file", "b"], "cannot be used with"],
    [["diff", "-f", "-", "--policy-file", "-"], "standard input can be read only once"],
    [["diff", "-f", "x", "-o", "xml"], "one of text, json, yaml, markdown"],
    [["diff", "-f", "x", "--request-timeout", "soon"], "a duration such as"],
    [["diff", "-f", "x", "-n", "a/b"], "namespace's name"],
    [["diff", "-f", "x", "--context", "\x1b[2Jelsewhere"], "\\u001b[2Jelsewhere"],
    [["diff", "--policy", "absent"], "DriftPolicy default/absent does not exist"],
    [["diff", "--policy-file", "absent.yaml"], "absent.yaml: cannot be read"],
    [["diff", "--policy-file", "-"], "holds no DriftPolicy", WEB],
    [
      ["diff", "--policy-file", "-"],
      "standard input, line 1: spec.baselin: unknown field",
      policy({ sources, baselin: [] }),
    ],
    [
      ["diff", "--policy-file", "-", "-n", "b"],
      "is in namespace a, but -n says b",
      policy({ sources }, { namespace: "a" }),
    ],
  ])("%j: %s", async (args, cause, stdin) => {
    const { code, stdout, stderr } = await kubedrift(args, { stdin });
    expect({ code, stdout }).toEqual({ code: 1, stdout: "" });
    expect(stderr).toContain(cause);
    expect(stderr).not.toMatch(/^\s+at /m);
  });

  test("a server that is not there", async () => {
    const { server, kubeconfig } = await listening();
    server.close();
    const result = await kubedrift(["diff", "-f", web, "--kubeconfig", kubeconfig]);
    expect(result).toMatchObject({ code: 1, stdout: "", stderr: expect.stringMatching(/error: .*refused/i) });
  });

  test("a server that does not answer", async () => {
    const { kubeconfig } = await listening();
    const result = await kubedrift(["diff", "-f", web, "--kubeconfig", kubeconfig, "--request-timeout", "200ms"]);
    expect(result).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringMatching(/error: .*(answer|timed out)/i),
    });
  });

  test("a rejected token", async () => {
    const kubeconfig = await kubeconfigWith((_, user) => (user.user = { token: "not-a-token" }));
    const result = await kubedrift(["diff", "-f", web, "--kubeconfig", kubeconfig]);
    expect(result).toMatchObject({ code: 1, stdout: "", stderr: expect.stringMatching(/error: .*(401|rejected)/) });
    expect(result.stderr).not.toContain("not-a-token");
  });
});

test("a credential plugin runs only when the flag or the variable allows it", async () => {
  const { token } = await serviceAccount(clean, [{ apiGroups: ["apps"], resources: ["deployments"], verbs: ["get"] }]);
  const apiVersion = "client.authentication.k8s.io/v1";
  const args = [JSON.stringify({ apiVersion, kind: "ExecCredential", status: { token } })];
  const exec = { apiVersion, command: "echo", args, interactiveMode: "Never" };
  const diff = [
    "diff",
    "-f",
    web,
    "-n",
    clean,
    "--kubeconfig",
    await kubeconfigWith((_, user) => (user.user = { exec })),
  ];
  expect(await kubedrift(diff)).toMatchObject({ code: 1, stderr: expect.stringContaining("--allow-exec-plugin") });
  expect((await kubedrift([...diff, "--allow-exec-plugin", "aws,echo"])).code).toBe(0);
  expect((await kubedrift(diff, { env: { KUBEDRIFT_EXEC_PLUGINS: "echo" } })).code).toBe(0);
});

describe("the process", () => {
  const large = () => tempFile("large.json", configMap("large", { text: "declared\n".repeat(100_000) }));
  const start = (args) =>
    spawn(process.execPath, [builtCommand(), ...args], { env: { ...process.env, XDG_CACHE_HOME: tempDir() } });

  test("prints a large report whole, and takes a closed pipe calmly", async () => {
    await apply(configMap("large", { text: "live" }), ["-n", clean]);
    const args = ["diff", "-f", large(), "-n", clean, "-o", "json"];
    expect(parseJson((await kubedrift(args)).stdout).findings[0].declared).toHaveLength(900_000);

    const child = start(args);
    child.stdout.once("data", () => child.stdout.destroy());
    const [stderr, [code]] = await Promise.all([child.stderr.toArray(), once(child, "exit")]);
    expect(code).toBe(2);
    expect(stderr.join("")).not.toMatch(/error/i);
  });

  test("ends on Ctrl-C", async () => {
    const { server, kubeconfig } = await listening();
    const child = start(["diff", "-f", web, "--kubeconfig", kubeconfig]);
    await once(server, "connection");
    child.kill("SIGINT");
    expect(await once(child, "exit")).toEqual([null, "SIGINT"]);
  });

  test("calls itself kubectl drift when kubectl starts it", async () => {
    const directory = tempDir();
    symlinkSync(builtCommand(), join(directory, "kubectl-drift"));
    const env = { PATH: `${directory}:${process.env.PATH}` };
    expect(await kubectl(["drift", "diff", "--help"], { env })).toMatch(
      /^Usage: kubectl drift diff[^]*\n {2}kubectl drift diff -f/,
    );
    expect((await kubedrift(["--help"])).stdout).toMatch(/^Usage: kubedrift [^]*Exit codes[^]*Examples/);
    const { version } = JSON.parse(readFileSync(join(import.meta.dirname, "../package.json"), "utf8"));
    expect((await kubedrift(["--version"])).stdout).toBe(`${version}\n`);
  });

  test("loads none of the large packages to compare files", async () => {
    const coverage = tempDir();
    await kubedrift(["diff", "-f", web, "-n", clean], { env: { NODE_V8_COVERAGE: coverage } });
    const loaded = readdirSync(coverage)
      .flatMap((file) => JSON.parse(readFileSync(join(coverage, file), "utf8")).result)
      .flatMap(({ url }) => /\/chunks\/(.*)/.exec(url)?.[1] ?? []);
    expect(loaded).toEqual(["main.js"]);
  });
});
