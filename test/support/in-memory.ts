import { parseJson } from "../../src/json/text.ts";
import { scan } from "../../src/scan/scan.ts";
import bundled from "../../src/schema/built-in.generated.json" with { type: "json" };

const CLUSTER_SCOPED = new Set(["Namespace", "ClusterRole", "PersistentVolume", "Node"]);

export const NOW = new Date("2026-03-01T12:00:00Z");

export const sourceOf = (name: string, objects: object[]) => ({
  type: "inline",
  name,
  load: async () => ({
    declarations: objects.map((object, at) => ({ object, place: { origin: name, line: at + 1 } })),
  }),
});

/** A cluster that holds these objects and has the built-in schemas, for tests of the comparison alone. */
export function clusterOf(objects: object[], schemas: object = bundled.schemas) {
  const served = (apiVersion: string, kind: string) => ({
    apiVersion,
    kind,
    plural: "",
    namespaced: !CLUSTER_SCOPED.has(kind),
  });
  return {
    provenance: { server: "memory", credential: "none" },
    discovery: {
      findKind: async (apiVersion, kind) => ({ state: "served", resource: served(apiVersion, kind) }),
      findSchemas: async () => ({ state: "found", schemas }),
    },
    observer: {
      async observe(addresses, seen) {
        for (const address of addresses) {
          const object = objects.find(
            ({ kind, metadata }) => kind === address.resource.kind && metadata.name === address.name,
          );
          seen(address, object ? { state: "present", object } : { state: "gone" });
        }
      },
    },
  };
}

export async function scanOf(sources: object[], cluster: object, request: object = {}) {
  return scan({ sources, namespace: "shop", policy: {}, now: NOW, ...request }, cluster, new AbortController().signal);
}

/** The report on one declared object and its live copy. */
export async function reportOn(declared: object, live: object, policy: object = {}, schemas?: object) {
  return (await scanOf([sourceOf("test", [declared])], clusterOf([live], schemas), { policy })).report;
}

/** Findings as `category path`, which is what most tests are about. */
export async function found(declared: object, live: object, policy?: object, schemas?: object) {
  const { findings } = await reportOn(declared, live, policy, schemas);
  return findings.map(({ category, path }) => `${category} ${path}`);
}

export const object = (apiVersion: string, kind: string, body: object = {}) => ({
  apiVersion,
  kind,
  ...body,
  metadata: { name: "web", ...body.metadata },
});

export const deployment = (pod: object = {}, spec: object = {}, metadata: object = {}) =>
  object("apps/v1", "Deployment", { metadata, spec: { ...spec, template: { spec: pod } } });

export const withContainer = (fields: object) =>
  deployment({ containers: [{ name: "web", image: "web:1", ...fields }] });

/** The object with one more `managedFields` entry. */
export function writtenBy(live: object, manager: string, fieldsV1: string, entry: object = {}) {
  const entries = [
    ...(live.metadata.managedFields ?? []),
    { manager, operation: "Update", fieldsV1: parseJson(fieldsV1), ...entry },
  ];
  return { ...live, metadata: { ...live.metadata, managedFields: entries } };
}

/** The schemas of a custom kind `example.com/v1` `Widget` with this spec. */
export const widgetSchemas = (spec: object) => ({
  "com.example.v1.Widget": {
    type: "object",
    properties: { apiVersion: { type: "string" }, kind: { type: "string" }, spec },
    "x-kubernetes-group-version-kind": [{ group: "example.com", version: "v1", kind: "Widget" }],
  },
});

export const widget = (spec: object) => object("example.com/v1", "Widget", { spec });
