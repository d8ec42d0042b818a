import type { Logger } from "pino";
import { hasFailedSource } from "../../api/failed-source.ts";
import { type KubeObject, objectKey } from "../../api/object.ts";
import type { PolicySpec } from "../../api/policy.ts";
import type { Finding, ReportStatus, Uncorrected } from "../../api/report.ts";
import { isRequested } from "../../api/requested-at.ts";
import { toRfc3339 } from "../../api/time.ts";
import { getObject } from "../../kube/objects.ts";
import { POLICIES } from "../../kube/own-kinds.ts";
import { directObserver } from "../../kube/read/reader.ts";
import type { Transport } from "../../kube/transport.ts";
import type { PlanEntry } from "../../resolve/proposal.ts";
import { refusalToRecreate } from "../../resolve/recreate.ts";
import type { ScanSelection } from "../../resolve/selection.ts";
import { type ScanDetails, type ScannedObject, maskedId } from "../../scan/details.ts";
import type { Clock } from "../../async/clock.ts";
import { fitReport } from "../budget.ts";
import type { Checker } from "../../engine/checker.ts";
import type { State, States } from "../conditions.ts";
import type { EventRecorder, EventInput } from "../../engine/event-recorder.ts";
import { keyOf, type Store } from "../../engine/store.ts";
import { correct, namespaceObstacle } from "./correct.ts";
import { CorrectionLog, placeOf } from "./correction-log.ts";
import { enforcementIdentity } from "./mandate.ts";
import { SourceChanges } from "./source-changes.ts";
import { conflictMessage, describePlace, enforceStates, enforcingState, SOURCE_FAILED, writersOf } from "./wording.ts";
import { stillStands, writerFor } from "./writer.ts";

/** An orphan is drift too, but Enforce deletes nothing. */
const CORRECTED: Finding["category"][] = ["changed", "undeclared", "absent", "missing"];

/** What the operator lends to the policies that enforce. */
export interface Authority {
  allowed: boolean;
  graceMs: number;
  transport: Transport;
  policies: Store;
  events: EventRecorder;
  clock: Clock;
  log: Logger;
}

export interface Check {
  report: ReportStatus;
  dueAt: number;
  details: () => ScanDetails;
}

interface Pass {
  policy: KubeObject;
  spec: PolicySpec;
  account: string;
  signal: AbortSignal;
}

/** Corrects one policy's drift after each of its checks. */
export class Enforcer {
  readonly #authority: Authority;
  readonly #checker: Checker;
  readonly #wake: () => void;
  readonly #ledger: CorrectionLog;
  readonly #moves: SourceChanges;
  #generation: number | undefined;

  /** `stored` is the last report of this very policy. `wake` asks for another check. */
  constructor(authority: Authority, checker: Checker, stored: ReportStatus | undefined, wake: () => void) {
    this.#authority = authority;
    this.#checker = checker;
    this.#wake = wake;
    this.#ledger = new CorrectionLog(stored?.enforcement);
    this.#moves = new SourceChanges(stored);
    this.#generation = stored?.policyGeneration;
  }

