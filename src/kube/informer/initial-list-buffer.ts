import type { KubeObject } from "../../api/object.ts";
import { parseJson, stringifyJson } from "../../json/text.ts";

const UNCLAIMED_MS = 15_000;

/** The room that the spares of all watches share. */
export interface BufferBudget {
  characters: number;
}

/**
 * What a first list held beyond the names that were asked for. At start-up most policies are still in the queue, and
 * would each pay a request for every object. Kept as text, which is far smaller, and only while claims keep coming.
 */
export class InitialListBuffer {
  readonly #room: BufferBudget;
  readonly #texts = new Map<string, string>();
  #expiry: NodeJS.Timeout | undefined;

  constructor(room: BufferBudget) {
    this.#room = room;
  }

  put(key: string, object: KubeObject): void {
    this.drop(key);
    const text = stringifyJson(object);
    if (text.length > this.#room.characters) return;
    this.#room.characters -= text.length;
    this.#texts.set(key, text);
    this.#expiry = this.#expiry?.refresh() ?? setTimeout(() => this.clear(), UNCLAIMED_MS).unref();
  }

  claim(key: string): KubeObject | undefined {
    const text = this.#texts.get(key);
    if (text === undefined) return undefined;
    this.drop(key);
    this.#expiry?.refresh();
    return parseJson(text) as KubeObject;
  }

  drop(key: string): void {
    this.#room.characters += this.#texts.get(key)?.length ?? 0;
    this.#texts.delete(key);
  }

  clear(): void {
    for (const key of this.#texts.keys()) this.drop(key);
    clearTimeout(this.#expiry);
    this.#expiry = undefined;
  }
}
