import { dump } from "js-yaml";
import type { KubeObject } from "../../src/api/object.ts";
import { mapLimited } from "../../src/async/fair-limit.ts";
import type { Transport } from "../../src/kube/transport.ts";

export const OBJECTS_PER_APP = 4;
export const NAMESPACES = Array.from({ length: 10 }, (_, index) => `bench-${index}`);
export const WRITES_IN_FLIGHT = 8;

export const appName = (index: number) => `app-${String(index).padStart(5, "0")}`;
export const appNamespace = (index: number) => `bench-${index % NAMESPACES.length}`;

/** A Deployment, a Service, a ConfigMap and a ServiceAccount, in that order, all of one name. */
export function app(index: number, namespace = appNamespace(index)): KubeObject[] {
  const name = appName(index);
  const selector = { "app.kubernetes.io/name": name };
  const labels = { ...selector, "app.kubernetes.io/part-of": "bench", team: `team-${index % 7}` };
  const metadata = { name, namespace, labels };
  const template = { metadata: { labels }, spec: { serviceAccountName: name, containers: [container(name)] } };
  const ports = [{ name: "http", port: 80, targetPort: "http" }];
  const data = { LOG_LEVEL: "info", REGION: "eu-west-1", "app.properties": `name=${name}\nthreads=8\ntimeout=30s\n` };
  return [
    {
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata,
      spec: { replicas: 2, selector: { matchLabels: selector }, template },
    },
    { apiVersion: "v1", kind: "Service", metadata, spec: { selector, ports } },
    { apiVersion: "v1", kind: "ConfigMap", metadata, data },
    { apiVersion: "v1", kind: "ServiceAccount", metadata },
  ];
}

function container(name: string) {
  return {
    name: "app",
    image: `registry.example.com/${name}:1.4.2`,
    ports: [{ name: "http", containerPort: 8080 }],
    env: [
      { name: "PORT", value: "8080" },
      { name: "POD_NAME", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } },
    ],
    envFrom: [{ configMapRef: { name } }],
    resources: { requests: { cpu: "100m", memory: "128Mi" }, limits: { memory: "256Mi" } },
    readinessProbe: { httpGet: { path: "/ready", port: "http" }, periodSeconds: 5 },
  };
}

/** The objects of the apps numbered `from` up to, but not including, `to`. */
export function apps(from: number, to: number, namespace?: string): KubeObject[] {
  return Array.from({ length: to - from }, (_, offset) => app(from + offset, namespace)).flat();
}

export function toYaml(objects: readonly KubeObject[]): string {
  return objects.map((object) => dump(object, { noRefs: true })).join("---\n");
}

export function createNamespaces(transport: Transport, names = NAMESPACES): Promise<void> {
  return applyAll(
    transport,
    names.map((name) => ({ apiVersion: "v1", kind: "Namespace", metadata: { name } })),
  );
}

/** Leaves the objects as `kubectl apply --server-side` would, many times faster. The plural is guessed from the kind. */
export async function applyAll(transport: Transport, objects: readonly KubeObject[]): Promise<void> {
  const { signal } = new AbortController();
  const patch = {
    method: "PATCH",
    query: { fieldManager: "kubectl", force: true },
    contentType: "application/apply-patch+yaml",
  } as const;
  await mapLimited(objects, WRITES_IN_FLIGHT, async (body) => {
    await transport.request({ ...patch, path: pathOf(body), body }, signal);
  });
}

export function pathOf({ apiVersion, kind, metadata: { namespace, name } }: KubeObject): string {
  const root = apiVersion === "v1" ? "/api/v1" : `/apis/${apiVersion}`;
  const plural = `${kind.toLowerCase().replace(/y$/, "ie")}s`;
  return `${root}${namespace ? `/namespaces/${namespace}` : ""}/${plural}/${name}`;
}
