import type { KubeObject } from "../../api/object.ts";
import { parseJson, stringifyJson } from "../../json/text.ts";

const IDLE_MS = 15_000;
const MIN_CHARACTERS = 8 * 2 ** 20;
const MAX_CHARACTERS = 64 * 2 ** 20;
const CHARACTERS_PER_READER = 32 * 1024;

/** The space that all buffers share. It grows with the readers that may come, never with what the cluster holds. */
export class BufferBudget {
  used = 0;
  readonly #readerCount: () => number;

  constructor(readerCount: () => number) {
    this.#readerCount = readerCount;
  }

  get free(): number {
    return Math.min(MIN_CHARACTERS + CHARACTERS_PER_READER * this.#readerCount(), MAX_CHARACTERS) - this.used;
  }
}

/**
 * The objects of an initial list that have no subscriber yet. At startup most policies are still in the queue, and would
 * otherwise send a request for each object. They are kept as text, which is far smaller, until none is taken for a while.
 */
export class InitialListBuffer {
  readonly #budget: BufferBudget;
  readonly #texts = new Map<string, string>();
  #expiry: NodeJS.Timeout | undefined;

  constructor(budget: BufferBudget) {
    this.#budget = budget;
  }

  put(key: string, object: KubeObject): void {
    this.drop(key);
    const text = stringifyJson(object);
    if (text.length > this.#budget.free) return;
    this.#budget.used += text.length;
    this.#texts.set(key, text);
    this.#expiry = this.#expiry?.refresh() ?? setTimeout(() => this.clear(), IDLE_MS).unref();
  }

  take(key: string): KubeObject | undefined {
    const text = this.#texts.get(key);
    if (text === undefined) return undefined;
    this.drop(key);
    this.#expiry?.refresh();
    return parseJson(text) as KubeObject;
  }

  drop(key: string): void {
    this.#budget.used -= this.#texts.get(key)?.length ?? 0;
    this.#texts.delete(key);
  }

  clear(): void {
    for (const key of this.#texts.keys()) this.drop(key);
    clearTimeout(this.#expiry);
    this.#expiry = undefined;
  }
}
