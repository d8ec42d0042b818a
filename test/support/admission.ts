import { expect } from "vitest";
import { stringifyJson } from "../../src/json/text.ts";
import { getJson, tryKubectl } from "./kubectl.ts";
import { policyIn } from "./policy.ts";

/** kubectl's flags for a person who may do anything. */
export const as = (user: string) => ["--as", user, "--as-group", "system:masters"];

export const web = (spec: object = { replicas: 2 }, image = "web:1") => ({
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name: "web" },
  spec: {
    ...spec,
    selector: { matchLabels: { app: "web" } },
    template: { metadata: { labels: { app: "web" } }, spec: { containers: [{ name: "web", image }] } },
  },
});

/** Named after its API version. */
export const autoscaler = (version: string) => ({
  apiVersion: `autoscaling/${version}`,
  kind: "HorizontalPodAutoscaler",
  metadata: { name: version },
  spec: { scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: version }, maxReplicas: 5 },
});

/** One user's writes in one namespace. Each must succeed, and gives the drift warnings that kubectl printed. */
export function writer(namespace: string, flags = as("alice")) {
  const run = async (args: string[], stdin?: string) => {
    const { code, stderr } = await tryKubectl([...args, "-n", namespace, ...flags], { stdin });
    if (code !== 0) throw new Error(`kubectl ${args.join(" ")}: ${stderr}`);
    return [...stderr.matchAll(/^Warning: (.*(?:DriftPolicy|kubedrift).*)$/gm)].map(([, text]) => text);
  };
  return {
    run: (line: string) => run(line.split(" ")),
    patch: (object: string, changes: object, ...more: string[]) =>
      run(["patch", object, "--type=merge", "-p", stringifyJson(changes), ...more]),
    apply: (objects: object, ...more: string[]) =>
      run(["apply", "-f", "-", ...more], stringifyJson({ apiVersion: "v1", kind: "List", items: [objects].flat() })),
  };
}

/** Writes a policy, and waits until the server has read that very generation. It gives how many objects are covered. */
export async function cover(pepr: { logs(): string }, namespace: string, spec: object, name = "app") {
  const policy = policyIn(namespace, name);
  await policy.apply(spec);
  const { generation } = (await policy.get("driftpolicy")).metadata;
  const line = new RegExp(`"policy":"${namespace}/${name}","generation":${generation},"objects":(\\d+)`);
  await expect.poll(() => line.test(pepr.logs())).toBe(true);
  return Number(line.exec(pepr.logs())?.[1]);
}

export async function driftEvents(namespace: string) {
  return (await getJson(["events", "-n", namespace, "--field-selector=reason=DriftRequested"])).items;
}

export const eventMessages = async (namespace: string) =>
  (await driftEvents(namespace)).map(({ message }) => message).sort();
