import { createHash } from "node:crypto";
import { untilAborted } from "../../async/abort.ts";
import type { ResolvedRef } from "./refs.ts";
import { checkOut, fetchCommit, LIMITS } from "./repository.ts";
import { TooLarge } from "./run.ts";
import { newDirectory, remove } from "../workspace.ts";

/** A fetched commit; or why it cannot be used, which another download would not change. */
type CachedRepository = { gitDir: string; bytes: number } | { refusal: TooLarge; bytes: 0 };

const CAPACITY = { bytes: 512 * 2 ** 20, commits: 64 };

/**
 * Fetched commits, shared by all sources with the same URL and the same credentials. Only packs are kept, never a
 * checkout: git notices damage to a pack, while a lost file would pass for a deleted manifest.
 */
export class CommitCache {
  /** The least recently used comes first. */
  readonly #entries = new Map<string, CachedRepository>();
  readonly #locks = new Map<string, Promise<unknown>>();
  readonly #limits;
  readonly #capacity;

  constructor(limits = LIMITS, capacity = CAPACITY) {
    this.#limits = limits;
    this.#capacity = capacity;
  }

  /** Checks the commit out below `directory`, which is the caller's to remove. */
  async checkOut(resolved: ResolvedRef, directory: string, signal: AbortSignal) {
    const { remote, credentials } = resolved.access;
    const key = createHash("sha256")
      .update(JSON.stringify([remote.url, credentials, resolved.commit]))
      .digest("hex");
    try {
      return await this.#withLock(key, signal, () => this.#checkOut(key, resolved, directory, signal));
    } finally {
      await this.#trim();
    }
  }

  async #checkOut(key: string, resolved: ResolvedRef, directory: string, signal: AbortSignal) {
    const known = this.#entries.get(key);
    if (known) {
      this.#entries.delete(key);
      this.#entries.set(key, known);
      if ("refusal" in known) throw known.refusal;
      try {
        return await checkOut(known.gitDir, resolved.commit, directory, this.#limits, signal);
      } catch {
        signal.throwIfAborted();
        await this.#drop(key);
      }
    }
    const gitDir = await newDirectory();
    try {
      const bytes = await fetchCommit(resolved, gitDir, this.#limits, signal);
      const checkout = await checkOut(gitDir, resolved.commit, directory, this.#limits, signal);
      this.#entries.set(key, { gitDir, bytes });
      return checkout;
    } catch (error) {
      if (error instanceof TooLarge) this.#entries.set(key, { refusal: error, bytes: 0 });
      await remove(gitDir);
      throw error;
    }
  }

  /** One at a time for a key, each under its own signal, so that an abort cancels only the caller's own fetch. */
  async #withLock<T>(key: string, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    const before = this.#locks.get(key) ?? Promise.resolve();
    const mine = untilAborted(before, signal).then(work);
    const turn: Promise<unknown> = Promise.allSettled([before, mine]).then(
      () => this.#locks.get(key) === turn && this.#locks.delete(key),
    );
    this.#locks.set(key, turn);
    return mine;
  }

  async #trim(): Promise<void> {
    for (const key of this.#entries.keys()) {
      const bytes = [...this.#entries.values()].reduce((sum, entry) => sum + entry.bytes, 0);
      if (bytes <= this.#capacity.bytes && this.#entries.size <= this.#capacity.commits) return;
      if (!this.#locks.has(key)) await this.#drop(key);
    }
  }

  async #drop(key: string): Promise<void> {
    const entry = this.#entries.get(key);
    this.#entries.delete(key);
    if (entry && "gitDir" in entry) await remove(entry.gitDir);
  }
}
