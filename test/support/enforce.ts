import { expect } from "vitest";
import { requestsBy } from "./audit.ts";
import { freshNamespace, getJson, kubectl } from "./kubectl.ts";
import { startOperator } from "./kubedrift.ts";
import { manifests, policyIn } from "./policy.ts";
import { serviceAccount } from "./service-account.ts";

export const everything = (...verbs: string[]) => ({ apiGroups: ["*"], resources: ["*"], verbs });

/** A namespace with the account `fixer`, which has these rights, and an operator that by itself can change nothing. */
export async function enforcing(rules = [everything("create", "patch")], scope?: { clusterWide: boolean }) {
  const namespace = await freshNamespace("enforce");
  const [own] = await Promise.all([
    serviceAccount(
      namespace,
      [
        everything("get", "list", "watch"),
        { apiGroups: ["kubedrift.dev"], resources: ["*"], verbs: ["create", "update"] },
        { apiGroups: [""], resources: ["events"], verbs: ["create"] },
        { apiGroups: [""], resources: ["serviceaccounts"], verbs: ["impersonate"] },
        { apiGroups: ["authorization.k8s.io"], resources: ["subjectaccessreviews"], verbs: ["create"] },
      ],
      scope,
    ),
    serviceAccount(namespace, rules, { name: "fixer" }),
  ]);
  const policy = policyIn(namespace);
  const run = (...args: string[]) => kubectl([...args, "-n", namespace]);
  const get = (object: string) => getJson([object, "-n", namespace]);
  const enforcement = async () => (await policy.reported())?.enforcement;
  return {
    namespace,
    policy,
    run,
    get,
    enforcement,
    start: (args = ["--allow-enforce"]) => startOperator(namespace, { args, env: { KUBECONFIG: own.kubeconfig } }),
    enforce: (objects: object[], more?: object) =>
      policy.apply({
        mode: "Enforce",
        serviceAccountName: "fixer",
        sources: [{ inline: manifests(...objects) }],
        ...more,
      }),
    paint: (name: string, colour: string) =>
      run("patch", "configmap", name, "--field-manager=painter", "-p", JSON.stringify({ data: { colour } })),
    colour: async (name: string) => (await get(`configmap/${name}`)).data.colour,
    events: async () => (await get("events")).items.filter((event) => event.involvedObject.kind === "DriftPolicy"),
    /** Waits until exactly this is left as it is, each as `name reason`. */
    leaves: (...expected: string[]) =>
      expect
        .poll(async () => (await enforcement())?.uncorrected.map(({ name, reason }) => `${name} ${reason}`).sort())
        .toEqual(expected),
    /** What the operator sent to anything but its own kinds, its heartbeat, Events and access reviews. */
    writes: () =>
      requestsBy(own.user).filter(
        ({ verb, objectRef }) =>
          !["get", "list", "watch"].includes(verb) &&
          !/^(drift|events)|accessreviews$/.test(objectRef.resource) &&
          !objectRef.name?.endsWith("-heartbeat"),
      ),
  };
}
