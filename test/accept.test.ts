import { readFileSync } from "node:fs";
import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { connect } from "../src/kube/connect.ts";
import { POLICIES } from "../src/kube/own-kinds.ts";
import { livePolicy } from "../src/resolve/exceptions/live-policy.ts";
import { tempFile } from "./support/files.ts";
import { apply, freshNamespace, kubectl } from "./support/kubectl.ts";
import { kubedrift } from "./support/kubedrift.ts";
import { leaksIn, markedObjects, marker, plantMarkers } from "./support/markers.ts";
import { configMap, manifests, policyIn } from "./support/policy.ts";

const inline = (...objects: object[]) => [{ inline: manifests(...objects) }];
const fileWith = (spec: object) =>
  tempFile(
    "policy.json",
    manifests({ apiVersion: "kubedrift.dev/v1alpha1", kind: "DriftPolicy", metadata: { name: "app" }, spec }),
  );
const baselineIn = (file: string) => JSON.parse(readFileSync(file, "utf8")).spec.baseline;

async function setUp() {
  const namespace = await freshNamespace("accept");
  const run = (...args: string[]) => kubedrift([...args, "-n", namespace]);
  const setLive = (...objects: object[]) => apply(objects, ["-n", namespace, "--server-side"]);
  return { namespace, run, setLive, policy: policyIn(namespace) };
}

test("accept records live values in a live policy, replaces them, and leaves no conflict", async () => {
  const { namespace, run, setLive, policy } = await setUp();
  const sources = inline(configMap("a"));
  await policy.apply({ sources, baseline: [] });
  await setLive(configMap("a", { colour: "on", large: "x".repeat(2000) }));
  const accept = (...args: string[]) => run("accept", "--policy", "app", "--reason", "fine", ...args);

  const [dry, unasked] = await Promise.all([accept("--dry-run"), accept()]);
  expect([dry.code, unasked.code]).toEqual([0, 1]);
  expect(dry.stdout).toContain('value: "on"');
  expect((await policy.get("driftpolicy")).metadata.generation).toBe(1);

  const done = await accept("--yes", "--expires", "7d");
  expect(done).toMatchObject({ code: 0, stdout: expect.stringContaining("Keep this in the policy's manifest") });
  const acceptedBy = await kubectl(["auth", "whoami", "-o", "jsonpath={.status.userInfo.username}"]);
  const target = { group: "", kind: "ConfigMap", namespace, name: "a" };
  const { baseline } = (await policy.get("driftpolicy")).spec;
  expect(baseline).toMatchObject([
    { target, path: ".data.colour", value: "on", reason: "fine", acceptedBy },
    { target, path: ".data.large", digest: expect.stringMatching(/^sha256:/) },
  ]);
  expect((Date.parse(baseline[0].expiresAt) - Date.parse(baseline[0].acceptedAt)) / 86_400_000).toBeCloseTo(7, 2);
  expect((await accept("--yes")).stdout).toContain("Nothing to write: 2 unchanged");

  await setLive(configMap("a", { colour: "red", large: "y" }));
  expect((await accept("cm/a", "--path", ".data.colour", "--yes")).code).toBe(0);
  expect((await policy.get("driftpolicy")).spec.baseline).toMatchObject([{ value: "red" }, baseline[1]]);
  await policy.apply({ sources, baseline: [baseline[0]] });
});

test("a concurrent edit is kept, and one of the same place wins", async () => {
  const { namespace, policy } = await setUp();
  const entry = (path: string, value: unknown) => ({ target: {}, path, value });
  await policy.apply({ sources: inline(configMap("a")), baseline: [entry(".old", 1)] });
  const object = await policy.get("driftpolicy");
  const theirs = [entry(".theirs", 2n ** 62n), entry(".both", 1)];
  await policy.patch({ spec: { baseline: [theirs[0], entry(".old", 1), theirs[1]] } });

  const { transport } = await connect({ execPlugins: [] });
  onTestFinished(() => transport.close());
  const address = { resource: POLICIES, namespace, name: "app" };
  const store = livePolicy({ transport, address, object, warn: expect.unreachable });
  const changes = [{ old: entry(".old", 1) }, { entry: entry(".ours", null) }, { entry: entry(".both", 2) }];
  const change = { list: "baseline", original: object.spec.baseline, changes };
  expect(await store.write(change, new AbortController().signal)).toEqual([changes[2]]);
  expect((await policy.get("driftpolicy")).spec.baseline).toEqual([...theirs, entry(".ours", null)]);
});

