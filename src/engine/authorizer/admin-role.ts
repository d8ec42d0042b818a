import { type Json, listAt } from "../../json/value.ts";
import { type Reads, CachedReader } from "../../kube/informer/cached-reader.ts";
import type { SharedInformers } from "../../kube/informer/shared-informers.ts";
import { failedWith } from "../../kube/errors.ts";
import { getObject } from "../../kube/objects.ts";
import { observeOne } from "../../kube/read/observation.ts";
import type { Address } from "../../kube/resource.ts";
import type { Transport } from "../../kube/transport.ts";
import type { Clock } from "../../async/clock.ts";
import { TtlCache } from "../../async/ttl-cache.ts";
import { STOCK_ADMIN_RULES } from "./rules.ts";

const ADMIN: Address = {
  resource: {
    apiVersion: "rbac.authorization.k8s.io/v1",
    kind: "ClusterRole",
    plural: "clusterroles",
    namespaced: false,
  },
  name: "admin",
};

/** An operator that may not read the role is not refused again sooner. */
const REFUSED_MS = 600_000;

export interface RoleSurroundings {
  transport: Transport;
  informers: SharedInformers;
  direct: Reads;
  clock: Clock;
}

/** The rules of the ClusterRole `admin`: watched from their first use, or else read again when they are old. */
export class AdminRole {
  readonly #around: RoleSurroundings;
  readonly #signal: AbortSignal;
  readonly #subscription: CachedReader;
  readonly #answers: TtlCache<readonly Json[]>;
  #refusedUntil = 0;

  constructor(around: RoleSurroundings, changed: () => void, signal: AbortSignal) {
    this.#around = around;
    this.#signal = signal;
    this.#answers = new TtlCache(around.clock);
    this.#subscription = new CachedReader(around.informers, around.direct, () => {
      this.#answers.forget();
      changed();
    });
  }

  /** Only a refusal gives the stock rules. Any other failure rejects, since the real ones may be narrower. */
  rules(): Promise<readonly Json[]> {
    return this.#answers.get(ADMIN.name, () => this.#read());
  }

  async #read(): Promise<readonly Json[]> {
    const { transport, clock } = this.#around;
    if (clock.now() < this.#refusedUntil) return STOCK_ADMIN_RULES;
    const seen = await observeOne(this.#subscription.begin({ fresh: false }).observer, ADMIN, this.#signal);
    if (seen.state !== "unobserved") return seen.state === "present" ? listAt(seen.object, "rules") : [];
    if (seen.reason !== "no-credentials") throw new Error(seen.message);
    try {
      // An observation does not tell a missing right from an expired credential.
      return listAt(await getObject(transport, ADMIN, this.#signal), "rules");
    } catch (error) {
      if (!failedWith(error, "forbidden")) throw error;
      this.#subscription.release();
      this.#refusedUntil = clock.now() + REFUSED_MS;
      return STOCK_ADMIN_RULES;
    }
  }
}
