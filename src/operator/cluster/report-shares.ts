import type { Loader } from "./loader.ts";
import { ASK_PLATFORM } from "./placement.ts";
import { type Claim, type Share, withoutOutranked } from "./share.ts";
import { recordNamespaceOf, type SourceId, sourceKey } from "../../api/source-names.ts";

type Shares = Pick<Loader, "sharesFor" | "failureOf" | "whyUnknown" | "unreadable">;

/**
 * What a report is to be checked against. `listed` are the sources of its stored version: one that cannot be read now
 * stays as a source that fails, so that a failed read neither removes the report nor makes it Clean.
 */
export function sharesOfReport(
  loaders: ReadonlyMap<string, Shares>,
  { namespace, home, listed }: { namespace: string; home: string; listed: readonly SourceId[] },
): Share[] {
  const gather = (report: string) =>
    [...loaders]
      .filter(([, loader]) => loader.sharesFor(report).length > 0)
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .flatMap(([, loader]) => loader.sharesFor(report));
  const shares = gather(namespace);
  const present = new Set(shares.map(sourceKey));
  const failing = listed.flatMap(({ type, name }): Share[] => {
    if (present.has(sourceKey({ type, name }))) return [];
    const loader = loaders.get(recordNamespaceOf({ type, name }, namespace, home));
    const failure = loader?.failureOf({ type, name });
    const error =
      failure === undefined ? loader?.whyUnknown({ type, name }) : namespace === home ? failure : ASK_PLATFORM;
    return error === undefined ? [] : [{ type, name, claims: [], error }];
  });
  for (const share of loaders.get(namespace)?.unreadable ?? []) {
    // The operator may have the right to list a kind in its controller's namespace alone.
    const isRead = shares.some(({ deployer }) => deployer?.type === share.deployer?.type);
    if (!isRead && !failing.some(({ type }) => type === share.type)) failing.push(share);
  }
  if (namespace !== home) return [...shares, ...failing];

  const taken = new Map<string, Set<string>>();
  const isTaken = ({ namespace: team, key }: Claim) => {
    if (team === undefined || team === home) return false;
    const keys = taken.get(team) ?? new Set(gather(team).flatMap(({ claims }) => claims.map((claim) => claim.key)));
    taken.set(team, keys);
    return keys.has(key);
  };
  return [...withoutOutranked(shares, isTaken), ...failing];
}
