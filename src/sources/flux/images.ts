// An entry of `spec.images` is merged into the kustomization's entry of the same name since kustomize-controller
// 1.9.4. Earlier versions replace that entry.
import type { KubeObject } from "../../api/object.ts";
import { someText } from "../../json/search.ts";
import { entriesOf, equal, type Json, listAt, member, objectAt, textAt } from "../../json/value.ts";
import { observeOne } from "../../kube/read/observation.ts";
import type { Declaration } from "../source.ts";
import type { FluxContext } from "./objects.ts";

export type ImageRule = "merge" | "replace";

const FIRST_TO_MERGE = "1.9.4";
const CONTROLLER = {
  resource: { apiVersion: "apps/v1", kind: "Deployment", plural: "deployments", namespaced: true },
  namespace: "flux-system",
  name: "kustomize-controller",
};

export function overlayImages(base: Json[], overrides: Json[], rule: ImageRule): Json[] {
  return overrides.reduce<Json[]>((images, image) => {
    const at = images.findIndex((other) => member(other, "name") === member(image, "name"));
    if (at < 0) return [...images, image];
    return images.with(at, rule === "merge" ? merged(images[at], image) : image);
  }, base);
}

/** A tag and a digest are one choice: setting either drops both of the old ones. */
function merged(base: Json | undefined, image: Json): Json {
  const given = Object.fromEntries(entriesOf(image).filter(([, value]) => value !== ""));
  const dropped = given.newTag || given.digest ? ["newTag", "digest"] : [];
  return { ...Object.fromEntries(entriesOf(base).filter(([key]) => !dropped.includes(key))), ...given };
}

/** By the image tag of the controller. Undefined if that cannot be read, or is no version. */
export async function installedImageRule({ scope, signal }: FluxContext): Promise<ImageRule | undefined> {
  const answer = await observeOne(scope.cluster.observer, CONTROLLER, signal);
  if (answer.state !== "present") return undefined;
  const [version] = listAt(answer.object, "spec", "template", "spec", "containers").flatMap(
    (container) => /kustomize-controller:v?(\d+\.\d+\.\d+)/.exec(textAt(container, "image") ?? "")?.[1] ?? [],
  );
  if (!version) return undefined;
  return version.localeCompare(FIRST_TO_MERGE, "en", { numeric: true }) < 0 ? "replace" : "merge";
}

/** For an unknown version: an object is compared with the older rendering if it runs that, and neither is written. */
export function eitherRendering(merging: readonly Declaration[], replacing: readonly Declaration[]): Declaration[] {
  return merging.map((declaration, at) => {
    const older = replacing[at]?.object;
    if (!older || equal(older, declaration.object)) return declaration;
    const pairs = differingTexts(declaration.object, older);
    const redeclare = (live: KubeObject) => {
      const runs = (image: string) =>
        someText({ ...live, metadata: undefined, status: undefined }, (text) => text === image);
      const count = (side: 0 | 1) => pairs.filter((pair) => runs(pair[side])).length;
      return { state: "declared" as const, object: count(1) > count(0) ? older : declaration.object };
    };
    return { ...declaration, redeclare, guessedImages: pairs.flat() };
  });
}

function differingTexts(a: Json | undefined, b: Json | undefined): [string, string][] {
  if (typeof a === "string" && typeof b === "string") return a === b ? [] : [[a, b]];
  if (Array.isArray(a)) return a.flatMap((item, at) => differingTexts(item, listAt(b)[at]));
  return entriesOf(a).flatMap(([key, value]) => differingTexts(value, member(objectAt(b), key)));
}
