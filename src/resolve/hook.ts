import type { KubeObject } from "../api/object.ts";
import { textAt } from "../json/value.ts";

const HOOK_ANNOTATIONS = ["helm.sh/hook", "argocd.argoproj.io/hook"];

/** Helm or Argo CD decides when a hook runs. Creating one would run it now. */
export function isHook({ metadata }: KubeObject): boolean {
  return HOOK_ANNOTATIONS.some((key) => textAt(metadata, "annotations", key) !== undefined);
}
