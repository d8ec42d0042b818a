import type { KubeObject } from "../../api/object.ts";
import { newBudget } from "../../yaml/limits.ts";
import { keptWithParses } from "../parsed.ts";
import { requireObject, type SourceScope } from "../scope.ts";
import { AbsentSource, errorAt, type SourceContent, SourceError } from "../source.ts";
import { contentOf, neededRevisions, type ReleaseContent } from "./content.ts";
import {
  DRIVERS,
  type History,
  listHistories,
  notFound,
  originOf,
  type ReleaseQuery,
  type StoredRevision,
} from "./history.ts";
import { appliedVariants } from "./relabelled.ts";
import { readRevision } from "./revision.ts";

/** A failure is kept too, so that an oversized release is unpacked once. */
interface Parse {
  history: History;
  stamp: string;
  result: ReleaseContent | SourceError;
}

/** The last parse of each release of a policy. */
const parses = keptWithParses<Parse>();

/** What one release declares. `namespace` is where Helm stores it. Rejects with a `SourceError`, or on abort. */
export async function loadRelease(
  ref: { name: string; namespace: string },
  scope: SourceScope,
  signal: AbortSignal,
): Promise<SourceContent> {
  const lists = [];
  for (const driver of DRIVERS) {
    const list = await listHistories(driver, ref, scope.cluster.lister, signal);
    const history = Array.isArray(list) && list.find(({ name }) => name === ref.name);
    if (history) return requireContent(await loadHistory(history, scope, signal), history);
    lists.push(list);
  }
  throw notFound(ref, lists);
}

/** A release that was asked for by name must not compare clean when nothing was looked at. */
export function requireContent(content: SourceContent, history: History): SourceContent {
  if (content.declarations.length > 0) return content;
  throw errorAt({ origin: `${originOf(history)}, revision ${content.revision}` }, content.message ?? "is empty");
}

/** Reads the revisions that matter, unless they are the ones that were parsed last. */
export async function loadHistory(history: History, scope: SourceScope, signal: AbortSignal): Promise<SourceContent> {
  const origin = originOf(history);
  if (history.latest.status === "uninstalled") {
    throw new AbsentSource(`${origin}: was uninstalled at revision ${history.latest.number}; only its history is kept`);
  }
  const needed = neededRevisions(history);
  const known = parses(scope.parsed);
  const last = known.get(origin);
  const parse = last?.stamp === stampOf(needed) ? last : await readParse(history, needed, scope, signal);
  known.set(origin, parse);
  if (parse.result instanceof SourceError) throw parse.result;
  const stored = history.revisions.map(({ address: { resource, namespace, name } }) => ({
    apiVersion: resource.apiVersion,
    kind: resource.kind,
    namespace,
    name,
  }));
  const { relabelled, declarations, carriers = [], ...content } = parse.result;
  const applied = relabelled.length > 0 ? await appliedVariants(relabelled, scope.cluster, signal) : [];
  return { ...content, declarations: [...declarations, ...applied], carriers: [...stored, ...carriers] };
}

/** Drops the parses of the releases that `query` no longer finds. */
export function forgetOthers(found: readonly History[], query: ReleaseQuery, scope: SourceScope): void {
  const known = parses(scope.parsed);
  const origins = new Set(found.map(originOf));
  for (const [origin, { history }] of known) {
    const { name = history.name, namespace = history.namespace } = query;
    if (origin === originOf({ name, namespace }) && !origins.has(origin)) known.delete(origin);
  }
}

async function readParse(
  history: History,
  needed: StoredRevision[],
  { cluster }: SourceScope,
  signal: AbortSignal,
): Promise<Parse> {
  const read = await Promise.all(
    needed.map(async (stored): Promise<StoredRevision & { object: KubeObject }> => {
      const object = await requireObject(cluster.observer, stored.address, originOf(history), signal);
      // The read can be older than the list, and must then not pass for what was listed.
      return { ...stored, resourceVersion: object.metadata.resourceVersion, object };
    }),
  );
  const stamp = stampOf(read);
  const budget = newBudget();
  try {
    return { history, stamp, result: contentOf(read.map((each) => readRevision(history, each, each.object, budget))) };
  } catch (error) {
    if (!(error instanceof SourceError)) throw error;
    return { history, stamp, result: error };
  }
}

function stampOf(revisions: StoredRevision[]): string {
  return revisions.map(({ number, status, resourceVersion }) => `${number} ${status} ${resourceVersion}`).join();
}
