import type { PolicySpec } from "../../api/policy.ts";
import type { State } from "../conditions.ts";
import { NO_ACCOUNT, NOT_ALLOWED, REMOTE } from "./wording.ts";

/** The service account that a policy under Enforce writes as, or else the condition that says why it only observes. */
export function enforcementIdentity(spec: PolicySpec, allowed: boolean): { account: string } | { refusal: State } {
  if (spec.cluster?.kubeConfigSecretRef) return { refusal: REMOTE };
  if (!allowed) return { refusal: NOT_ALLOWED };
  return spec.serviceAccountName === undefined ? { refusal: NO_ACCOUNT } : { account: spec.serviceAccountName };
}
