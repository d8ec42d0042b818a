import { readFileSync } from "node:fs";
import { installCrds } from "./crds.ts";
import { faultProxy } from "./fault-proxy.ts";
import { startPrivateCluster } from "./private-cluster.ts";

export type Kind = { apiVersion: string; kind: string; plural: string };

export const CONFIG_MAPS = { apiVersion: "v1", kind: "ConfigMap", plural: "configmaps" };
export const NAMESPACES = { apiVersion: "v1", kind: "Namespace", plural: "namespaces" };
export const SECRETS = { apiVersion: "v1", kind: "Secret", plural: "secrets" };
/** Served without the watch cache, which would answer a resumed watch from memory and so hide a compaction. */
export const ACCOUNTS = { apiVersion: "v1", kind: "ServiceAccount", plural: "serviceaccounts" };
export const POLICIES = { apiVersion: "kubedrift.dev/v1alpha1", kind: "DriftPolicy", plural: "driftpolicies" };
export const REPORTS = { apiVersion: "kubedrift.dev/v1alpha1", kind: "DriftReport", plural: "driftreports" };
export const CRDS = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  plural: "customresourcedefinitions",
};

/** The control plane that all fault tests share, and an administrator's client that needs no kubectl process. */
export async function startFaultCluster() {
  const cluster = await startPrivateCluster({ apiServerFlags: [`--watch-cache-sizes=${ACCOUNTS.plural}#0`] });
  await installCrds(cluster);
  const { token } = JSON.parse(readFileSync(cluster.kubeconfig, "utf8")).users[0].user;
  const door = await faultProxy(cluster.kubeconfig);

  async function call(method: string, path: string, body?: object) {
    const type = method === "PATCH" ? "application/merge-patch+json" : "application/json";
    const headers = { authorization: `Bearer ${token}`, "content-type": type };
    const response = await fetch(door.url + path, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    if (method === "GET" && response.status === 404) return undefined;
    if (!response.ok) throw new Error(`${method} ${path}: ${text}`);
    return JSON.parse(text);
  }

  /** A name may end in a subresource. */
  function objects({ apiVersion, kind, plural }: Kind, namespace?: string) {
    const root = apiVersion === "v1" ? "/api/v1" : `/apis/${apiVersion}`;
    const path = `${root}${namespace ? `/namespaces/${namespace}` : ""}/${plural}`;
    return {
      get: (name: string) => call("GET", `${path}/${name}`),
      create: (name: string, { metadata, ...rest } = {}) =>
        call("POST", path, { apiVersion, kind, metadata: { name, ...metadata }, ...rest }),
      post: (name: string, body: object) => call("POST", `${path}/${name}`, body),
      patch: (name: string, changes: object) => call("PATCH", `${path}/${name}`, changes),
      delete: (name: string, options?: object) => call("DELETE", `${path}/${name}`, options),
    };
  }

  async function stop() {
    door.close();
    await cluster.stop();
  }

  return { ...cluster, objects, stop };
}

export type FaultCluster = Awaited<ReturnType<typeof startFaultCluster>>;
