// A plan reads now → afterwards, and what it says is what the server then has.
import { expect, test } from "vitest";
import { tempFile } from "./support/files.ts";
import { apply, freshNamespace, getJson, kubectl } from "./support/kubectl.ts";
import { kubedrift } from "./support/kubedrift.ts";

const MANIFESTS = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  revisionHistoryLimit: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: "web:1"}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: web}
data: {app.conf: "mode=fast\\npassword=declared-one\\n"}
`;

test("revert, plan, apply and accept put the live value first, and name a default that comes back", async () => {
  const namespace = await freshNamespace();
  await apply(MANIFESTS, ["-n", namespace]);
  const container = { name: "web", image: "web", imagePullPolicy: "Never" };
  const livenessProbe = { exec: { command: ["true"] }, periodSeconds: 3 };
  const spec = {
    replicas: 6,
    revisionHistoryLimit: 7,
    template: { spec: { containers: [{ ...container, livenessProbe }] } },
  };
  const patch = (kind, body) => kubectl(["patch", kind, "web", "-n", namespace, "-p", JSON.stringify(body)]);
  await patch("deployment", { metadata: { labels: { team: "data" } }, spec });
  await patch("configmap", { data: { "app.conf": "mode=slow\npassword=live-one\n" } });
  const flags = ["-f", tempFile("app.yaml", MANIFESTS), "-n", namespace];
  const text = async (...words) => (await kubedrift([...words, ...flags])).stdout.replace(/\s+/g, " ");

  const [plan, applying, accepting] = await Promise.all([
    text("plan"),
    text("apply", "--force-conflicts", "--dry-run"),
    text("accept", "--dry-run"),
  ]);
  const reverted = await text("revert", "--yes");
  for (const printed of [plan, applying, reverted]) {
    expect(printed).toContain(".spec.revisionHistoryLimit: 7 → 2");
    expect(printed).toContain("- mode=slow + mode=fast");
    expect(printed).toContain("a masked part of the value changes");
  }
  for (const printed of [plan, reverted]) {
    expect(printed).toContain(".spec.replicas: 6 → 1 (the default)");
    expect(printed).toContain(".imagePullPolicy: Never → IfNotPresent (the default)");
    expect(printed).toContain(".periodSeconds: 3 → (unset)");
    expect(printed).toContain(".metadata.labels.team: data → (unset)");
  }
  expect(reverted).toMatch(/reset \.spec\.replicas.*Plan: 2 to reset.*Result: 2 reset/);
  expect(accepting).toContain("accept .spec.revisionHistoryLimit: live 7, declared 2");
  expect(accepting).not.toContain("→");

  const after = (await getJson(["deployment", "web", "-n", namespace])).spec;
  expect(after).toMatchObject({ replicas: 1, revisionHistoryLimit: 2 });
  expect(after.template.spec.containers[0].imagePullPolicy).toBe("IfNotPresent");
  expect(after.template.spec.containers[0].livenessProbe).toBeUndefined();
});
