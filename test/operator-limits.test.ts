import { expect, test } from "vitest";
import { apply, freshNamespace, kubectl } from "./support/kubectl.ts";
import { kubedrift, startOperator } from "./support/kubedrift.ts";
import { configMap, manifests, policyIn } from "./support/policy.ts";

const settings = configMap("settings");

test("a report stays within 512 KiB, with exact counts", async () => {
  const namespace = await freshNamespace("budget");
  const keys = Object.fromEntries(Array.from({ length: 5000 }, (_, i) => [`key-${i}`, "<>"]));
  const live = [configMap("long", { text: "x".repeat(700_000) }), configMap("wide", keys)];
  await Promise.all([startOperator(namespace), apply(live, ["-n", namespace, "--server-side"])]);
  const policy = policyIn(namespace);
  await policy.apply({
    sources: [{ inline: manifests(configMap("long", { text: "y" }), configMap("wide", { a: "b" })) }],
  });

  const report = await policy.becomes("Drifted");
  const path = `/apis/kubedrift.dev/v1alpha1/namespaces/${namespace}/driftreports/app`;
  expect(Buffer.byteLength(await kubectl(["get", "--raw", path]))).toBeLessThanOrEqual(512 * 1024);
  expect(report.summary).toMatchObject({ changed: 1, undeclared: 5000, absent: 1 });
  expect(report.omitted).toBeGreaterThan(0);
  expect(report.findings.length + report.omitted).toBe(5002);
  expect(report.findings.find(({ name }) => name === "long")).toMatchObject({ declared: "y", truncated: true });
});

test("bad policies say what is wrong, and a good one beside them is checked", async () => {
  const namespace = await freshNamespace("bad");
  const [operator] = await Promise.all([startOperator(namespace), apply(settings, ["-n", namespace])]);
  const [broken, twice, typo, invalid, good] = ["broken", "twice", "typo", "invalid", "good"].map((name) =>
    policyIn(namespace, name),
  );
  const sources = [{ inline: manifests(settings) }];
  await Promise.all([
    broken.apply({ sources: [{ inline: "apiVersion: v1\nkind: Secret\nstringData: {a: hunter2\nmetadata: [" }] }),
    twice.apply({ sources: [...sources, { inline: manifests({ ...settings, data: { another: "value" } }) }] }),
    typo.apply({ sources, heldElsewhere: [{ target: {}, path: ".dta.colour", by: "x", reason: "y" }] }),
    // The server's date-time format takes a lower-case z; the spec's own schema does not.
    invalid.apply({ sources, baseline: [{ target: {}, path: ".a", value: 1, expiresAt: "2030-01-01t00:00:00z" }] }),
    good.apply({ sources }),
  ]);

  await good.becomes("Clean");
  await broken.becomes("Incomplete");
  expect(await broken.conditions()).toMatchObject({
    Ready: { status: "False", message: expect.stringMatching(/sources\[0\], line \d/) },
    Stalled: { status: "True" },
  });
  await twice.becomes("Incomplete");
  expect((await twice.conditions()).Ready.message).toMatch(/sources\[0\].*sources\[1\]|sources\[1\].*sources\[0\]/);
  await typo.becomes("Clean");
  expect(await typo.conditions()).toMatchObject({
    Ready: { status: "True" },
    ExceptionsValid: { status: "False", message: expect.stringMatching(/heldElsewhere\[0\].*data/) },
  });
  await expect.poll(invalid.conditions).toMatchObject({
    Ready: { status: "False" },
    Stalled: { status: "True", reason: "InvalidSpec", message: expect.stringContaining("spec.baseline[0].expiresAt") },
  });
  await invalid.apply({ sources });
  await invalid.becomes("Clean");
  expect(operator.logs() + JSON.stringify([await broken.status(), await broken.reported()])).not.toContain("hunter2");
});

test.each(["SIGTERM", "SIGINT"])("it serves its probes, logs JSON, and exits 0 on %s", async (signal) => {
  const namespace = await freshNamespace("health");
  const operator = await startOperator(namespace);
  await policyIn(namespace).apply({ sources: [{ inline: manifests(settings) }] });
  await policyIn(namespace).becomes("Drifted");
  for (const path of ["/healthz", "/readyz"]) expect((await fetch(operator.url + path)).status).toBe(200);
  expect(await operator.stop(signal)).toBe(0);
  const lines = operator.logs().trim().split("\n");
  expect(lines.map((line) => JSON.parse(line))).toContainEqual(
    expect.objectContaining({ level: "info", policy: `${namespace}/app`, verdict: "Drifted" }),
  );
});

test("a bad flag or a busy port is an error, without a stack trace", async () => {
  const namespace = await freshNamespace("flags");
  const { url } = await startOperator(namespace);
  for (const [args, message] of [
    [["--listen", "8080"], "HOST:PORT"],
    [["--log-level", "loud"], "debug"],
    [["--watch-namespace", "a/b"], "lower-case"],
    [["--listen", new URL(url).host, "--watch-namespace", namespace], "--listen"],
  ] as const) {
    const { code, stderr } = await kubedrift(["operator", ...args]);
    expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining(message) });
    expect(stderr).not.toMatch(/^\s+at /m);
  }
});
