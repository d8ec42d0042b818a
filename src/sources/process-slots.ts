import { onAbort } from "../async/abort.ts";
import { blockedOn } from "../async/blocked.ts";

/** Who runs a program, and which server it talks to. */
export interface SlotRequest {
  /** The policy's. Unset in the command, which has one user. */
  namespace?: string;
  host?: string;
}

/** How many programs may run at once. */
interface SlotLimits {
  total: number;
  perNamespace: number;
  perHost?: number;
  perNamespaceAndHost?: number;
}

interface Waiter extends SlotRequest {
  start(): void;
  fail(reason: unknown): void;
}

/** Caps subprocesses so that neither one namespace nor one server can take every slot. */
export class ProcessSlots {
  readonly #limits: SlotLimits;
  readonly #running = new Set<SlotRequest>();
  /** In order of arrival. */
  readonly #waiting = new Set<Waiter>();
  /** For each namespace that is waiting, how many slots had been given out when it last got one. */
  readonly #lastServed = new Map<string | undefined, number>();
  #served = 0;

  constructor(limits: SlotLimits) {
    this.#limits = limits;
  }

  async run<T>(request: SlotRequest, signal: AbortSignal, task: () => Promise<T>): Promise<T> {
    const slot = { ...request };
    if (this.#hasRoom(slot)) this.#running.add(slot);
    else await blockedOn(this.#wait(slot, signal), signal);
    try {
      signal.throwIfAborted();
      return await task();
    } finally {
      this.#running.delete(slot);
      this.#startNext();
    }
  }

  /** Rejects the requests that are still waiting for this server. */
  failWaiting(host: string, reason: Error): void {
    for (const waiter of this.#waiting) if (waiter.host === host) waiter.fail(reason);
  }

  #wait(slot: SlotRequest, signal: AbortSignal): Promise<void> {
    let withdraw = () => {};
    return new Promise<void>((resolve, reject) => {
      const waiter: Waiter = {
        ...slot,
        start: () => {
          this.#waiting.delete(waiter);
          this.#running.add(slot);
          resolve();
        },
        fail: (reason) => this.#waiting.delete(waiter) && reject(reason),
      };
      this.#waiting.add(waiter);
      withdraw = onAbort(signal, () => waiter.fail(signal.reason));
    }).finally(() => withdraw());
  }

  /** Namespaces take turns. One freed slot can unblock two waiters, each held back by another limit. */
  #startNext(): void {
    const turnOf = ({ namespace }: SlotRequest) => this.#lastServed.get(namespace) ?? 0;
    for (;;) {
      let next: Waiter | undefined;
      for (const each of this.#waiting) if ((!next || turnOf(each) < turnOf(next)) && this.#hasRoom(each)) next = each;
      if (!next) break;
      this.#lastServed.set(next.namespace, ++this.#served);
      next.start();
    }
    if (this.#waiting.size === 0) this.#lastServed.clear();
  }

  #hasRoom({ namespace, host }: SlotRequest): boolean {
    const { total, perNamespace, perHost = total, perNamespaceAndHost = total } = this.#limits;
    if (this.#running.size >= total) return false;
    const running = [...this.#running];
    const own = running.filter((each) => namespace !== undefined && each.namespace === namespace);
    const atHost = (slots: SlotRequest[]) => slots.filter((each) => each.host === host).length;
    return own.length < perNamespace && atHost(running) < perHost && atHost(own) < perNamespaceAndHost;
  }
}