test("what cannot be accepted is declined by name, and the rest is accepted", async () => {
  const { run, setLive } = await setUp();
  const role = (labels) => ({
    apiVersion: "rbac.authorization.k8s.io/v1",
    kind: "Role",
    metadata: { name: "a*", labels },
  });
  await setLive(configMap("a", { extra: "1" }), role({ a: "2" }));
  const file = fileWith({ sources: inline(configMap("a"), configMap("gone"), role({ a: "1" })) });
  const { code, stdout } = await run("accept", "--policy-file", file, "--yes");
  expect(code).toBe(2);
  for (const text of ["no value here to accept", "the object is missing", "is a wildcard", "1 accepted, 3 declined"]) {
    expect(stdout).toContain(text);
  }
  expect(baselineIn(file)).toMatchObject([{ path: ".data.extra" }]);
});

test("bad input is refused before any write", async () => {
  const { run } = await setUp();
  const malformed = fileWith({ sources: inline(configMap("a")), baseline: [{ path: ".a" }] });
  const cases: [string[], string][] = [
    [["--policy-file", malformed], "baseline[0].target: is required"],
    [["-f", malformed], "no policy to write to"],
    [["--policy", "app", "--expires", "2999-02-30"], "must be a duration"],
    [["--policy", "app", "--expires", "2001-01-01"], "in the future"],
  ];
  for (const [args, text] of cases) {
    expect(await run("accept", "--yes", ...args)).toMatchObject({ code: 1, stderr: expect.stringContaining(text) });
  }
  expect(baselineIn(malformed)).toEqual([{ path: ".a" }]);
});

test("--prune drops expired and unused entries, but none whose target was not seen", async () => {
  const { run, setLive } = await setUp();
  await setLive(configMap("a", { colour: "red", extra: "1" }));
  const entry = (kind, name, path, more?) => ({ target: { kind, name }, path, value: "red", ...more });
  const expired = { expiresAt: "2001-01-01T00:00:00Z" };
  const kept = [entry("ConfigMap", "a", ".data.colour"), entry("Widget", "w", ".spec.a", expired)];
  const idle = [entry("ConfigMap", "a", ".data.extra", expired), entry("ConfigMap", "a", ".data.none")];
  const stray = entry("ConfigMap", "undeclared", ".data.colour");
  const sources = inline(configMap("a"), {
    apiVersion: "unserved.example/v1",
    kind: "Widget",
    metadata: { name: "w" },
  });
  const file = fileWith({ sources, baseline: [idle[0], ...kept, idle[1], stray] });

  const partial = tempFile("a.json", manifests(configMap("a")));
  expect((await run("accept", "--prune", "--policy-file", file, "-f", partial, "--yes")).code).toBe(0);
  expect(baselineIn(file)).toEqual([...kept, stray]);
  await run("accept", "--prune", "--policy-file", file, "--yes");
  expect(baselineIn(file)).toEqual(kept);
});

test("neither accept nor hold shows or stores a secret", async () => {
  const { namespace, run, policy } = await setUp();
  await plantMarkers(namespace);
  const guess = { target: { kind: "ConfigMap" }, path: ".data.secret.yaml", value: marker("name-live") };
  await policy.apply({ sources: [{ lastApplied: {} }], baseline: [guess] });
  const common = [
    "-f",
    tempFile("a.json", manifests(...markedObjects("declared"))),
    "--policy",
    "app",
    "--secret-values",
  ];
  const commands = [["accept"], ["accept", "--prune"], ["hold", "--by", "x", "--reason", "y"]];
  const dry = await Promise.all(
    commands.flatMap((command) =>
      ["text", "json"].map((format) => run(...command, ...common, "--dry-run", "-o", format)),
    ),
  );
  const accepted = await run("accept", ...common, "--yes");
  const held = await run(...commands[2], ...common, "--yes");
  const { baseline, heldElsewhere } = (await policy.get("driftpolicy")).spec;
  expect(leaksIn({ dry, accepted, held, heldElsewhere, baseline: baseline.slice(1) })).toEqual([]);
  expect([...dry, accepted, held].map(({ code }) => code)).toEqual([0, 0, 0, 0, 0, 0, 2, 0]);
  expect(accepted.stdout).toContain("a masked value cannot be accepted");
  expect(baseline.slice(1)).toMatchObject([{ value: { name: "login-live" } }]);
});

