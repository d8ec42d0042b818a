import type { KubeObject } from "../../api/object.ts";
import { deployerKey, names, trackingOf } from "../../sources/discover/tracking.ts";
import type { Declaration, Deployer } from "../../sources/source.ts";

/** Argo CD's tracking names no namespace for an Application in its own, which is taken to be one of these. */
const ARGOCD_NAMESPACES = ["argocd", "openshift-gitops"];

/** Whether a live object names the deployer of a declaration so exactly that no other namespace's record could fit. */
export function provesDeployer(live: KubeObject, { deployer, release }: Declaration, recordIn: string): boolean {
  const helm: Deployer | undefined = release ? { type: "Helm", namespace: recordIn, name: release } : undefined;
  const wanted = [deployer, helm].flatMap((each) => (each?.namespace === recordIn ? deployerKey(each) : []));
  const fitsLoosely = ARGOCD_NAMESPACES.includes(recordIn) || live.metadata.namespace === recordIn;
  return trackingOf(live).some(
    (tracking) =>
      [tracking, tracking.release].some((each) => each && wanted.includes(deployerKey(each))) ||
      (fitsLoosely && deployer?.type === "Application" && names(tracking, deployer)),
  );
}
