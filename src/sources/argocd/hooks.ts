import type { KubeObject } from "../../api/object.ts";
import { textAt } from "../../json/value.ts";

/** Hooks, and objects marked Skip: Argo CD does not keep them as they are declared, nor compare them. */
export function isUncompared({ metadata }: KubeObject): boolean {
  const [own, helm] = ["argocd.argoproj.io/hook", "helm.sh/hook"].map((key) => textAt(metadata, "annotations", key));
  return own !== undefined || (helm !== undefined && helm !== "crd-install");
}
