// Declared objects that are not meant to stay in the cluster: hooks, Jobs with a TTL, and those with a generated name.
import type { KubeObject } from "../api/object.ts";
import { dig, textAt } from "../json/value.ts";
import { kindKey } from "../kube/read/list-kinds.ts";
import type { Unobserved } from "../kube/read/observation.ts";
import { hasGeneratedName } from "../sources/manifest/generated-name.ts";
import type { Declaration } from "../sources/source.ts";

export interface Lifecycle {
  declaration: Declaration;
  /** Reported in place of `missing`. The declaration is then `optional`, so no write creates the object. */
  whenGone?: Unobserved;
  /** A Job with a TTL, which `apply` may still be asked to create. */
  expires?: true;
}

const DEPLOYERS = [
  {
    name: "Argo CD",
    events: "argocd.argoproj.io/hook",
    everyDeploy: ["presync", "sync", "postsync"],
    deletePolicy: "argocd.argoproj.io/hook-delete-policy",
    onSuccess: "hooksucceeded",
  },
  {
    name: "Helm",
    events: "helm.sh/hook",
    everyDeploy: ["pre-upgrade", "post-upgrade"],
    deletePolicy: "helm.sh/hook-delete-policy",
    onSuccess: "hook-succeeded",
  },
];

const filtered = (message: string): Unobserved => ({ state: "unobserved", reason: "filtered", message });

export function lifecycleOf(declaration: Declaration): Lifecycle {
  const { object } = declaration;
  const never = (why: string) => ({ declaration: { ...declaration, unobserved: filtered(why) } });
  const whileLive = (why: string) => ({ declaration: { ...declaration, optional: true }, whenGone: filtered(why) });
  if (hasGeneratedName(object)) return never("it has only generateName, so no live object can be matched to it");
  if (declaration.optional) return { declaration };
  if (declaration.whenGone) return { declaration: { ...declaration, optional: true }, whenGone: declaration.whenGone };
  const hook = knowsItsHooks(declaration) ? undefined : hookOf(object);
  if (hook?.staysCurrent) return whileLive(`this ${hook.deployer} hook is not in the cluster, which is no drift`);
  if (hook) return never(`this ${hook.deployer} hook is not kept up to date in the cluster`);
  if (kindKey(object) === "batch/Job" && typeof dig(object, "spec", "ttlSecondsAfterFinished") === "number") {
    const why = "this Job is not there, as ttlSecondsAfterFinished allows; to run it, name it in an apply";
    return { ...whileLive(why), expires: true };
  }
  return { declaration };
}

/** A deployer's record says which objects are hooks. To Flux and to `kubectl apply`, a hook is like any other. */
function knowsItsHooks({ object, release, redeclare, deployer }: Declaration): boolean {
  const flux = textAt(object.metadata, "labels", "kustomize.toolkit.fluxcd.io/name");
  return (release ?? redeclare ?? deployer ?? flux) !== undefined;
}

/** A hook stays current only if every deploy recreates it and keeps it. Any other live hook is from an earlier run. */
function hookOf(object: KubeObject): { deployer: string; staysCurrent: boolean } | undefined {
  const listed = (key: string) =>
    (textAt(object.metadata, "annotations", key) ?? "").split(",").flatMap((word) => word.trim().toLowerCase() || []);
  const deployer = DEPLOYERS.find(({ events }) => listed(events).length > 0);
  if (!deployer) return undefined;
  const staysCurrent =
    !["batch/Job", "/Pod"].includes(kindKey(object)) &&
    listed(deployer.events).some((event) => deployer.everyDeploy.includes(event)) &&
    !DEPLOYERS.some(({ deletePolicy, onSuccess }) => listed(deletePolicy).includes(onSuccess));
  return { deployer: deployer.name, staysCurrent };
}
