// A cluster of Helm releases, written through the API as Helm 4 leaves them. The real helm reads them.
import { gzipSync } from "node:zlib";
import type { KubeObject } from "../../src/api/object.ts";
import { mapLimited } from "../../src/async/fair-limit.ts";
import { objectAt } from "../../src/json/value.ts";
import { SECRETS } from "../../src/kube/core-kinds.ts";
import { createObject } from "../../src/kube/objects.ts";
import type { Transport } from "../../src/kube/transport.ts";
import { apps, createNamespaces, OBJECTS_PER_APP, pathOf, toYaml, WRITES_IN_FLIGHT } from "./apps.ts";
import type { Bench } from "./benchmark.ts";

export const OBJECTS_PER_RELEASE = 20;
export const REVISIONS = 5;
const RELEASES_PER_NAMESPACE = 2.5;
const APPS_PER_RELEASE = OBJECTS_PER_RELEASE / OBJECTS_PER_APP;
const { signal } = new AbortController();

export interface Release {
  name: string;
  namespace: string;
  /** As the last revision declares them: five times a Deployment, a Service, a ConfigMap and a ServiceAccount. */
  objects: KubeObject[];
}

export interface HelmEstate {
  namespaces: string[];
  releases: Release[];
}

/** 500 releases in 200 namespaces. `KUBEDRIFT_BENCH_RELEASES` sets another number, and the namespaces follow. */
export async function createHelmEstate(
  { transport, progress }: Pick<Bench, "transport" | "progress">,
  count = chosenReleases(),
): Promise<HelmEstate> {
  const namespaces = Array.from({ length: Math.ceil(count / RELEASES_PER_NAMESPACE) }, (_, index) => `team-${index}`);
  const releases = Array.from({ length: count }, (_, index): Release => {
    const namespace = `team-${index % namespaces.length}`;
    const objects = apps(index * APPS_PER_RELEASE, (index + 1) * APPS_PER_RELEASE, namespace);
    return { name: `release-${index}`, namespace, objects };
  });
  progress(`creating ${count} Helm releases in ${namespaces.length} namespaces`);
  await createNamespaces(transport, namespaces);
  await mapLimited(releases, WRITES_IN_FLIGHT, (release) => installRelease(transport, release));
  return { namespaces, releases };
}

function chosenReleases(): number {
  const text = process.env.KUBEDRIFT_BENCH_RELEASES || "500";
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new Error(`KUBEDRIFT_BENCH_RELEASES must be a whole number above 0, not ${JSON.stringify(text)}`);
}

/** Applies the objects under Helm's field manager and tracking metadata, and stores every revision. */
export async function installRelease(transport: Transport, release: Release): Promise<void> {
  const apply = {
    method: "PATCH",
    query: { fieldManager: "helm" },
    contentType: "application/apply-patch+yaml",
  } as const;
  const annotations = {
    "meta.helm.sh/release-name": release.name,
    "meta.helm.sh/release-namespace": release.namespace,
  };
  for (const object of release.objects) {
    const labels = { ...objectAt(object.metadata, "labels"), "app.kubernetes.io/managed-by": "Helm" };
    const body = { ...object, metadata: { ...object.metadata, labels, annotations } };
    await transport.request({ ...apply, path: pathOf(object), body }, signal);
  }
  for (let version = 1; version <= REVISIONS; version++) {
    await createObject(transport, SECRETS, storedRevision(release, version), signal);
  }
}

/** Each earlier revision has an older image. */
function storedRevision({ name, namespace, objects }: Release, version: number): KubeObject {
  const status = version === REVISIONS ? "deployed" : "superseded";
  const tag = version === REVISIONS ? "1.4.2" : `1.3.${version}`;
  const files = objects.map((object) => ({
    path: `templates/${object.metadata.name}-${object.kind.toLowerCase()}.yaml`,
    text: toYaml([object]),
  }));
  const templates = files.map(({ path, text }) => ({
    name: path,
    data: btoa(text.replace(":1.4.2", ":{{ .Values.tag }}")),
  }));
  const deployedAt = (number: number) => new Date(Date.UTC(2026, 0, number)).toISOString();
  const description = version === 1 ? "Install complete" : "Upgrade complete";
  const record = {
    name,
    namespace,
    version,
    info: { first_deployed: deployedAt(1), last_deployed: deployedAt(version), description, status },
    chart: { metadata: { apiVersion: "v2", name: "app", version: "1.0.0" }, templates, values: { tag: "latest" } },
    config: { tag },
    manifest: files
      .map(({ path, text }) => `---\n# Source: app/${path}\n${text.replace(":1.4.2", `:${tag}`)}`)
      .join(""),
    apply_method: "ssa",
  };
  return {
    apiVersion: "v1",
    kind: "Secret",
    type: "helm.sh/release.v1",
    metadata: {
      name: `sh.helm.release.v1.${name}.v${version}`,
      namespace,
      labels: { owner: "helm", name, status, version: String(version) },
    },
    data: { release: btoa(gzipSync(JSON.stringify(record)).toString("base64")) },
  };
}
