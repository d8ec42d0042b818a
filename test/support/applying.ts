import { tempFile } from "./files.ts";
import { kubedrift } from "./kubedrift.ts";
import { manifests } from "./policy.ts";

export const deployment = ({ replicas = 2, image = "web:1", app = "web", pod = {} } = {}) => ({
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name: "web" },
  spec: {
    replicas,
    selector: { matchLabels: { app } },
    template: { metadata: { labels: { app } }, spec: { containers: [{ name: "web", image }], ...pod } },
  },
});

/** The flags for a policy with these exceptions, to use together with a source flag. */
export function lending(spec: object) {
  const policy = { apiVersion: "kubedrift.dev/v1alpha1", kind: "DriftPolicy", metadata: { name: "app" } };
  const text = manifests({ ...policy, spec: { sources: [{ lastApplied: {} }], ...spec } });
  return ["--policy-file", tempFile("policy.json", text)];
}

export const holding = (path: string) => ({ target: {}, path, by: "robot", reason: "it operates this" });

/** Runs a command on these declared objects. */
export const declaring = (namespace: string, objects: object[], args: string[]) =>
  kubedrift([...args, "-f", "-", "-n", namespace], { stdin: manifests(...objects) });
