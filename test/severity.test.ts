// The API server decides what is critical: its Pod Security admission for pods, and its escalation check for roles.
import { expect, test } from "vitest";
import { compare } from "../src/library/index.ts";
import { apply, freshNamespace, kubectl, tryKubectl } from "./support/kubectl.ts";

const isCritical = (declared, live) => compare(declared, live).some(({ severity }) => severity === "critical");

/** Whether the server refuses each object for this reason. Any other refusal fails the test. */
async function refused(items, reason: RegExp, args: string[] = []) {
  const stdin = JSON.stringify({ apiVersion: "v1", kind: "List", items });
  const { stdout, stderr } = await tryKubectl(["create", "--dry-run=server", "-o", "name", "-f", "-", ...args], {
    stdin,
  });
  for (const line of stderr.split("\n").filter((each) => /^(Error|The )/i.test(each))) expect(line).toMatch(reason);
  const created = new Set(stdout.split("\n").map((line) => line.split("/")[1]));
  const answers = items.map(({ metadata }) => !created.has(metadata.name));
  expect(new Set(answers).size).toBe(2);
  return answers;
}

test("a pod's change is critical exactly when the baseline refuses it", async () => {
  const namespace = await freshNamespace("severity");
  await kubectl(["label", "namespace", namespace, "pod-security.kubernetes.io/enforce=baseline"]);
  await apply({ apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "default", namespace } });
  const pod = (name, { container, ...spec }) => ({
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name, namespace },
    spec: { ...spec, containers: [{ name: "web", image: "web:1", ...container }] },
  });
  const contexts = [
    ...[true, false].map((privileged) => ({ privileged })),
    ...["SYS_ADMIN", "NET_RAW", "CHOWN"].map((name) => ({ capabilities: { add: [name] } })),
    ...["Unconfined", "RuntimeDefault"].flatMap((type) => [
      { seccompProfile: { type } },
      { appArmorProfile: { type } },
    ]),
    ...[{ type: "spc_t" }, { type: "container_t" }, { user: "root" }].map((seLinuxOptions) => ({ seLinuxOptions })),
    { runAsUser: 0 },
  ];
  const pods = [
    ...contexts.map((securityContext) => ({ container: { securityContext } })),
    ...contexts.map((securityContext) => ({ initContainers: [{ name: "init", image: "init:1", securityContext }] })),
    ...["hostNetwork", "hostPID", "hostIPC"].map((name) => ({ [name]: true })),
    ...[{ hostPath: { path: "/" } }, { emptyDir: {} }].map((volume) => ({ volumes: [{ name: "v", ...volume }] })),
    ...[80, undefined].map((hostPort) => ({ container: { ports: [{ containerPort: 80, hostPort }] } })),
    ...["kernel.msgmax", "net.ipv4.tcp_syncookies"].map((name) => ({
      securityContext: { sysctls: [{ name, value: "1" }] },
    })),
  ].map((change, index) => pod(`p${index}`, change));
  expect(pods.map((live) => isCritical(pod(live.metadata.name, {}), live))).toEqual(
    await refused(pods, /violates PodSecurity/),
  );
});

test("a role's change is critical exactly when its holder may not grant it", async () => {
  let seed = 14;
  const pick = (list) => {
    seed = (seed * 48271) % 2147483647;
    return list[seed % list.length];
  };
  const namespace = await freshNamespace("severity");
  const apiVersion = "rbac.authorization.k8s.io/v1";
  const role = (name, rules) => ({ apiVersion, kind: "Role", metadata: { name, namespace }, rules });
  const held = [
    { apiGroups: ["rbac.authorization.k8s.io"], resources: ["roles"], verbs: ["create"] },
    { apiGroups: [""], resources: ["pods"], verbs: ["*"] },
    { apiGroups: ["*"], resources: ["*/scale", "secrets"], verbs: ["get"] },
    { apiGroups: [""], resources: ["*"], verbs: ["list"], resourceNames: ["a"] },
  ];
  await apply(role("held", held));
  await kubectl(["create", "rolebinding", "held", "-n", namespace, "--role=held", "--user=holder"]);
  const asHolder = ["--as=holder", "-n", namespace];
  await expect
    .poll(async () => (await tryKubectl(["auth", "can-i", "create", "roles", ...asHolder])).stdout)
    .toMatch("yes");
  const roles = Array.from({ length: 40 }, (_, index) =>
    role(`r${index}`, [
      {
        apiGroups: pick([[""], [""], ["apps"], ["*"]]),
        resources: pick([["pods"], ["pods/exec"], ["pods", "secrets"], ["secrets"], ["deployments/scale"], ["*"]]),
        verbs: pick([["get"], ["list"], ["get", "list"], ["*"]]),
        resourceNames: pick([undefined, ["a"], ["a", "b"]]),
      },
    ]),
  );
  expect(roles.map((live) => isCritical(role(live.metadata.name, held), live))).toEqual(
    await refused(roles, /not currently held/, asHolder),
  );
});
