import { conclusion } from "../../../render/conclusion.ts";
import { escapeLines } from "../../../render/controls.ts";
import type { SnapshotView } from "../../views.ts";
import { Link, withFilters } from "../address.tsx";
import { useAnnouncement } from "../announce.ts";
import { Notice } from "../parts/notice.tsx";
import { FormerVerdict } from "../parts/badges.tsx";
import { usePolled } from "../polling.ts";
import { fullTime, absoluteTimeFormatter } from "../time.tsx";
import { failureTitle } from "../failures.tsx";
import { Report } from "./report.tsx";

/** The link is removed with the snapshot's frame, so the focus must be moved first. */
const focusNow = () => document.querySelector<SVGAElement>(".point.now")?.focus();

export function Past({ route }: { route: string }) {
  const { data: snapshot, failure } = usePolled<SnapshotView>(route);
  const report = snapshot && { ...snapshot, checkedAt: snapshot.takenAt };
  const heading = snapshot ? `The past: ${fullTime(snapshot.takenAt)}` : "The past";
  useAnnouncement(heading);
  return (
    <section class="bygone" aria-labelledby="past">
      <div class="moment">
        <h2 id="past">{heading}</h2>
        {snapshot && <FormerVerdict verdict={snapshot.verdict} why="past" />}
        <Link class="button" href={withFilters({ snapshot: undefined })} onFollow={focusNow}>
          Back to now
        </Link>
      </div>
      {report ? (
        <>
          <p class="conclusion">Then: {conclusion(report)}</p>
          <Report report={report} formatter={absoluteTimeFormatter} />
        </>
      ) : failure ? (
        <Notice tone="bad" title={`${failureTitle(failure)}:`}>
          {escapeLines(failure.message)}
        </Notice>
      ) : (
        <p class="waiting">Reading the snapshot…</p>
      )}
    </section>
  );
}
