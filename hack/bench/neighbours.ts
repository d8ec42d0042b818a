// Large objects that no policy declares.
import { createCipheriv } from "node:crypto";
import { gzipSync } from "node:zlib";
import type { KubeObject } from "../../src/api/object.ts";
import { toYaml } from "./apps.ts";

/** Text that gzip cannot shorten by more than a quarter, and that is the same in every run. */
export function filler(length: number): string {
  const stream = createCipheriv("aes-128-ctr", Buffer.alloc(16), Buffer.alloc(16));
  return stream.update(Buffer.alloc(length)).toString("base64").slice(0, length);
}

/** ConfigMaps of 1 MB, a fifth of which is an annotation. */
export function largeConfigMaps(count: number, namespace: string): KubeObject[] {
  const [data, annotations] = [{ blob: "x".repeat(800_000) }, { "example.com/notes": "y".repeat(200_000) }];
  return Array.from({ length: count }, (_, index) => ({
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name: `large-${index}`, namespace, annotations },
    data,
  }));
}

/** The Secrets in which Helm keeps ten revisions of a release of these objects. Its chart makes each about 600 kB. */
export function helmRevisions(name: string, namespace: string, objects: KubeObject[]): KubeObject[] {
  const chart = { files: [{ name: "files/dashboards.json", data: filler(600_000) }] };
  const record = { name, namespace, manifest: toYaml(objects), chart, info: {} };
  const release = btoa(gzipSync(JSON.stringify(record), { level: 1 }).toString("base64"));
  return Array.from({ length: 10 }, (_, index) => ({
    apiVersion: "v1",
    kind: "Secret",
    type: "helm.sh/release.v1",
    metadata: {
      name: `sh.helm.release.v1.${name}.v${index + 1}`,
      namespace,
      labels: { owner: "helm", name, version: String(index + 1), status: index === 9 ? "deployed" : "superseded" },
    },
    data: { release },
  }));
}
