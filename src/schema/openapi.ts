import { groupOf } from "../api/object.ts";
import { entriesOf, isObject, type Json, type JsonObject, listAt, member, objectAt, textAt } from "../json/value.ts";
import { ignoreAcceptedBy } from "./defaults/acceptance.ts";
import { ruleFor } from "./defaults/table.ts";
import { keepsEmptyStruct, keepsEmptyText, keepsZero } from "./empty-values.ts";
import { metadataSlot } from "./metadata.ts";
import { IGNORED } from "./rule.ts";
import { ANY, type ListShape, type ScalarShape, type Shape, type Slot, type StructShape } from "./shape.ts";
import { requiredIn, unionsIn } from "./unions.ts";

/**
 * A schema with its `$ref` followed. `goType` is the named Go type that it belongs to. The server passes such values
 * through Go structs, which drops and respells some; a custom resource, which has none, is stored as it was sent.
 */
interface Schema {
  json: JsonObject;
  goType?: string;
}

const BUILT_IN = /^io\.k8s\.(?:api|apimachinery|apiextensions-apiserver|kube-aggregator)\./;
/** The start of the pattern that controller-gen gives a quantity in a CRD. */
const QUANTITY_PATTERN = "^(\\+|-)?(([0-9]+(\\.[0-9]*)?)|(\\.[0-9]+))(([KMGTPE]i)";

const ATOMIC = { "x-kubernetes-map-type": "atomic" };

const compiled = new WeakMap<JsonObject, Map<string, StructShape | undefined>>();

/** The shape of a kind, from `components.schemas` of an OpenAPI v3 document. Compiled once, and only as far as used. */
export function shapeFromOpenApi(schemas: JsonObject, apiVersion: string, kind: string): StructShape | undefined {
  const shapes = compiled.get(schemas) ?? new Map<string, StructShape | undefined>();
  compiled.set(schemas, shapes);
  const id = `${apiVersion}/${kind}`;
  if (!shapes.has(id)) shapes.set(id, compileKind(schemas, apiVersion, kind));
  return shapes.get(id);
}

function compileKind(schemas: JsonObject, apiVersion: string, kind: string): StructShape | undefined {
  const group = groupOf(apiVersion);
  const version = apiVersion.slice(apiVersion.indexOf("/") + 1);
  const [name, json] =
    entriesOf(schemas).find(([, schema]) =>
      listAt(schema, "x-kubernetes-group-version-kind").some(
        (id) => textAt(id, "kind") === kind && textAt(id, "version") === version && textAt(id, "group") === group,
      ),
    ) ?? [];
  if (name === undefined || !isObject(json)) return undefined;
  // Of a custom resource only the metadata is a reference; an aggregated server refers to its Go types.
  const aggregated = entriesOf(json.properties).some(([field, schema]) => field !== "metadata" && referenceOf(schema));
  const custom = !BUILT_IN.test(name) && !aggregated;
  const { open, fields } = compileStruct(schemas, { json, goType: custom ? undefined : name });
  ignoreAcceptedBy(group, kind, fields.get("spec"));
  // An Application has this field while Argo CD syncs it.
  const operation = group === "argoproj.io" && kind === "Application" ? fields.get("operation") : undefined;
  if (operation) operation.rule = IGNORED;
  const metadata = { ...metadataSlot, rule: fields.get("metadata")?.rule };
  return { type: "struct", atomic: false, open, custom, fields: new Map([...fields, ["metadata", metadata]]) };
}

function referenceOf(schema: Json | undefined): string | undefined {
  const reference = textAt(schema, "$ref") ?? textAt(listAt(schema, "allOf")[0], "$ref");
  // "A schema or a list of them", "a schema or a boolean": OpenAPI leaves them untyped, and in a v1 CRD they are schemas.
  return reference?.slice(reference.lastIndexOf("/") + 1).replace(/(?<=JSONSchemaProps)Or(?:Array|Bool)$/, "");
}

function resolve(schemas: JsonObject, json: Json | undefined, within: string | undefined): Schema {
  const reference = referenceOf(json);
  if (!reference) return { json: objectAt(json), goType: within };
  return { json: { ...objectAt(schemas, reference), ...objectAt(json) }, goType: reference };
}

