import type { Discovery, KindLookup } from "../kube/discovery/discovery.ts";
import { shapeFromOpenApi } from "../schema/openapi.ts";
import type { StructShape } from "../schema/shape.ts";
import { isWider, withVersion } from "../schema/versions.ts";

/** Without `shape`, each object's is inferred from its `managedFields`. */
export interface KindShape {
  shape?: StructShape;
  warning?: string;
  /** The served apiVersions of a custom resource that have further fields. `shape` has those too. */
  widerVersions?: string[];
}

export async function findShape(
  discovery: Discovery,
  apiVersion: string,
  kind: string,
  signal: AbortSignal,
): Promise<KindShape> {
  const lookup = await discovery.findSchemas(apiVersion, signal);
  const served = lookup.state === "found" ? shapeFromOpenApi(lookup.schemas, apiVersion, kind) : undefined;
  if (served?.custom && lookup.state === "found") {
    return withOtherVersions(discovery, served, kind, lookup.otherVersions ?? [], signal);
  }
  if (served) return { shape: served };

  const { default: bundled } = await import("../schema/built-in.generated.json", { with: { type: "json" } });
  const shape = shapeFromOpenApi(bundled.schemas, apiVersion, kind);
  const cause = lookup.state === "found" ? "the server publishes no schema for it" : lookup.message;
  const method = shape
    ? `the schema of Kubernetes ${bundled.version}`
    : "the list keys that managedFields shows, so a default may be reported as undeclared";
  return {
    shape,
    warning: `The comparison of ${kind} (${apiVersion}) is less exact: it goes by ${method}. Cause: ${cause}`,
  };
}

async function withOtherVersions(
  discovery: Discovery,
  own: StructShape,
  kind: string,
  candidates: string[],
  signal: AbortSignal,
): Promise<KindShape> {
  const lookups = await Promise.all(
    candidates.map(async (apiVersion) => ({ apiVersion, lookup: await discovery.findSchemas(apiVersion, signal) })),
  );
  let shape = own;
  let warning: string | undefined;
  const widerVersions: string[] = [];
  for (const { apiVersion, lookup } of lookups) {
    if (lookup.state !== "found") {
      warning = `The comparison of ${kind} is less exact: the fields and defaults of ${apiVersion} are not known. Cause: ${lookup.message}`;
      continue;
    }
    const other = shapeFromOpenApi(lookup.schemas, apiVersion, kind);
    if (!other) continue;
    shape = withVersion(shape, other);
    if (isWider(other, own)) widerVersions.push(apiVersion);
  }
  return { shape, warning, widerVersions };
}

/** Looks up each kind in discovery once per scan. */
export function kindsOf(discovery: Discovery, signal: AbortSignal) {
  const once = <T>(find: (apiVersion: string, kind: string) => Promise<T>) => {
    const answers = new Map<string, Promise<T>>();
    return ({ apiVersion, kind }: { apiVersion: string; kind: string }) => {
      const id = `${apiVersion} ${kind}`;
      const known = answers.get(id);
      if (known) return known;
      const answer = find(apiVersion, kind);
      answers.set(id, answer);
      // A prefetch may never await this promise, and an abort must not become an unhandled rejection.
      answer.catch(() => {});
      return answer;
    };
  };
  return {
    lookup: once<KindLookup>((apiVersion, kind) => discovery.findKind(apiVersion, kind, signal)),
    shape: once((apiVersion, kind) => findShape(discovery, apiVersion, kind, signal)),
  };
}

export type Kinds = ReturnType<typeof kindsOf>;
