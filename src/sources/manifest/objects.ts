import type { KubeObject } from "../../api/object.ts";
import { dig, isObject, type Json, type JsonObject, member, objectAt, textAt } from "../../json/value.ts";
import { type Declaration, errorAt, type Place } from "../source.ts";
import type { Document } from "../../yaml/document.ts";
import { UNRENDERED } from "../../yaml/template.ts";
import { namePattern } from "./generated-name.ts";
import { hasTemplateField } from "./template.ts";

const CHART =
  "Compare the installed release with --helm RELEASE, or run: helm template CHART --no-hooks | kubedrift diff -f -";

/** Files that sit among manifests and are none. The first row that fits gives the message. */
const NON_MANIFESTS: { fits: (value: JsonObject, file: string) => boolean; cause: string }[] = [
  {
    fits: (value, file) =>
      textAt(value, "apiVersion")?.startsWith("kustomize.config.k8s.io/") ??
      (value.kind === "Kustomization" || /\bkustomization\.ya?ml$/i.test(file)),
    cause: "this is a kustomization, not a manifest. Use -k DIR, or run: kubectl kustomize DIR | kubedrift diff -f -",
  },
  {
    fits: (value) => !value.kind && ["apiVersion", "name", "version"].every((key) => key in value),
    cause: `this is a Helm chart's Chart.yaml, not a manifest. ${CHART}`,
  },
  {
    fits: (value, file) => !value.apiVersion && /values[^/\\]*$/i.test(file) && !value.metadata,
    cause: `this looks like a Helm values file, not a manifest. ${CHART}`,
  },
  {
    fits: (value) => !value.apiVersion && !value.kind && !value.metadata,
    cause: `not a Kubernetes manifest: it has no apiVersion and no kind. Leave it out. If it holds a chart's values: ${CHART}`,
  },
];

/** The objects of a document: none, itself, or the items of a list. */
export function* declarationsOf(document: Document): Generator<Declaration, void> {
  if (document.value !== null) yield* expand(document.value, document.place, document);
}

function* expand(node: Json, at: Place, document: Document): Generator<Declaration, void> {
  if (!isObject(node)) {
    throw errorAt(at, `not a Kubernetes manifest: expected apiVersion, kind and metadata, found ${typeName(node)}`);
  }
  // To kubectl, `items` makes a list, whatever the kind is called.
  const items = member(node, "items");
  if (items === undefined || (node !== document.value && !Array.isArray(items))) {
    yield declare(node, at);
    return;
  }
  const kind = requireText(node, ["kind"], at);
  if (items === null) return;
  if (!Array.isArray(items)) throw errorAt(at, `items must be a list, and is ${typeName(items)}`);
  for (const item of items) {
    yield* expand(typed(item, node, kind), { ...at, line: document.itemLines.get(item) ?? at.line }, document);
  }
}

/** The server leaves the type out of the items of a typed list, such as a PodList. */
function typed(item: Json, list: JsonObject, listKind: string): Json {
  if (!isObject(item) || item.kind || item.apiVersion) return item;
  return { ...item, apiVersion: list.apiVersion, kind: listKind.replace(/List$/, "") };
}

function declare(object: JsonObject, place: Place): Declaration {
  const other = NON_MANIFESTS.find(({ fits }) => fits(object, place.origin));
  if (other) throw errorAt(place, other.cause);
  if (hasTemplateField(object)) throw errorAt(place, UNRENDERED);
  requireText(object, ["apiVersion"], place);
  requireText(object, ["kind"], place);
  if (!dig(object, "metadata", "name") && dig(object, "metadata", "generateName")) {
    const name = namePattern(requireText(object, ["metadata", "generateName"], place));
    return declare({ ...object, metadata: { ...objectAt(object, "metadata"), name } }, place);
  }
  requireText(object, ["metadata", "name"], place);
  const { namespace, ...metadata } = object.metadata as JsonObject;
  if (namespace === null || namespace === "") return { object: { ...object, metadata } as KubeObject, place };
  if (namespace !== undefined) requireText(object, ["metadata", "namespace"], place);
  return { object: object as KubeObject, place };
}

function requireText(object: JsonObject, keys: string[], place: Place): string {
  const value = dig(object, ...keys) ?? "";
  if (value === "") throw errorAt(place, `the object has no ${keys.join(".")}`);
  if (typeof value === "string") return value;
  const advice = typeof value === "object" ? "" : ". Put it in quotes";
  throw errorAt(place, `${keys.join(".")} must be a string, and is ${typeName(value)}${advice}`);
}

function typeName(value: Json): string {
  if (value === null) return "null";
  if (typeof value === "object") return Array.isArray(value) ? "a list" : "a mapping";
  return typeof value === "bigint" ? "a number" : `a ${typeof value}`;
}
