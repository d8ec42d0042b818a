import type { KubeObject } from "../../api/object.ts";
import type { PolicySpec } from "../../api/policy.ts";
import { onAbort } from "../../async/abort.ts";
import type { ClusterView } from "../../kube/read/view.ts";
import type { Clock } from "../../async/clock.ts";
import { AdminRole, type RoleSurroundings } from "./admin-role.ts";
import { type Authorities, AccessCheck } from "./access-check.ts";
import { limitView } from "./filter-view.ts";
import { NamedFlux } from "./named-flux.ts";
import { AccessReviewer } from "./access-reviewer.ts";

/** How often an idle policy's rights are asked for again. */
const AUDIT_MS = 20_000;

/** Cuts a view of the cluster down to what one policy may see. */
export type ViewFilter = (view: ClusterView) => ClusterView;

interface Audit {
  access: AccessCheck;
  onChange: () => void;
  cancel?: () => void;
}

/** Decides what each policy may see. The operator can read much, and a policy's author must not gain that. */
export class Authorizer {
  readonly #trusted: readonly string[];
  readonly #clock: Clock;
  readonly #signal: AbortSignal;
  readonly #authorities: Authorities;
  readonly #audits = new Map<() => void, Audit>();

  constructor(around: RoleSurroundings, trustedNamespaces: readonly string[], signal: AbortSignal) {
    this.#trusted = trustedNamespaces;
    this.#clock = around.clock;
    this.#signal = signal;
    const auditAll = () => this.#audits.forEach((audit) => void this.#audit(audit));
    this.#authorities = {
      admin: new AdminRole(around, auditAll, signal),
      reviews: new AccessReviewer(around.transport, around.clock, signal),
    };
    onAbort(signal, () => this.#audits.forEach(({ onChange }) => this.release(onChange)));
  }

  /** For one check. Until the next with this `onChange`, or its release, it is called when a needed right comes or goes. */
  forCheck(policy: KubeObject, spec: PolicySpec, onChange: () => void, fresh: boolean): ViewFilter {
    this.release(onChange);
    return this.#limit(policy, spec, fresh, (access) => {
      if (this.#signal.aborted) return;
      const audit: Audit = { access, onChange };
      const again = () => {
        audit.cancel = this.#clock.after(AUDIT_MS, () => {
          again();
          void this.#audit(audit);
        });
      };
      again();
      this.#audits.set(onChange, audit);
    });
  }

  /** For the reads that a write will rest on: no remembered review counts. */
  forWrite(policy: KubeObject, spec: PolicySpec): ViewFilter {
    return this.#limit(policy, spec, true);
  }

  release(onChange: () => void): void {
    const audit = this.#audits.get(onChange);
    audit?.cancel?.();
    delete audit?.cancel;
    this.#audits.delete(onChange);
  }

  #limit(policy: KubeObject, spec: PolicySpec, fresh: boolean, keep?: (access: AccessCheck) => void): ViewFilter {
    const home = policy.metadata.namespace ?? "";
    if (this.#trusted.includes(home) || this.#trusted.includes("*")) return (view) => view;
    const access = new AccessCheck(this.#authorities, home, spec, fresh ? this.#clock.now() : undefined);
    const flux = new NamedFlux(home, spec.sources);
    keep?.(access);
    return (view) => limitView(view, access, flux);
  }

  async #audit(audit: Audit): Promise<void> {
    if ((await audit.access.isOutdated()) && audit.cancel) audit.onChange();
  }
}
