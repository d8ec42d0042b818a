import { isDeepStrictEqual } from "node:util";
import { type Declaration, type Deployer, type Source, type SourceContent, SourceError } from "../../sources/source.ts";
import type { SourceId } from "../../api/source-names.ts";

/** How sure it is that a deployer has an object. Nobody gains a rank without the right to write such an object. */
export const RANK = { unproven: 0, tracksOthers: 1, proven: 2 } as const;

export interface Claim {
  declaration: Declaration;
  /** The `objectKey`. */
  key: string;
  /** Unset for a cluster-scoped object. */
  namespace: string | undefined;
  rank: (typeof RANK)[keyof typeof RANK];
}

/** The part of one source that goes into one report. */
export interface Share extends SourceId, Omit<SourceContent, "declarations"> {
  claims: Claim[];
  deployer?: Deployer | undefined;
  discovered?: boolean;
  error?: string | undefined;
}

export function sourceOf({ type, name, deployer, discovered, error, claims, ...content }: Share): Source {
  const declarations = claims.map(({ declaration }) => declaration);
  const load = () =>
    error === undefined ? Promise.resolve({ ...content, declarations }) : Promise.reject(new SourceError(error));
  return { type, name, discovered, ...(deployer && { deployer }), load };
}

/** Whether a check would find the same with both. A declaration's functions are made anew at each load. */
export function equalShares(a: readonly Share[] = [], b: readonly Share[] = []): boolean {
  const isSame = (x: Share, y: Share | undefined) =>
    x === y || (y !== undefined && isDeepStrictEqual(comparable(x), comparable(y)));
  return a.length === b.length && a.every((share, at) => isSame(share, b[at]));
}

function comparable(share: Share) {
  const data = (declaration: Declaration) =>
    Object.entries<unknown>({ ...declaration }).map(([key, value]) => [
      key,
      typeof value === "function" ? value.name : value,
    ]);
  return { ...share, claims: share.claims.map(({ declaration, rank }) => [rank, data(declaration)]) };
}

/**
 * The home report's shares, where every team's records meet. Of the claims on one object only the best ranked stay, so
 * that a forged one neither displaces nor holds anything. `isTaken` says whether a team's report has the object.
 */
export function withoutOutranked(shares: readonly Share[], isTaken: (claim: Claim) => boolean): Share[] {
  // Between equals, one that would not report the object as missing loses.
  const weight = ({ rank, declaration }: Claim) => rank * 2 + (declaration.optional || declaration.unobserved ? 0 : 1);
  const best = new Map<string, Claim>();
  for (const claim of shares.flatMap(({ claims }) => claims)) {
    const rival = best.get(claim.key);
    if (!rival || weight(claim) > weight(rival)) best.set(claim.key, claim);
  }
  const stays = (claim: Claim) => claim.rank === RANK.proven || (best.get(claim.key) === claim && !isTaken(claim));
  return shares.flatMap((share) => {
    const claims = share.claims.filter(stays);
    if (claims.length === share.claims.length) return [share];
    return claims.length > 0 ? [{ ...share, claims }] : [];
  });
}

/** Well below what a report holds, so that no team can crowd the others' findings out of the home report. */
const MAX_UNPROVEN = 500;

/** One namespace's shares of the home report, without its unproven claims if they are too many. */
export function withUnprovenLimited(shares: readonly Share[], namespace: string): Share[] {
  const isUnproven = ({ rank }: Claim) => rank !== RANK.proven;
  const count = shares.reduce((sum, { claims }) => sum + claims.filter(isUnproven).length, 0);
  if (count <= MAX_UNPROVEN) return [...shares];
  const error =
    `deployers in ${namespace} declare ${count} objects for this report that do not name them, and the limit is ` +
    `${MAX_UNPROVEN}. If only the platform team writes there, run the operator with --trusted-namespace ${namespace}`;
  return [
    ...shares.map((share) => ({ ...share, claims: share.claims.filter((claim) => !isUnproven(claim)) })),
    { type: "discover", name: `${namespace}/*`, claims: [], error },
  ];
}