  /** The findings stay those of the check: a correction shows as Clean only once another check has seen it. */
  async enforce(
    policy: KubeObject,
    spec: PolicySpec,
    check: Check,
    signal: AbortSignal,
  ): Promise<{ report: ReportStatus; dueAt: number; states: States }> {
    if (this.#generation !== policy.metadata.generation) this.#ledger.startAfresh(() => true);
    this.#generation = policy.metadata.generation;
    const began = this.#authority.clock.now();
    const enforcing = await this.#attempt(policy, spec, check, signal);

    const now = this.#authority.clock.now();
    const { uncorrected } = this.#ledger;
    const enforcement = { ...this.#ledger.stored(now), sourcesChangedAt: this.#moves.changedAt };
    const retries = uncorrected.map(({ retryAt = "" }) => Date.parse(retryAt)).filter((at) => at > began);
    return {
      report: fitReport({ ...check.report, enforcement }),
      dueAt: retries.reduce((first, at) => Math.min(first, at), check.dueAt),
      states: enforceStates(enforcing, uncorrected),
    };
  }

  async #attempt(policy: KubeObject, spec: PolicySpec, check: Check, signal: AbortSignal): Promise<State> {
    const mandate = enforcementIdentity(spec, this.#authority.allowed);
    if ("refusal" in mandate) return mandate.refusal;
    const { account } = mandate;
    if (hasFailedSource(check.report.sources)) return SOURCE_FAILED;
    const pass = { policy, spec, account, signal };
    const seen = check.details();
    this.#update(seen, check.report);
    const due = this.#due(pass, seen);
    if (due.size > 0) {
      const keys = new Set(due.values());
      const selection = await this.#checker.confirm(policy, spec, keys, new Date(this.#authority.clock.now()), signal);
      if (hasFailedSource(selection.report.sources)) return SOURCE_FAILED;
      await this.#act(pass, { ...selection, declared: seen.objects }, due);
    }
    return enforcingState(account, this.#ledger.uncorrected);
  }

  #update(seen: ScanDetails, { sources }: ReportStatus): void {
    const moved = this.#moves.look(seen.objects, sources, this.#authority.clock.now());
    const keysOf = (objects: ScannedObject[]) => new Set(objects.map(({ id }) => objectKey(maskedId(seen, id))));
    const redeclared = keysOf(moved);
    this.#ledger.startAfresh((entry) => redeclared.has(objectKey(entry)));
    const unseen = keysOf(seen.objects.filter(({ findings }) => findings[0]?.category === "unobserved"));
    const drift = new Set(seen.objects.flatMap((object) => driftOf(object, seen)).map(placeOf));
    this.#ledger.settle((entry) => !drift.has(placeOf(entry)) && !unseen.has(objectKey(entry)));
  }

  /** The places to correct now, each with the key of its object. What need not be tried costs no request. */
  #due({ policy }: Pass, seen: ScanDetails): Map<string, string> {
    const now = this.#authority.clock.now();
    const due = new Map<string, string>();
    for (const object of seen.objects) {
      const drift = driftOf(object, seen);
      const isDue = (finding: Finding) => this.#ledger.isDue(finding, now, isRequested(policy));
      if (!drift.some(isDue)) continue;
      // Fields that go together are declined one by one, so their backoffs must not keep them apart.
      for (const finding of drift.filter((each) => isDue(each) || this.#ledger.isDeclinedForNow(each))) {
        const blocker = this.#blocker(object, now);
        if (blocker) this.#ledger.leave(finding, blocker);
        else due.set(placeOf(finding), objectKey(object.id));
      }
    }
    return due;
  }

  #blocker(object: ScannedObject, now: number): Pick<Uncorrected, "reason" | "message" | "retryAt"> | undefined {
    const refusal = object.findings[0]?.category === "missing" && refusalToRecreate(object);
    if (refusal) return { reason: "declined", message: refusal };
    if (object.declaration.deploying) return { reason: "waiting", message: "Helm is at work on its release" };
    if (object.findings.some(({ path }) => path === ".metadata.deletionTimestamp")) {
      return { reason: "waiting", message: "the object is being deleted" };
    }
    const until = this.#moves.movedAt(object) + this.#authority.graceMs;
    if (until <= now) return undefined;
    const message = "its source has just changed, and its deployer goes first";
    return { reason: "waiting", message, retryAt: toRfc3339(Math.ceil(until / 1000) * 1000) };
  }

  /** Only drift that was seen before the sources were read again is written, so it is not a newer deployment's. */
  async #act(pass: Pass, selection: ScanSelection, due: ReadonlyMap<string, string>): Promise<void> {
    const { transport, policies, clock } = this.#authority;
    const { policy, account, signal } = pass;
    const obstacles = new Map<string | undefined, string | undefined>();
    const cleared = new Set<string>();
    for (const object of selection.objects) {
      if (!this.#moves.isAsSeen(object) || this.#blocker(object, clock.now())) {
        this.#wake();
        continue;
      }
      const { namespace } = object.id;
      if (namespace !== undefined && !obstacles.has(namespace)) {
        // The obstacle goes into the report, and `admin` reads no Namespace but its own.
        const observer =
          namespace === policy.metadata.namespace ? directObserver(transport) : selection.cluster.observer;
        obstacles.set(namespace, await namespaceObstacle(observer, namespace, signal));
      }
      for (const finding of driftOf(object, selection).filter((each) => due.has(placeOf(each)))) {
        if (this.#clears(policy, finding, obstacles.get(namespace))) cleared.add(placeOf(finding));
      }
    }
    if (cleared.size === 0) return;

    const { namespace, name } = policy.metadata;
    if (!stillStands(policy, await getObject(transport, { resource: POLICIES, namespace, name }, signal))) return;
    const writer = writerFor(transport, policies, policy, account);
    const entries = await correct(selection, (finding) => cleared.has(placeOf(finding)), writer, signal);
    for (const entry of entries) this.#record(pass, entry);
  }

  #clears(policy: KubeObject, finding: Finding, obstacle: string | undefined): boolean {
    const now = this.#authority.clock.now();
    if (obstacle) this.#ledger.backOff(finding, "waiting", obstacle, now);
    else if (this.#ledger.isContested(finding, now)) {
      const message = conflictMessage(finding);
      this.#ledger.leave(finding, { reason: "conflict", message });
      this.#tell(policy, finding, { type: "Warning", reason: "Conflict", message });
    } else return true;
    return false;
  }

  #record({ policy, account }: Pass, { action, finding, message = "" }: PlanEntry): void {
    if (!finding) return;
    const now = this.#authority.clock.now();
    if (action === "reverted" || action === "removed" || action === "created") {
      this.#ledger.corrected(finding, action, now);
      const parts = [
        `${finding.defaultsTo === undefined ? action : "reset to its default"} as ${account}`,
        writersOf(finding) && `it was written by ${writersOf(finding)}`,
        message,
      ];
      this.#tell(policy, finding, { type: "Normal", reason: "Corrected", message: parts.filter(Boolean).join("; ") });
      this.#wake();
    } else if (action === "uncorrectable") {
      this.#ledger.leave(finding, { reason: action, message });
      this.#tell(policy, finding, notCorrected(action));
    } else if (action !== "unchanged") {
      // A revert also declines when it loses a race, so that is not for good either.
      const reason = action === "declined" ? action : "failed";
      if (this.#ledger.backOff(finding, reason, message, now) > 1) return;
      this.#tell(policy, finding, notCorrected(reason));
    }
  }

  #tell(policy: KubeObject, finding: Finding, event: EventInput): void {
    const message = `${describePlace(finding)}: ${event.message}`;
    this.#authority.events.record(policy, { ...event, message });
    this.#authority.log[event.type === "Normal" ? "info" : "warn"]({ policy: keyOf(policy) }, message);
  }
}

function notCorrected(reason: Uncorrected["reason"]): EventInput {
  return { type: "Warning", reason: "NotCorrected", message: `${reason}; the report says why` };
}

function driftOf({ findings }: ScannedObject, { mask }: ScanDetails): Finding[] {
  return findings.filter(({ category }) => CORRECTED.includes(category)).map(mask.finding);
}
