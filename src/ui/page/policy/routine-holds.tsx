import type { Finding } from "../../../api/report.ts";
import { escapeControls } from "../../../render/controls.ts";
import { grouped } from "../../../render/outline.ts";
import { Link, param, withFilters, withParams } from "../address.tsx";

const holderOf = ({ knownWriter, by = "" }: Finding) => knownWriter ?? by;

/** They are listed on request, and whenever the reader is looking for something. */
export const listsRoutineHolds = () => ["held", "q", "writer"].some((key) => param(key) !== "");

export function RoutineHolds({ routine }: { routine: Finding[] }) {
  if (routine.length === 0 || param("q") || param("writer")) return null;
  const groups = grouped(routine, holderOf).sort((a, b) => b.length - a.length);
  return (
    <p class="card side facts">
      <span>{routine.length} routine, by writer</span>
      {groups.map(({ 0: first, length }) => (
        <span key={holderOf(first)}>
          <Link href={withFilters({ category: "held", writer: holderOf(first) })}>
            {escapeControls(holderOf(first))} ({length})
          </Link>
        </span>
      ))}
      <span>
        <Link href={withParams({ held: param("held") ? undefined : "all", "held-page": undefined })}>
          {param("held") ? "Only count them" : "List them"}
        </Link>
      </span>
    </p>
  );
}
