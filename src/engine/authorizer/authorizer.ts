import type { KubeObject } from "../../api/object.ts";
import type { PolicySpec } from "../../api/policy.ts";
import { onAbort } from "../../async/abort.ts";
import type { ClusterView } from "../../kube/read/view.ts";
import type { Clock } from "../../async/clock.ts";
import { AdminRole, type AdminRoleDeps } from "./admin-role.ts";
import { type AccessCheckDeps, AccessCheck } from "./access-check.ts";
import { filterView } from "./filter-view.ts";
import { NamedFlux } from "./named-flux.ts";
import { AccessReviewer } from "./access-reviewer.ts";

/** How often an idle policy's access reviews are repeated. */
const RECHECK_MS = 20_000;

/** Cuts a view of the cluster down to what one policy may see. */
export type ViewFilter = (view: ClusterView) => ClusterView;

interface AccessWatch {
  access: AccessCheck;
  onChange: () => void;
  cancel?: () => void;
}

/** Decides what each policy may see. The operator can read much, and a policy's author must not gain that. */
export class Authorizer {
  readonly #trusted: readonly string[];
  readonly #clock: Clock;
  readonly #signal: AbortSignal;
  readonly #accessDeps: AccessCheckDeps;
  readonly #watches = new Map<() => void, AccessWatch>();

  constructor(deps: AdminRoleDeps, trustedNamespaces: readonly string[], signal: AbortSignal) {
    this.#trusted = trustedNamespaces;
    this.#clock = deps.clock;
    this.#signal = signal;
    const recheckAll = () => this.#watches.forEach((watch) => void this.#recheck(watch));
    this.#accessDeps = {
      admin: new AdminRole(deps, recheckAll, signal),
      reviews: new AccessReviewer(deps.transport, deps.clock, signal),
    };
    onAbort(signal, () => this.#watches.forEach(({ onChange }) => this.release(onChange)));
  }

  /** For one check. Until the next with this `onChange`, or its release, it is called when a right that it needs changes. */
  forCheck(policy: KubeObject, spec: PolicySpec, onChange: () => void, fresh: boolean): ViewFilter {
    this.release(onChange);
    return this.#filter(policy, spec, fresh, (access) => {
      if (this.#signal.aborted) return;
      const watch: AccessWatch = { access, onChange };
      const again = () => {
        watch.cancel = this.#clock.after(RECHECK_MS, () => {
          again();
          void this.#recheck(watch);
        });
      };
      again();
      this.#watches.set(onChange, watch);
    });
  }

  /** For the reads that decide a write: no cached review is used. */
  forWrite(policy: KubeObject, spec: PolicySpec): ViewFilter {
    return this.#filter(policy, spec, true);
  }

  release(onChange: () => void): void {
    const watch = this.#watches.get(onChange);
    watch?.cancel?.();
    delete watch?.cancel;
    this.#watches.delete(onChange);
  }

  #filter(policy: KubeObject, spec: PolicySpec, fresh: boolean, keep?: (access: AccessCheck) => void): ViewFilter {
    const home = policy.metadata.namespace ?? "";
    if (this.#trusted.includes(home) || this.#trusted.includes("*")) return (view) => view;
    const access = new AccessCheck(this.#accessDeps, home, spec, fresh ? this.#clock.now() : undefined);
    const flux = new NamedFlux(home, spec.sources);
    keep?.(access);
    return (view) => filterView(view, access, flux);
  }

  async #recheck(watch: AccessWatch): Promise<void> {
    if ((await watch.access.isOutdated()) && watch.cancel) watch.onChange();
  }
}
