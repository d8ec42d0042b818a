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

/** How long an operator that may not read the role waits before it tries again. */
const REFUSED_MS = 600_000;

export interface AdminRoleDeps {
  transport: Transport;
  informers: SharedInformers;
  direct: Reads;
  clock: Clock;
}

/** The rules of the ClusterRole `admin`: watched from their first use, or else read again when they are old. */
export class AdminRole {
  readonly #deps: AdminRoleDeps;
  readonly #signal: AbortSignal;
  readonly #reader: CachedReader;
  readonly #cache: TtlCache<Json[]>;
  #refusedUntil = 0;

  constructor(deps: AdminRoleDeps, changed: () => void, signal: AbortSignal) {
    this.#deps = deps;
    this.#signal = signal;
    this.#cache = new TtlCache(deps.clock);
    this.#reader = new CachedReader(deps.informers, deps.direct, () => {
      this.#cache.forget();
      changed();
    });
  }

  /** Only a refusal gives the stock rules. Any other failure rejects, since the real ones may be narrower. */
  rules(): Promise<Json[]> {
    return this.#cache.get(ADMIN.name, () => this.#read());
  }

  async #read(): Promise<Json[]> {
    const { transport, clock } = this.#deps;
    if (clock.now() < this.#refusedUntil) return STOCK_ADMIN_RULES;
    const seen = await observeOne(this.#reader.begin({ fresh: false }).observer, ADMIN, this.#signal);
    if (seen.state !== "unobserved") return seen.state === "present" ? listAt(seen.object, "rules") : [];
    if (seen.reason !== "no-credentials") throw new Error(seen.message);
    try {
      // An observation does not tell a missing right from an expired credential.
      return listAt(await getObject(transport, ADMIN, this.#signal), "rules");
    } catch (error) {
      if (!failedWith(error, "forbidden")) throw error;
      this.#reader.release();
      this.#refusedUntil = clock.now() + REFUSED_MS;
      return STOCK_ADMIN_RULES;
    }
  }
}
