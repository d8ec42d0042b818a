import type { Logger } from "pino";
import type { KubeObject } from "../../api/object.ts";
import type { PolicySpec } from "../../api/policy.ts";
import type { ReportStatus } from "../../api/report.ts";
import type { Snapshot } from "../../api/snapshot.ts";
import { withAges } from "../../drift/history/ages.ts";
import { fingerprintOf, type ObservedState, snapshotOf } from "../../drift/history/snapshot.ts";
import { failedWith } from "../../kube/errors.ts";
import { INSTALL_CRDS } from "../../kube/own-kinds.ts";
import type { Clock } from "../../async/clock.ts";
import { safeMessage } from "../../engine/log.ts";
import { keyOf } from "../../engine/store.ts";
import type { SnapshotMetadata } from "./snapshot-client.ts";
import { Scribe, type Version } from "./scribe.ts";
import { NewerHistory, Shelf, type Stored } from "./shelf.ts";

/** How long a policy's first check waits for its history. After that the report goes without, and is redone. */
const PATIENCE_MS = 1000;
/** History that could not be read is not tried again sooner, unless a check is asked for. */
export const REOPEN_MS = 60_000;

export interface Surroundings {
  archive: Stored;
  entriesOf(policy: KubeObject, stored: ReportStatus | undefined, fresh: boolean): Promise<SnapshotMetadata[]>;
  clock: Clock;
  log: Logger;
  /** Asks for another check of a policy. */
  recheck(key: string): void;
}

/** The history of one policy. It has the latest result in memory, and of the others only their metadata. */
export class Chronicle {
  readonly uid: string | undefined;
  readonly #around: Surroundings;
  readonly #policy: KubeObject;
  /** The report that an earlier run left, until the history has been read. */
  #inherited: ReportStatus | undefined;
  #scribe?: Scribe;
  /** Knows the age of findings that the inherited report does not have. */
  #ages?: (report: ReportStatus) => ReportStatus;
  #opening = false;
  #reopenAt = 0;
  #problem?: string;
  #stopped = false;

  constructor(around: Surroundings, policy: KubeObject, inherited: ReportStatus | undefined) {
    const { name, namespace, uid } = policy.metadata;
    this.uid = uid;
    this.#around = around;
    this.#policy = { apiVersion: policy.apiVersion, kind: policy.kind, metadata: { name, namespace, uid } };
    this.#inherited = inherited;
  }

  /** The report with its `changes`, or with a warning that says why it has none. It stores nothing. */
  async review(scanned: ReportStatus, seen: ObservedState, asked: boolean): Promise<ReportStatus> {
    const due = asked || this.#around.clock.now() >= this.#reopenAt;
    if (!this.#scribe && !this.#opening && due) await this.#openPatiently(scanned, seen, asked);
    const report = this.#ages?.(scanned) ?? scanned;
    this.#ages = undefined;
    const snapshot = this.#scribe?.note(fingerprintOf(report, seen), (previous) => snapshotOf(report, seen, previous));
    const warnings = this.#problem ? [...(report.warnings ?? []), this.#problem] : report.warnings;
    return { ...report, changes: snapshot?.changes, warnings };
  }

  flush(history: PolicySpec["history"], asked: boolean): void {
    this.#scribe?.flush(history, asked);
  }

  stop(): void {
    this.#stopped = true;
    this.#scribe?.stop();
  }

  #openPatiently(report: ReportStatus, seen: ObservedState, asked: boolean): Promise<void> {
    const { clock } = this.#around;
    this.#opening = true;
    return new Promise((resolve) => {
      let late = false;
      const cancel = clock.after(PATIENCE_MS, () => {
        late = true;
        resolve();
      });
      void this.#open(report, seen, asked)
        .then(
          () => this.#complain(undefined),
          (error: unknown) => {
            this.#reopenAt = isLasting(error) ? clock.now() + REOPEN_MS : 0;
            return this.#complain(error);
          },
        )
        .then((news) => {
          this.#opening = false;
          cancel();
          resolve();
          if (late && (news || this.#scribe)) this.#recheck();
        });
    });
  }

  async #open(report: ReportStatus, seen: ObservedState, asked: boolean): Promise<void> {
    const { archive, clock } = this.#around;
    const entries = await this.#around.entriesOf(this.#policy, this.#inherited, asked || this.#reopenAt > 0);
    const shelf = new Shelf(archive, this.#policy, entries);
    const base = this.#unchanged(shelf.latest, report, seen) ?? (await this.#read(shelf, report, seen));
    if (this.#stopped) return;
    this.#inherited = undefined;
    this.#scribe = new Scribe(shelf, base, clock, (error) => {
      // A passing failure is retried, and is not worth a check.
      if (error !== undefined && !isLasting(error)) this.#around.log.debug(this.#facts(), problemOf(error));
      else if (this.#complain(error)) this.#recheck();
    });
  }

  /** The latest snapshot need not be read when this check has the same result. */
  #unchanged(latest: SnapshotMetadata | undefined, report: ReportStatus, seen: ObservedState): Version | undefined {
    const changes = this.#inherited?.changes;
    if (!latest || !report.complete || !changes || Date.parse(changes.to) !== latest.takenAt) return undefined;
    const { fingerprint } = latest;
    if (fingerprint !== fingerprintOf(report, seen)) return undefined;
    return { snapshot: { ...snapshotOf(report, seen, undefined), takenAt: changes.to, changes }, fingerprint };
  }

  async #read(shelf: Shelf, report: ReportStatus, seen: ObservedState): Promise<Version | undefined> {
    const stored = await shelf.read((name) =>
      this.#around.log.warn(this.#facts(), `DriftSnapshot ${name} is corrupt or gone, and is passed over`),
    );
    if (!stored) return undefined;
    const { omitted, findings } = this.#inherited ?? {};
    if (omitted !== 0) this.#ages = (later) => withAges(later, stored, findings);
    const aged = this.#ages?.(report) ?? report;
    const fingerprint = shelf.latest?.fingerprint;
    if (fingerprint !== fingerprintOf(aged, seen)) return { snapshot: stored, fingerprint };
    // The same result, without what the stored form had to leave out.
    const whole: Snapshot = { ...snapshotOf(aged, seen, stored), takenAt: stored.takenAt, changes: stored.changes };
    return { snapshot: whole, fingerprint };
  }

  /** Whether the report now has something else to say. */
  #complain(error: unknown): boolean {
    const problem = error === undefined ? undefined : problemOf(error);
    if (problem === this.#problem || this.#stopped) return false;
    this.#problem = problem;
    if (problem) this.#around.log.warn(this.#facts(), problem);
    return true;
  }

  #recheck(): void {
    if (!this.#stopped) this.#around.recheck(keyOf(this.#policy));
  }

  #facts() {
    return { policy: keyOf(this.#policy) };
  }
}

function isLasting(error: unknown): boolean {
  return error instanceof NewerHistory || failedWith(error, "forbidden", "not-found", "invalid");
}

function problemOf(error: unknown): string {
  const cause = failedWith(error, "not-found")
    ? `the DriftSnapshot CRD is not installed; run: ${INSTALL_CRDS}`
    : error instanceof NewerHistory
      ? error.message
      : safeMessage(error);
  return `History is not kept: ${cause}`;
}
