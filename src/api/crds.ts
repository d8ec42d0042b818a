import { z } from "zod";
import { clusterPolicySpecSchema, clusterPolicyStatusSchema } from "./cluster-policy.ts";
import type { BuiltIn } from "./generated-types.ts";
import { entriesOf, isObject, type Json, type JsonObject } from "../json/value.ts";
import { GROUP, VERSION } from "./names.ts";
import type { KubeObject } from "./object.ts";
import { policySpecSchema, policyStatusSchema } from "./policy.ts";
import { reportStatusSchema } from "./report.ts";
import { snapshotSchema } from "./snapshot.ts";

interface Kind {
  kind: string;
  plural: string;
  shortName: string;
  description: string;
  clusterScoped?: boolean;
  fields: Record<string, z.ZodType>;
  columns: BuiltIn<"V1CustomResourceColumnDefinition">[];
}

const column = (name: string, type: string, jsonPath: string) => ({ name, type, jsonPath });
const counter = (name: string) => column(name, "integer", `.status.summary.${name.toLowerCase()}`);
const wide = (shown: ReturnType<typeof column>) => ({ ...shown, priority: 1 });
const ready = '.status.conditions[?(@.type=="Ready")]';

const KINDS: Kind[] = [
  {
    kind: "ClusterDriftPolicy",
    plural: "clusterdriftpolicies",
    shortName: "cdpol",
    description:
      "Checks every selected namespace. The operator writes a DriftReport in each that has declared objects.",
    clusterScoped: true,
    fields: { spec: clusterPolicySpecSchema.optional(), status: clusterPolicyStatusSchema.optional() },
    columns: [
      column("Ready", "string", `${ready}.status`),
      column("Verdict", "string", ".status.verdict"),
      column("Severity", "string", ".status.severity"),
      column("Namespaces", "integer", ".status.namespaces.total"),
      ...["Objects", "Drifted", "Unobserved"].map(counter),
      ...["Held", "Accepted"].map(counter).map(wide),
      column("Age", "date", ".metadata.creationTimestamp"),
      column("Status", "string", `${ready}.message`),
    ],
  },
  {
    kind: "DriftPolicy",
    plural: "driftpolicies",
    shortName: "dpol",
    description:
      "Says what should be in the cluster. The operator writes the result to a DriftReport of the same name.",
    fields: { spec: policySpecSchema, status: policyStatusSchema.optional() },
    columns: [
      column("Ready", "string", `${ready}.status`),
      column("Verdict", "string", ".status.verdict"),
      column("Severity", "string", ".status.severity"),
      ...["Drifted", "Unobserved", "Held", "Accepted"].map(counter),
      wide(column("Next", "string", ".status.nextCheckAt")),
      wide(column("Suspended", "boolean", ".spec.suspend")),
      column("Age", "date", ".metadata.creationTimestamp"),
      column("Status", "string", `${ready}.message`),
    ],
  },
  {
    kind: "DriftReport",
    plural: "driftreports",
    shortName: "drep",
    description: "Where the cluster differs from the DriftPolicy of the same name, and who wrote each field.",
    fields: { status: reportStatusSchema.optional() },
    columns: [
      column("Verdict", "string", ".status.verdict"),
      column("Severity", "string", ".status.severity"),
      ...["Objects", "Drifted", "Unobserved", "Held", "Accepted"].map(counter),
      ...["Changed", "Undeclared", "Absent", "Missing", "Orphan", "Suspicious"].map(counter).map(wide),
      wide(column("Complete", "boolean", ".status.complete")),
      column("Checked", "date", ".status.checkedAt"),
    ],
  },
  {
    kind: "DriftSnapshot",
    plural: "driftsnapshots",
    shortName: "dsnap",
    description: "One past result of a DriftPolicy. It is only a record, and never causes a write to the cluster.",
    // The data is in `spec`, since a status would take a second request to write.
    fields: { spec: snapshotSchema },
    columns: [
      column("Verdict", "string", ".spec.verdict"),
      column("Objects", "integer", ".spec.summary.objects"),
      column("Drifted", "integer", ".spec.summary.drifted"),
      column("Taken", "date", ".spec.takenAt"),
    ],
  },
];

export function customResourceDefinitions(): KubeObject[] {
  return KINDS.map(
    ({ kind, plural, shortName, description, clusterScoped, fields, columns }) =>
      ({
        apiVersion: "apiextensions.k8s.io/v1",
        kind: "CustomResourceDefinition",
        metadata: { name: `${plural}.${GROUP}`, labels: { "app.kubernetes.io/name": "kubedrift" } },
        spec: {
          group: GROUP,
          scope: clusterScoped ? "Cluster" : "Namespaced",
          names: {
            kind,
            listKind: `${kind}List`,
            plural,
            singular: kind.toLowerCase(),
            shortNames: [shortName],
            // Snapshots stay out of the category, or they would flood the output of `kubectl get drift`.
            // A cluster-scoped kind would make that command fail for a team that may read only its namespace.
            ...(fields.status && !clusterScoped && { categories: ["drift"] }),
          },
          versions: [
            {
              name: VERSION,
              served: true,
              storage: true,
              ...(fields.status && { subresources: { status: {} } }),
              additionalPrinterColumns: columns,
              schema: { openAPIV3Schema: objectSchema(description, fields) },
            },
          ],
        },
      }) satisfies BuiltIn<"V1CustomResourceDefinition">,
  );
}

function objectSchema(description: string, fields: Kind["fields"]): JsonObject {
  const object = z.object({
    apiVersion: z.string().optional().describe(`${GROUP}/${VERSION}`),
    kind: z.string().optional().describe("The kind of this object."),
    metadata: z.object({}).optional(),
    ...fields,
  });
  const schema = z.toJSONSchema(object.describe(description), { unrepresentable: "any" });
  return structural(schema as JsonObject);
}

/** Converts JSON Schema to a CRD's structural schema. The API server rejects or prunes unknown fields. */
function structural(schema: JsonObject): JsonObject {
  const { description, type, properties, items, additionalProperties, ...rest } = schema;
  const { $schema: _dialect, propertyNames: _keys, ...checks } = rest;
  if (checks.format === "date-time") delete checks.pattern;
  if (checks.maximum === Number.MAX_SAFE_INTEGER) delete checks.maximum;
  const fields = entriesOf(properties).map(([name, field]): [string, Json | undefined] => [name, nested(field)]);
  const converted = {
    description,
    type,
    ...checks,
    properties: fields.length > 0 ? Object.fromEntries(fields) : undefined,
    items: nested(items),
    additionalProperties: nested(additionalProperties),
  };
  return Object.fromEntries(entriesOf(converted));
}

function nested(schema: Json | undefined): JsonObject | undefined {
  return isObject(schema) ? structural(schema) : undefined;
}
