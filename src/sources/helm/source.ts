import type { SourceScope } from "../scope.ts";
import { type DeployerSource, type Source, SourceError, type SourceGroup } from "../source.ts";
import { DRIVERS, type History, listHistories, notFound, originOf, type ReleaseQuery } from "./history.ts";
import { loadHistory, loadRelease, requireContent } from "./release.ts";

const type = "helmRelease";

/** The name `*` is every release. Without a namespace, the releases of that name in every namespace. */
export function helmSource(ref: { name: string; namespace?: string }, scope: SourceScope): Source | SourceGroup {
  const { name, namespace } = ref;
  if (name !== "*" && namespace !== undefined) {
    return { type, name, load: (signal) => loadRelease({ name, namespace }, scope, signal) };
  }
  const query = { name: name === "*" ? undefined : name, namespace };
  return { type, name, members: (signal) => membersOf(query, scope, signal) };
}

async function membersOf(query: ReleaseQuery, scope: SourceScope, signal: AbortSignal): Promise<Source[]> {
  const lists = await Promise.all(DRIVERS.map((driver) => listHistories(driver, query, scope.cluster.lister, signal)));
  const histories = installedAmong(lists.flatMap((list) => (list instanceof SourceError ? [] : list)));
  if (histories.length === 0) throw notFound(query, lists);

  // A driver that cannot be listed may hold more releases.
  const unlisted = lists
    .filter((list) => list instanceof SourceError)
    .map((error) => ({ type, name: query.name ?? "*", load: () => Promise.reject(error) }));
  const members = histories.map((history) => memberOf(history, query, scope));
  return [...members.sort((a, b) => (a.name < b.name ? -1 : 1)), ...unlisted];
}

/** Each release that is installed, from the first driver that has it. */
export function installedAmong(histories: readonly History[]): History[] {
  const installed = histories.filter(({ latest }) => latest.status !== "uninstalled");
  return [...new Map(installed.reverse().map((history) => [originOf(history), history])).values()];
}

export function releaseSource(history: History, withNamespace: boolean, scope: SourceScope): DeployerSource {
  const { namespace, name } = history;
  return {
    type,
    name: withNamespace ? `${namespace}/${name}` : name,
    deployer: { type: "Helm", namespace, name },
    load: (signal) => loadHistory(history, scope, signal),
  };
}

function memberOf(history: History, query: ReleaseQuery, scope: SourceScope): Source {
  const source = releaseSource(history, query.namespace === undefined, scope);
  if (query.name === undefined) return source;
  return { ...source, load: async (signal) => requireContent(await source.load(signal), history) };
}