function compileShape(schemas: JsonObject, schema: Schema): Shape {
  const { json, goType } = schema;
  // The server records one owner for an embedded document, though the schema does not say so.
  if (goType?.endsWith(".runtime.RawExtension"))
    return compileStruct(schemas, { json: { ...json, ...ATOMIC }, goType });
  if (json.type === "array") {
    return { type: "list", identity: identityOf(json), items: compileEntry(schemas, json.items, goType) };
  }
  if (isObject(json.properties)) return compileStruct(schemas, schema);
  if (isObject(json.additionalProperties)) {
    return { type: "map", atomic: isAtomic(json), values: compileEntry(schemas, json.additionalProperties, goType) };
  }
  if (json.type === "object") return isAtomic(json) ? compileStruct(schemas, schema) : ANY.shape;
  const scalar = json.type ?? json.oneOf ?? json["x-kubernetes-int-or-string"];
  return scalar ? { type: "scalar", format: formatOf(schema) } : ANY.shape;
}

function compileStruct(schemas: JsonObject, { json, goType }: Schema): StructShape {
  let fields: Map<string, Slot> | undefined;
  return {
    type: "struct",
    atomic: isAtomic(json),
    open: json["x-kubernetes-preserve-unknown-fields"] === true || !json.properties || !!json.additionalProperties,
    required: requiredIn(json),
    unions: unionsIn(json),
    // Lazy, since a schema may contain itself.
    get fields() {
      fields ??= new Map(
        entriesOf(json.properties).map(([name, of]) => [name, compileField(schemas, goType, name, of)]),
      );
      return fields;
    },
  };
}

function compileField(schemas: JsonObject, parentType: string | undefined, name: string, json: Json): Slot {
  const schema = resolve(schemas, json, parentType);
  const shape = compileShape(schemas, schema);
  if (!parentType) return storedAsSent(shape, schema);
  const slot = { shape, keepsEmpty: false, default: schema.json.default };
  // An aggregated API server's Go types are unknown, so an empty value that it dropped is not reported as drift.
  if (!BUILT_IN.test(parentType)) return slot;
  const type = shortName(parentType);
  return { ...slot, keepsEmpty: builtInKeepsEmpty(type, name, shape, schema), rule: ruleFor(type, name) };
}

function builtInKeepsEmpty(type: string, field: string, shape: Shape, { json, goType = "" }: Schema): boolean {
  switch (shape.type) {
    case "scalar":
      if (json.type === "string") return keepsEmptyText(type, field);
      // The schema gives `default: 0` to a number that is not a pointer.
      return json.default !== 0 && keepsZero(type, field);
    case "struct":
      // The schema gives `default: {}` to a struct that is not a pointer, and so is always there.
      return json.default === undefined && keepsEmptyStruct(shortName(goType));
    default:
      return shape.type === "any";
  }
}

function compileEntry(schemas: JsonObject, json: Json | undefined, within: string | undefined): Slot {
  const schema = resolve(schemas, json, within);
  const shape = compileShape(schemas, schema);
  if (!within) return storedAsSent(shape, schema);
  return { shape, keepsEmpty: true, nullBecomes: zeroValue(shape, schema) };
}

function zeroValue(shape: Shape, { json }: Schema): Json {
  if (shape.type === "struct") return {};
  if (shape.type === "scalar" && shape.format === "quantity") return "0";
  return json.type === "integer" ? 0 : "";
}

function storedAsSent(shape: Shape, { json, goType }: Schema): Slot {
  const nullable = json.nullable === true || (shape.type === "any" && json.type === undefined);
  return { shape, keepsEmpty: goType === undefined, nullable, default: json.default };
}

function identityOf(json: JsonObject): ListShape["identity"] {
  const listType = json["x-kubernetes-list-type"];
  if (listType === "map") return listAt(json, "x-kubernetes-list-map-keys").filter((key) => typeof key === "string");
  if (listType !== undefined) return listType === "set" ? "value" : "position";
  // Older types have only their patch strategy, which is what the server then goes by.
  if (!textAt(json, "x-kubernetes-patch-strategy")?.includes("merge")) return "position";
  const key = textAt(json, "x-kubernetes-patch-merge-key");
  return key ? [key] : "value";
}

function formatOf({ json, goType }: Schema): ScalarShape["format"] {
  if (goType?.endsWith(".resource.Quantity") || textAt(json, "pattern")?.startsWith(QUANTITY_PATTERN))
    return "quantity";
  if (!goType || goType.endsWith(".meta.v1.Duration")) return "duration";
  if (json.format === "double") return "double";
  if (json.format === "byte") return "bytes";
  return json.format === "date-time" ? "time" : undefined;
}

function isAtomic(json: JsonObject): boolean {
  return member(json, "x-kubernetes-map-type") === "atomic";
}

function shortName(goType: string): string {
  return goType.slice(goType.lastIndexOf(".") + 1);
}
