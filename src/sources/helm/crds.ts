import { counted } from "../../render/formatter.ts";
import type { Declaration } from "../source.ts";

/** What the deployer of a release did with crds/ at a revision. Undefined if that is not known, as for Helm itself. */
export type CrdHandling = (revision: number) => "replaced" | "created" | undefined;

export interface ChartCrds {
  objects: Declaration[];
  /** The deployed revision, unless it is a rollback or a later one exists: the CRDs may then be another chart's. */
  revision?: number;
}

export function declaredCrds(
  { objects, revision }: ChartCrds,
  handling: CrdHandling | undefined,
): { declarations: Declaration[]; note?: string } {
  const how = revision === undefined ? undefined : handling?.(revision);
  const all = `${counted(objects.length, "object")} of crds/`;
  if (objects.length === 0) return { declarations: [] };
  if (!how) {
    const why = handling ? "this revision may not have written" : "Helm does not upgrade";
    return { declarations: [], note: `not compared: ${all}, which ${why}` };
  }
  // Several releases of one chart share its CRDs.
  const declarations = objects
    .filter(({ object }) => object.kind === "CustomResourceDefinition")
    .map((each) => ({ ...each, yields: true, createOnly: how === "created" }));
  return { declarations, note: how === "created" ? `checked for presence only: ${all}` : undefined };
}
