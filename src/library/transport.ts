import type { Json } from "../json/value.ts";

/** A GET. The library sends nothing else. */
export interface TransportRequest {
  /** From the root of the API, already escaped, such as `/apis/apps/v1/namespaces/shop/deployments/web`. */
  path: string;
  query: Record<string, string>;
}

/** Reads JSON from one API server. It rejects with a `KubeError`, or with the signal's reason on abort. */
export interface Transport {
  get(request: TransportRequest, signal?: AbortSignal): Promise<Json>;
}

/** What is used of a `KubeConfig` of @kubernetes/client-node 1.x or 2.x. These types do not need that package. */
export interface KubeConfigLike {
  exportConfig(): string;
  getUsers(): readonly { name: string; authProvider?: unknown }[];
  applyToHTTPSOptions(options: object): Promise<void>;
}

/** Which cluster is read, and as whom. */
export interface ClusterOptions {
  /** A path, or a `KubeConfig`. Default: `$KUBECONFIG`, then `~/.kube/config`, then the pod's service account. */
  kubeconfig?: string | KubeConfigLike;
  context?: string;
  /** The user to impersonate. */
  as?: string;
  /** Base names of the credential plugins that may run, such as `aws`. Default: none. */
  execPlugins?: readonly string[];
  /** For each request. Default: 30,000; 0 is no limit. */
  requestTimeoutMs?: number;
  /** Stands in for the cluster; see `kubedrift/testing`. */
  transport?: Transport;
}
