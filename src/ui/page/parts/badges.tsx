import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Verdict } from "../../../api/report.ts";
import type { RowState } from "../../row-state.ts";
import type { PolicyRow } from "../../views.ts";
import { Icon, type IconName } from "./icon.tsx";

/** True around data that is kept after the connection was lost. */
export const OutOfDate = createContext(false);

export const STATE_LABELS = {
  drifted: "Drifted",
  incomplete: "Incomplete",
  notReady: "Not ready",
  stale: "Stale",
  clean: "Clean",
} satisfies Record<RowState, string>;

export const STATE_OF_VERDICT = { Clean: "clean", Drifted: "drifted", Incomplete: "incomplete" } as const;

export function Badge({ kind, word }: { kind: IconName; word: string }) {
  return (
    <span class={`badge ${kind}`}>
      <Icon name={kind} />
      {word}
    </span>
  );
}

/** A verdict that is not known to hold now has neither the shape nor the colour of one that is. */
export function FormerVerdict({ verdict, why = "stale" }: { verdict: Verdict; why?: "stale" | "past" }) {
  return <Badge kind={why} word={`Was ${verdict.toLowerCase()}`} />;
}

export function StateBadges({ row: { verdict, standing, stale, notReady } }: { row: PolicyRow }) {
  const isOld = useContext(OutOfDate);
  const isCurrent = !isOld && stale.length === 0 && verdict && STATE_OF_VERDICT[verdict] === standing;
  return (
    <span class="badges">
      {verdict &&
        (isCurrent ? <Badge kind={STATE_OF_VERDICT[verdict]} word={verdict} /> : <FormerVerdict verdict={verdict} />)}
      {(notReady !== undefined || !verdict) && <Badge kind="notReady" word={STATE_LABELS.notReady} />}
    </span>
  );
}
