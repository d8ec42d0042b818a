import type { FluxSpec } from "../../api/sources.ts";
import { dig } from "../../json/value.ts";
import type { SourceScope } from "../scope.ts";
import { errorAt, type Source } from "../source.ts";
import { loadHelmRelease } from "./helm-release.ts";
import { loadKustomization } from "./kustomization.ts";
import { readFluxObject, referencesOf, remarksOn } from "./objects.ts";

/** What a Flux Kustomization or HelmRelease deploys. */
export function fluxSource(spec: FluxSpec, scope: SourceScope): Source {
  const id = { ...spec, namespace: spec.namespace ?? scope.namespace };
  const origin = `flux ${id.kind} ${id.namespace}/${id.name}`;
  return {
    type: "flux",
    name: [id.kind, spec.namespace, id.name].filter(Boolean).join("/"),
    async load(signal) {
      const context = { scope, origin, signal };
      const object = await readFluxObject(id, context);
      // Here, all of its objects would be missing.
      if (dig(object, "spec", "kubeConfig")) {
        throw errorAt(context, "it deploys to another cluster (spec.kubeConfig). Compare there, with Git or Helm");
      }
      const content = await (id.kind === "HelmRelease" ? loadHelmRelease : loadKustomization)(object, context);
      return {
        ...content,
        message: [...remarksOn(object), content.message].filter(Boolean).join("; "),
        carriers: [...(content.carriers ?? []), ...referencesOf(object)],
      };
    },
  };
}
