import { expect } from "vitest";
import { releaseSecret } from "./helm.ts";
import { apply, getJson, kubectl } from "./kubectl.ts";
import { manifests } from "./policy.ts";

/** Ways to write one ClusterDriftPolicy, and to read it and its reports. */
export function clusterPolicy(name: string) {
  const status = async () => (await getJson(["clusterdriftpolicy", name])).status;
  const patch = (changes: object) =>
    kubectl(["patch", "clusterdriftpolicy", name, "--type=merge", "-p", JSON.stringify(changes)]);
  const stored = async (kind: string) =>
    (await getJson([kind, "-A"])).items.filter(({ metadata }) => metadata.name.startsWith(`cluster.${name}`));
  /** Each report's status, by its namespace. */
  const reports = async () =>
    Object.fromEntries((await stored("driftreports")).map(({ metadata, status }) => [metadata.namespace, status]));
  return {
    status,
    patch,
    stored,
    reports,
    apply: (spec?: object, labels?: object) =>
      apply({ apiVersion: "kubedrift.dev/v1alpha1", kind: "ClusterDriftPolicy", metadata: { name, labels }, spec }, [
        "--server-side",
      ]),
    verdicts: async () =>
      Object.fromEntries(Object.entries(await reports()).map(([namespace, report]) => [namespace, report?.verdict])),
    /** Asks for a check of every namespace, and waits until it is done. */
    async check() {
      const token = crypto.randomUUID();
      await patch({ metadata: { annotations: { "kubedrift.dev/requested-at": token } } });
      await expect.poll(async () => (await status())?.lastHandledReconcileAt).toBe(token);
      return reports();
    },
  };
}

/** The record of a Helm release that declares these objects. */
export function releaseRecord(namespace: string, name: string, objects: object[]) {
  const secret = releaseSecret(
    name,
    JSON.stringify({ name, namespace, version: 1, info: {}, manifest: manifests(...objects) }),
  );
  return { ...secret, metadata: { ...secret.metadata, namespace } };
}

/** Leaves in the cluster what `helm install` would. */
export function installRelease(namespace: string, name: string, objects: object[]) {
  const annotations = { "meta.helm.sh/release-name": name, "meta.helm.sh/release-namespace": namespace };
  const live = objects.map((object) => ({ ...object, metadata: { ...object.metadata, annotations } }));
  return apply([...live, releaseRecord(namespace, name, objects)], ["--server-side", "--field-manager=helm"]);
}
