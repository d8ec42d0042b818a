// Helm never upgrades a chart's crds/, but helm-controller does under `crds: CreateReplace`.
import { conditionOf, type KubeObject } from "../../api/object.ts";
import { dig, textAt } from "../../json/value.ts";
import type { CrdHandling } from "../helm/crds.ts";

export function crdHandlingOf(helmRelease: KubeObject): CrdHandling | undefined {
  const replaces = (action: string) => textAt(helmRelease, "spec", action, "crds") === "CreateReplace";
  if (!replaces("install") && !replaces("upgrade")) return undefined;
  // The CRDs are written before Helm stores the revision, which an upgrade that fails early never does.
  const ready = conditionOf(helmRelease, "Ready");
  const isSettled =
    dig(ready, "status") === "True" && dig(ready, "observedGeneration") === helmRelease.metadata.generation;
  const skipsInstall =
    textAt(helmRelease, "spec", "install", "crds") === "Skip" ||
    dig(helmRelease, "spec", "install", "skipCRDs") === true;
  return (revision) => {
    if (replaces(revision === 1 ? "install" : "upgrade")) return isSettled ? "replaced" : "created";
    return revision === 1 && !skipsInstall ? "created" : undefined;
  };
}
