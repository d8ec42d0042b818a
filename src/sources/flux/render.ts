import { describeObject, type KubeObject } from "../../api/object.ts";
import { TimeSlice } from "../../async/time-slice.ts";
import { dig, type JsonObject, objectAt, textAt } from "../../json/value.ts";
import type { SourceParser } from "../parser.ts";
import type { Declaration } from "../source.ts";
import { substitute, type Variables } from "./substitute.ts";

const GROUP = "kustomize.toolkit.fluxcd.io";
/** Labels or annotations with which Flux does not apply an object at all. */
const LEFT_ALONE = [
  ["reconcile", "disabled"],
  ["ssa", "Ignore"],
] as const;

/** What Flux applies, from the text that kustomize built. */
export async function render(
  built: string,
  kustomization: KubeObject,
  variables: Variables,
  origin: string,
  parser: SourceParser,
): Promise<Declaration[]> {
  const [before, after] = [parser.newBudget(), { ...parser.newBudget(), steps: 0 }];
  const always = dig(kustomization, "spec", "postBuild", "substituteStrategy") === "Always";
  const decrypts = dig(kustomization, "spec", "decryption") !== undefined;
  const slice = new TimeSlice();
  const declarations: Declaration[] = [];
  for (const text of built.split(/^---\n/m)) {
    for (const { object: plain } of await parser.manifests(text, origin, before)) {
      if (slice.isOver) await slice.yield(parser.signal);
      const place = { origin: `${origin}, ${describeObject({ kind: plain.kind, ...plain.metadata })}` };
      const wanted = (always || variables.values.size > 0) && !settingsOf(plain, "substitute").includes("disabled");
      const declaration = wanted
        ? parser.metered(after, () => substitute(text, variables, place, after))
        : { object: plain, place };
      const object = withFluxMetadata(declaration.object, kustomization);
      const skips = textAt(object.metadata, "annotations", `${GROUP}/decrypt`)?.toLowerCase() === "disabled";
      declarations.push(asApplied({ ...declaration, object, decryption: decrypts && !skips ? "decrypted" : "none" }));
    }
  }
  return declarations;
}

/** This comes after substitution, and touches no pod template or selector. */
function withFluxMetadata(object: KubeObject, { metadata: owner, spec }: KubeObject): KubeObject {
  const merged = (key: string): JsonObject => ({
    ...objectAt(object.metadata, key),
    ...objectAt(spec, "commonMetadata", key),
  });
  const labels = { [`${GROUP}/name`]: owner.name, [`${GROUP}/namespace`]: owner.namespace };
  const annotations = merged("annotations");
  const metadata = {
    ...object.metadata,
    labels: { ...merged("labels"), ...labels },
    ...(Object.keys(annotations).length > 0 && { annotations }),
  };
  return { ...object, metadata };
}

/** Only the declared object counts: whoever edits the live one must not be able to silence the finding too. */
function asApplied(declaration: Declaration): Declaration {
  const says = (key: string, value: string) =>
    settingsOf(declaration.object, key).some((setting) => setting?.toLowerCase() === value.toLowerCase());
  const [key, value] = LEFT_ALONE.find((setting) => says(setting[0], setting[1])) ?? [];
  if (!key) return says("ssa", "IfNotPresent") ? { ...declaration, createOnly: true } : declaration;
  const message = `Flux leaves it alone: it is declared with ${GROUP}/${key}: ${value}`;
  return { ...declaration, unobserved: { state: "unobserved", reason: "filtered", message } };
}

function settingsOf({ metadata }: KubeObject, key: string): (string | undefined)[] {
  return ["labels", "annotations"].map((map) => textAt(metadata, map, `${GROUP}/${key}`));
}
