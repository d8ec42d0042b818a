import { driftCount, isDrift } from "../api/category.ts";
import type { Episode } from "../api/episode.ts";
import type { KubeObject } from "../api/object.ts";
import type { Finding, ReportStatus } from "../api/report.ts";
import { advance, type Transition } from "../drift/episode.ts";
import { maskedRemark } from "../drift/mask/differs.ts";
import { cutText } from "../render/lines.ts";
import { describePlace, writersOf } from "./enforce/conditions.ts";
import type { EventRecorder, EventInput } from "../engine/event-recorder.ts";

/** This many findings of this length fit in an Event's message, with the count of the rest. */
const NAMED = 3;
const PLACE_LENGTH = 190;
const WRITERS_LENGTH = 60;

/** Records an Event on the policy if its drift has started, changed or ended, and returns the episode as it is now. */
export function recordDriftEvent(
  events: Pick<EventRecorder, "record">,
  policy: KubeObject,
  before: Episode | undefined,
  report: ReportStatus,
): Episode | undefined {
  const { transition, episode } = advance(before, report);
  if (transition) events.record(policy, eventFor(transition, report, before));
  return episode;
}

function eventFor(transition: Transition, report: ReportStatus, before: Episode | undefined): EventInput {
  if (transition === "ended") {
    return { type: "Normal", reason: "DriftEnded", message: `The drift that began at ${before?.since} is gone.` };
  }
  const named = report.findings
    .filter(isDrift)
    .sort((a, b) => (b.since ?? "").localeCompare(a.since ?? ""))
    .slice(0, NAMED);
  const rest = driftCount(report.summary) - named.length;
  const parts = [...named.map(describeDrift), ...(rest > 0 ? [`and ${rest} more`] : [])];
  const message = `${parts.join("; ")}${report.complete ? "" : "; the check was incomplete"}`;
  return { type: "Warning", reason: transition === "started" ? "DriftStarted" : "DriftChanged", message };
}

function describeDrift(finding: Finding): string {
  const writers = cutText(writersOf(finding), WRITERS_LENGTH);
  const text = `${cutText(describePlace(finding), PLACE_LENGTH)}: ${finding.category}${maskedRemark(finding)}`;
  // Whoever writes an object chooses its keys and its manager's name, and a terminal shows the message.
  return (writers ? `${text}, written by ${writers}` : text).replace(/\p{Cc}/gu, " ");
}
