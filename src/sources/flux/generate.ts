// The kustomization that Flux builds: the one at the path, or a list of what is there, with the spec on top.
import { existsSync, statSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { join, posix } from "node:path";
import { equal, type Json, type JsonObject, listAt, textAt } from "../../json/value.ts";
import { KUSTOMIZATION_FILES } from "../kustomize/fields.ts";
import { mappingsOf, unambiguous } from "../kustomize/kustomization.ts";
import type { SourceParser } from "../parser.ts";
import { errorAt, type Place } from "../source.ts";
import { writeNamedFile } from "../write-file.ts";
import { asFluxReads } from "./lenient.ts";
import { type ImageRule, overlayImages } from "./images.ts";

/** Fields of the spec that replace one of the kustomization. */
const REPLACING = {
  targetNamespace: "namespace",
  namePrefix: "namePrefix",
  nameSuffix: "nameSuffix",
  buildMetadata: "buildMetadata",
};

export interface GeneratedKustomization {
  /** Its directory, from the root of the artifact. */
  path: string;
  /** Whether versions of Flux make different images of it. */
  dependsOnVersion: boolean;
  /** Writes it into the unpacked artifact. */
  write(rule: ImageRule): Promise<void>;
}

export async function generateKustomization(
  root: string,
  spec: JsonObject,
  place: Place,
  parser: SourceParser,
): Promise<GeneratedKustomization> {
  // As in Flux, `..` stops at the root.
  const path = posix.join("/", textAt(spec, "path") ?? "").slice(1) || ".";
  const directory = join(root, path);
  if (!existsSync(directory) || !statSync(directory).isDirectory()) {
    throw errorAt(place, `the artifact has no directory ${path}`);
  }
  const name = kustomizationIn(directory);
  const file = join(directory, name ?? "kustomization.yaml");
  const [written = {}] = name
    ? await mappingsOf(
        await readFile(file),
        { origin: `${place.origin}, ${posix.join(path, name)}` },
        parser,
        parser.newBudget(),
      )
    : [{ resources: await resourcesUnder(directory, ".") }];
  const base = asFluxReads(written);
  // Flux's way to keep kustomize from refusing an empty file. It annotates whatever else the file yields.
  if (listAt(base, "resources").length === 0) base.buildMetadata = ["originAnnotations"];
  const components = listAt(spec, "components").filter(
    (component) => !spec.ignoreMissingComponents || isPresent(root, path, component),
  );
  const imagesBy = (rule: ImageRule) => overlayImages(listAt(base, "images"), listAt(spec, "images"), rule);
  return {
    path,
    dependsOnVersion: !equal(imagesBy("merge"), imagesBy("replace")),
    write: (rule) =>
      writeNamedFile(file, unambiguous({ ...overlay(base, { ...spec, components }), images: imagesBy(rule) })),
  };
}

function isPresent(root: string, path: string, component: Json): boolean {
  return typeof component === "string" && existsSync(join(root, posix.join("/", path, component)));
}

function kustomizationIn(directory: string): string | undefined {
  return KUSTOMIZATION_FILES.find((name) => statSync(join(directory, name), { throwIfNoEntry: false })?.isFile());
}

/** Every YAML file, but a directory with a kustomization counts as one resource. */
async function resourcesUnder(directory: string, relative: string): Promise<string[]> {
  const entries = await readdir(join(directory, relative), { withFileTypes: true });
  const found: string[][] = [];
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const path = `${relative}/${entry.name}`;
    if (!entry.isDirectory()) found.push(/\.ya?ml$/.test(path) ? [path] : []);
    else found.push(kustomizationIn(join(directory, path)) ? [path] : await resourcesUnder(directory, path));
  }
  return found.flat();
}

function overlay(base: JsonObject, spec: JsonObject): JsonObject {
  const result: JsonObject = { apiVersion: "kustomize.config.k8s.io/v1beta1", kind: "Kustomization", ...base };
  for (const [from, to] of Object.entries(REPLACING)) {
    if (spec[from] && !equal(spec[from], [])) result[to] = spec[from];
  }
  for (const key of ["patches", "components"]) result[key] = [...listAt(base, key), ...listAt(spec, key)];
  return result;
}
