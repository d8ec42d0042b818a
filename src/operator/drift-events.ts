import { driftCount, isDrift } from "../api/category.ts";
import type { Episode } from "../api/episode.ts";
import type { KubeObject } from "../api/object.ts";
import { type PolicyStatus, policyStatusSchema } from "../api/policy.ts";
import type { Finding, ReportStatus } from "../api/report.ts";
import { advance, type Transition } from "../drift/episode.ts";
import { maskedRemark } from "../drift/mask/differs.ts";
import { member } from "../json/value.ts";
import { cutText } from "../render/lines.ts";
import { describePlace, writersOf } from "./enforce/wording.ts";
import type { EventRecorder, EventInput } from "../engine/event-recorder.ts";
import type { Follower, Pass } from "./follower.ts";
import { keyOf } from "../engine/store.ts";

/** This many findings of this length fit in an Event's message, with the count of the rest. */
const NAMED = 3;
const PLACE_LENGTH = 190;
const WRITERS_LENGTH = 60;

/** Tells, on the policy, when drift starts, changes and ends. The policy's status carries its memory over a restart. */
export class DriftEvents implements Follower {
  readonly #events: Pick<EventRecorder, "record">;
  readonly #known = new Map<string, { uid: string | undefined; episode: Episode | undefined }>();

  constructor(events: Pick<EventRecorder, "record">) {
    this.#events = events;
  }

  follow({ policy, result }: Pass): void {
    const known = this.#episodeOf(policy);
    const step = result.state === "checked" ? advance(known, result.report) : { episode: known };
    this.#known.set(keyOf(policy), { uid: policy.metadata.uid, episode: step.episode });
    if (step.transition && result.state === "checked") {
      this.#events.record(policy, happeningOf(step.transition, result.report, known));
    }
  }

  status(policy: KubeObject): Partial<PolicyStatus> {
    return { drift: this.#episodeOf(policy) };
  }

  forget(key: string): void {
    this.#known.delete(key);
  }

  readonly drifting = (key: string): boolean => this.#known.get(key)?.episode !== undefined;

  #episodeOf(policy: KubeObject): Episode | undefined {
    const known = this.#known.get(keyOf(policy));
    if (known && known.uid === policy.metadata.uid) return known.episode;
    return policyStatusSchema.shape.drift.safeParse(member(policy.status, "drift")).data;
  }
}

function happeningOf(transition: Transition, report: ReportStatus, known: Episode | undefined): EventInput {
  if (transition === "ended") {
    return { type: "Normal", reason: "DriftEnded", message: `The drift that began at ${known?.since} is gone.` };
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
