import type { PolicySpec } from "../../api/policy.ts";
import type { Snapshot } from "../../api/snapshot.ts";
import { changesBetween } from "../../drift/history/changes.ts";
import type { Clock } from "../../async/clock.ts";
import type { Shelf } from "./shelf.ts";

/** A policy gets this many snapshots at once, and then one for each `PACE_MS`. */
const BURST = 10;
const PACE_MS = 30_000;
const FIRST_RETRY_MS = 2000;
const LAST_RETRY_MS = 600_000;

/** A result, whole and with its changes. */
export interface Version {
  snapshot: Snapshot;
  fingerprint: string | undefined;
}

/** Stores a policy's newest result in the background, at a bounded rate. A result that waits gives way to the next. */
export class Scribe {
  readonly #shelf: Shelf;
  readonly #clock: Clock;
  readonly #told: (error?: unknown) => void;
  /** The last one that is stored, or is being stored. */
  #base: Version | undefined;
  #head: Version | undefined;
  #history: PolicySpec["history"];
  #pacedUntil = 0;
  #failures = 0;
  #state: "idle" | "busy" | "stopped" = "idle";
  #relist = false;
  #cancel?: () => void;

  /** `told` hears how each round of requests ended. */
  constructor(shelf: Shelf, base: Version | undefined, clock: Clock, told: (error?: unknown) => void) {
    this.#shelf = shelf;
    this.#base = base;
    this.#head = base;
    this.#clock = clock;
    this.#told = told;
  }

  /** The snapshot that has this result, or will. `take` is called only for a new one. */
  note(fingerprint: string, take: (previous: Snapshot | undefined) => Snapshot): Snapshot {
    const known = [this.#head, this.#base].find((version) => version?.fingerprint === fingerprint);
    this.#head = known ?? this.#against(this.#base, { snapshot: take(this.#base?.snapshot), fingerprint });
    return this.#head.snapshot;
  }

  /** When `asked`, a pending retry is not waited for, and a snapshot that was deleted is written again. */
  flush(history: PolicySpec["history"], asked = false): void {
    this.#history = history;
    this.#relist ||= asked;
    if (this.#state === "idle" && (asked || this.#failures === 0)) void this.#run();
  }

  stop(): void {
    this.#state = "stopped";
    this.#cancel?.();
  }

  async #run(): Promise<void> {
    this.#cancel?.();
    this.#state = "busy";
    const failure = await this.#work().then(
      () => undefined,
      (error: unknown) => ({ error }),
    );
    if (this.#stopped()) return;
    this.#state = "idle";
    this.#failures = failure ? this.#failures + 1 : 0;
    this.#told(failure?.error);
    if (!failure && !this.#unstored() && !this.#relist) return;
    const delay = failure ? Math.min(FIRST_RETRY_MS * 2 ** (this.#failures - 1), LAST_RETRY_MS) : this.#wait();
    this.#cancel = this.#clock.after(delay, () => void this.#run());
  }

  async #work(): Promise<void> {
    if (this.#relist) {
      this.#relist = false;
      await this.#shelf.refresh();
    }
    // Pruning comes first too, so that without the right to delete, the count still stops growing.
    await this.#shelf.prune(this.#history, this.#clock.now());
    const [base, head] = [this.#base, this.#head];
    if (this.#stopped() || !head?.fingerprint || !this.#unstored() || this.#wait() > 0) return;
    this.#base = head;
    try {
      await this.#shelf.add(head.snapshot, head.fingerprint);
    } catch (error) {
      this.#base = base;
      if (this.#head && this.#head !== head) this.#head = this.#against(base, this.#head);
      throw error;
    }
    this.#pacedUntil = Math.max(this.#pacedUntil, this.#clock.now()) + PACE_MS;
    if (!this.#stopped()) await this.#shelf.prune(this.#history, this.#clock.now());
  }

  #against(base: Version | undefined, { snapshot, fingerprint }: Version): Version {
    return { snapshot: { ...snapshot, changes: changesBetween(base?.snapshot, snapshot) }, fingerprint };
  }

  #unstored(): boolean {
    return this.#head?.fingerprint !== undefined && this.#head.fingerprint !== this.#shelf.latest?.fingerprint;
  }

  #stopped(): boolean {
    return this.#state === "stopped";
  }

  #wait(): number {
    return Math.max(0, this.#pacedUntil - (BURST - 1) * PACE_MS - this.#clock.now());
  }
}
