// Which counts a policy is in. The page imports this too, so that its filter and the overview's counts agree.
import type { PolicyRow } from "./views.ts";

export type RowState = PolicyRow["standing"] | "stale";

export function stateOf({
  verdict,
  stale,
  notReady,
}: Pick<PolicyRow, "verdict" | "stale" | "notReady">): PolicyRow["standing"] {
  if (verdict === undefined) return "notReady";
  if (verdict === "Drifted") return "drifted";
  return verdict === "Clean" && stale.length === 0 && notReady === undefined ? "clean" : "incomplete";
}

/** Stale and not ready overlap a row's own state. */
export function hasState(row: PolicyRow, standing: string): boolean {
  if (standing === "stale") return row.stale.length > 0;
  return standing === "notReady" ? row.notReady !== undefined : row.standing === standing;
}

/** Why a row is stale, less the reason that the page's banner gives. */
export function ownStaleness({ stale, operatorDown }: PolicyRow): string[] {
  return stale.filter((reason) => reason !== operatorDown);
}
