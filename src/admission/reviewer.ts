import type { Logger } from "pino";
import { equal } from "../json/value.ts";
import type { EventRecorder } from "../engine/event-recorder.ts";
import { stackFrames, safeMessage } from "../engine/log.ts";
import type { Clock } from "../async/clock.ts";
import { maskedId } from "../scan/details.ts";
import type { IndexedDeclaration, DeclarationIndex } from "./declaration-index.ts";
import { isDeployer } from "./deployers.ts";
import { type Effect, effectOf } from "./effect.ts";
import type { Deployers } from "./options.ts";
import type { AdmissionRequest } from "./request.ts";
import { eventOf, type PolicyEffect, warningsOf } from "./wording.ts";

/** The writer waits for each comparison, and a tenant chooses how many policies declare one object. */
const POLICIES_PER_WRITE = 10;

interface Surroundings {
  covers: Pick<DeclarationIndex, "of">;
  events: Pick<EventRecorder, "record">;
  deployers: Deployers | undefined;
  clock: Clock;
  log: Pick<Logger, "error">;
}

/** The warnings for a write. It makes no request and never throws; the Events are sent later. */
export function review(request: AdmissionRequest, around: Surroundings): string[] {
  const { covers, deployers, clock, log } = around;
  try {
    const subject = request.object ?? request.oldObject;
    if (!subject || isDeployer(request.userInfo, deployers)) return [];
    const now = new Date(clock.now());
    const rulings = covers
      .of(request.resource, subject.metadata)
      .slice(0, POLICIES_PER_WRITE)
      .flatMap((cover) => {
        const whole = effectOf(request, cover, now);
        const effect = whole && request.dryRun ? withoutGuesses(whole, cover) : whole;
        return effect ? [{ cover, effect }] : [];
      });
    if (!request.dryRun) for (const ruling of rulings) record(request, ruling, around);
    return warningsOf(rulings);
  } catch (error) {
    log.error({ stack: stackFrames(error) }, `a write was let through without a review: ${safeMessage(error)}`);
    return [];
  }
}

/** A dry run leaves no trace, so whether it warns must not tell if a guess at a hidden value was right. */
function withoutGuesses(effect: Effect, { foreign }: IndexedDeclaration): Effect {
  if (effect.type === "deletes") return effect;
  const departures = effect.departures.filter(
    ({ finding, agreed }) => agreed || !(foreign || (finding.masked && finding.category === "changed")),
  );
  return { ...effect, departures };
}

function record(request: AdmissionRequest, ruling: PolicyEffect, { events }: Surroundings): void {
  const { id } = ruling.cover.object;
  // An Event must spell out the name of its object, and this one came from a Secret.
  if (!equal({ ...maskedId(ruling.cover, id) }, { ...id })) return;
  const { apiVersion, kind, namespace, name } = id;
  const { uid } = (request.oldObject ?? request.object)?.metadata ?? {};
  const event = eventOf(request.userInfo.username ?? "an unknown user", request.operation, ruling);
  events.record({ apiVersion, kind, metadata: { namespace, name, uid } }, event);
}
