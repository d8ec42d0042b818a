import type { Loader } from "./loader.ts";
import { ASK_PLATFORM } from "./placement.ts";
import { type Claim, type Share, withoutOutranked } from "./share.ts";
import { recordNamespaceOf, type SourceId, sourceKey } from "../../api/source-names.ts";

type Shares = Pick<Loader, "sharesFor" | "failureOf">;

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
    const failure = loaders.get(recordNamespaceOf({ type, name }, namespace, home))?.failureOf({ type, name });
    return failure === undefined
      ? []
      : [{ type, name, claims: [], error: namespace === home ? failure : ASK_PLATFORM }];
  });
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
