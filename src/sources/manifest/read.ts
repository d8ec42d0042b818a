import { type Budget, newBudget, spend } from "../../yaml/limits.ts";
import { documentsOf } from "../../yaml/read.ts";
import type { Declaration } from "../source.ts";
import { declarationsOf } from "./objects.ts";

export { documentsOf };

/**
 * The objects that kubectl would read from this YAML or JSON, perhaps none. Throws a `SourceError` that names `origin`
 * and the line, and quotes nothing. The files of one source share a `budget`.
 */
export function readManifests(
  content: Uint8Array | string,
  origin: string,
  budget: Budget = newBudget(),
): Declaration[] {
  spend(budget, "bytes", Buffer.byteLength(content), { origin });
  const declarations: Declaration[] = [];
  for (const document of documentsOf(content, origin, budget)) {
    for (const declaration of declarationsOf(document)) declarations.push(declaration);
  }
  return declarations;
}