test("an edit beside an unchanged secret is accepted, until the secret changes", async () => {
  const { run, setLive } = await setUp();
  const conf = (port: number, password: string) =>
    configMap("a", { conf: `port: ${port}\npassword: ${marker(password)}\n` });
  const file = fileWith({ sources: [{ lastApplied: {} }] });
  const common = ["-f", tempFile("a.json", manifests(conf(1, "same"))), "--policy-file", file];
  await setLive(conf(2, "same"));
  expect((await run("accept", ...common, "--yes")).code).toBe(0);
  expect(baselineIn(file)).toMatchObject([{ value: "port: 2\npassword: [REDACTED]\n" }]);
  expect((await run("diff", ...common)).code).toBe(0);

  await setLive(conf(2, "other"));
  const drifted = await run("diff", ...common);
  expect(drifted).toMatchObject({ code: 2, stdout: expect.stringContaining("the values differ in what is masked") });
  expect(leaksIn({ drifted })).toEqual([]);
});

test("spec.mask holds in diff, in plans, in adopt and in a server's refusal", async () => {
  const { run, setLive } = await setUp();
  const held = (name: string, value: string) => configMap(name, { customer: marker(value) });
  await setLive({ ...held("a", "live"), immutable: true }, held("stray", "orphan"));
  const file = fileWith({
    sources: inline({ ...held("a", "declared"), immutable: true }),
    orphans: {},
    mask: [{ target: {}, path: ".data.customer" }],
  });
  const commands = [["diff"], ["revert", "--yes"], ["accept", "--dry-run"], ["adopt", "ConfigMap/stray"]];
  const runs = await Promise.all(commands.map((command) => run(...command, "--policy-file", file)));
  for (const { stdout } of runs) expect(stdout).toContain("[REDACTED]");
  expect(leaksIn({ runs })).toEqual([]);
});

test("after accept, diff is Clean", async () => {
  const { run, setLive } = await setUp();
  const text = fc.oneof(
    fc.constantFrom("on", "0644", "", "a\nb\n", "x".repeat(1500)),
    fc.stringMatching(/^[ -9]{1,8}$/),
  );
  const map = (values) => fc.dictionary(fc.constantFrom("a", "b.c", "y", "0"), values);
  const drift = fc.record({
    notes: map(text),
    env: map(text),
    args: fc.array(text, { minLength: 1, maxLength: 3 }),
    cpu: fc.constantFrom("1", "1500m"),
  });
  const deployment = ({ notes, env, args, cpu }, index) => {
    const variables = Object.entries(env).map(([name, value]) => ({ name: `V_${name}`, value }));
    const containers = [{ name: "web", image: "web:1", args, env: variables, resources: { limits: { cpu } } }];
    const labels = { app: "web" };
    const spec = {
      replicas: 0,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers } },
    };
    return { apiVersion: "apps/v1", kind: "Deployment", metadata: { name: `web-${index}`, annotations: notes }, spec };
  };
  const samples = await fc.sample(drift, { seed: 6, numRuns: 30 });
  const declared = samples.map((_, index) => deployment({ notes: {}, env: {}, args: ["run"], cpu: "1" }, index));
  const source = tempFile("app.json", manifests(...declared));
  const file = tempFile(
    "policy.yaml",
    "apiVersion: kubedrift.dev/v1alpha1\nkind: DriftPolicy\nmetadata: {name: a}\nspec:\n  sources: [{lastApplied: {}}]\n",
  );
  const flags = ["-f", source, "--policy-file", file];
  // The second round meets the entries of the first.
  for (const round of [samples, samples.toReversed()]) {
    await setLive(...round.map(deployment));
    expect(await run("accept", ...flags, "--yes")).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/\d\d accepted/),
    });
    expect(JSON.parse((await run("diff", ...flags, "-o", "json")).stdout).verdict).toBe("Clean");
  }
});
