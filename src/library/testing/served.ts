import { groupOf, type KubeObject } from "../../api/object.ts";
import { dig, entriesOf, type Json, type JsonObject, listAt, textAt } from "../../json/value.ts";
import { groupVersionPath } from "../../kube/paths.ts";
import type { Resource } from "../../kube/resource.ts";
import builtIn from "../../schema/built-in.generated.json" with { type: "json" };
import { schemasOfDefinition } from "../shape.ts";

/** A schema does not tell a kind's scope. */
const CLUSTER_SCOPED = new Set(
  `APIService CSIDriver CSINode CertificateSigningRequest ClusterRole ClusterRoleBinding CustomResourceDefinition
  DeviceClass FlowSchema IPAddress IngressClass MutatingWebhookConfiguration Namespace Node PersistentVolume
  PriorityClass PriorityLevelConfiguration ResourceSlice RuntimeClass ServiceCIDR StorageClass
  ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration VolumeAttachment
  VolumeAttributesClass`.split(/\s+/),
);

/** These have a list kind, and still no stored objects. */
const COMPUTED = new Set(["ComponentStatus"]);

const VERBS = ["create", "delete", "get", "list", "patch", "update", "watch"];

function pluralOf(kind: string): string {
  const word = kind.toLowerCase();
  if (word === "endpoints") return word;
  return /(s|x|ch|sh)$/.test(word) ? `${word}es` : `${word.replace(/([^aeiou])y$/, "$1ie")}s`;
}

/** Only stored kinds have a list kind; the kinds of subresources and reviews do not. */
function builtInResources(): Resource[] {
  const schemas: JsonObject = builtIn.schemas;
  return entriesOf(schemas).flatMap(([name, schema]) => {
    const [id] = listAt(schema, "x-kubernetes-group-version-kind");
    const kind = textAt(id, "kind");
    if (!kind || COMPUTED.has(kind) || !dig(schemas, `${name}List`)) return [];
    const apiVersion = [textAt(id, "group"), textAt(id, "version")].filter(Boolean).join("/");
    return [{ apiVersion, kind, plural: pluralOf(kind), namespaced: !CLUSTER_SCOPED.has(kind) }];
  });
}

function definedResources(crd: KubeObject): Resource[] {
  const kind = textAt(crd, "spec", "names", "kind") ?? "";
  return listAt(crd, "spec", "versions").map((version) => ({
    apiVersion: `${textAt(crd, "spec", "group")}/${textAt(version, "name")}`,
    kind,
    plural: textAt(crd, "spec", "names", "plural") ?? pluralOf(kind),
    namespaced: textAt(crd, "spec", "scope") !== "Cluster",
  }));
}

/** The kinds of a cluster that holds these objects, and its discovery and OpenAPI documents by path. */
export function servedWith(objects: readonly KubeObject[]): { resources: Resource[]; documents: Map<string, Json> } {
  const crds = objects.filter(({ kind }) => kind === "CustomResourceDefinition");
  const resources = [...builtInResources(), ...crds.flatMap(definedResources)];
  for (const { apiVersion, kind, metadata } of objects) {
    if (resources.some((each) => each.apiVersion === apiVersion && each.kind === kind)) continue;
    resources.push({ apiVersion, kind, plural: pluralOf(kind), namespaced: Boolean(metadata.namespace) });
  }
  const schemas = { ...builtIn.schemas, ...Object.fromEntries(crds.map(schemasOfDefinition).flatMap(entriesOf)) };
  const apiVersions = [...new Set(resources.map(({ apiVersion }) => apiVersion))];
  const paths = Object.fromEntries(apiVersions.map((each) => [groupVersionPath(each).slice(1), {}]));
  const documents = new Map<string, Json>([
    ["/version", { gitVersion: `v${builtIn.version}.0` }],
    ["/apis", { kind: "APIGroupList", groups: groupsOf(apiVersions) }],
    ["/openapi/v3", { paths }],
  ]);
  for (const groupVersion of apiVersions) {
    const entries = resources
      .filter(({ apiVersion }) => apiVersion === groupVersion)
      .map(({ kind, plural, namespaced }) => ({ name: plural, kind, namespaced, verbs: VERBS }));
    documents.set(groupVersionPath(groupVersion), { kind: "APIResourceList", groupVersion, resources: entries });
    documents.set(`/openapi/v3${groupVersionPath(groupVersion)}`, { components: { schemas } });
  }
  return { resources, documents };
}

function groupsOf(apiVersions: string[]): Json[] {
  return [...new Set(apiVersions.map(groupOf))].filter(Boolean).map((name) => {
    const versions = apiVersions.filter((each) => groupOf(each) === name).map((groupVersion) => ({ groupVersion }));
    return { name, versions, preferredVersion: versions.at(-1) };
  });
}
