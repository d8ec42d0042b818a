// kustomize never sees the checkout. It gets a copy of just the files that were checked, without links, and each
// kustomization and plugin configuration is written anew, so that it cannot read one differently from this code.
import { randomUUID } from "node:crypto";
import { basename, isAbsolute, join, relative } from "node:path";
import { TimeSlice } from "../../async/time-slice.ts";
import { entriesOf, isObject, type Json, type JsonObject, textAt } from "../../json/value.ts";
import {
  contentOf,
  type TreeEntry,
  entryAt,
  leavesDirectory,
  NOT_INSIDE,
  placeIn,
  type TreePath,
} from "../confinement.ts";
import { type Budget, spend } from "../../yaml/limits.ts";
import { errorAt, type SourceError } from "../source.ts";
import { BUILTIN_LOADS, KUSTOMIZATION_LOADS, type LoadRule, REMOTE, type Reference, sameField } from "./fields.ts";
import type { ChartFiles } from "../chart/files.ts";
import { withChartsCopied } from "./helm-charts.ts";
import { kustomizationIn, mappingsOf, NO_HELM, unambiguous } from "./kustomization.ts";

const MAX_REFERENCES = 20_000;
const MAX_NESTING = 50;

const slice = new TimeSlice();

export interface ConfinedTree extends TreePath {
  /** Lifts kustomize's rule that a file must lie under its kustomization. The root still holds. */
  anyFileInRoot?: boolean;
  /** Whether `helmCharts` are rendered. Flux does not render them. */
  helmCharts?: boolean;
  /** The directory as a person would name it to kustomize, if not by its path. */
  shownAs?: string;
}

/** All that one build may read, by path relative to the root. */
export interface BuildInputs {
  files: Map<string, Uint8Array | string>;
  /** The directories whose kustomizations take part. */
  directories: Set<string>;
  /** By the directory of the copy. */
  charts: Map<string, ChartFiles>;
  /** The inline values of those charts. */
  values: Json[];
}

interface InputCollector extends BuildInputs {
  tree: ConfinedTree;
  /** The directories whose kustomizations are among the files. */
  staged: Set<string>;
  budget: Budget;
  references: number;
  signal: AbortSignal;
}

/** A field of a file. Its paths start at `directory`, to which the kustomizations of `chain` led. */
interface FieldLocation {
  collector: InputCollector;
  directory: string;
  chain: string[];
  file: string;
  field: string;
}

/** Follows everything that the kustomization in `directory` loads, and refuses what it may not. */
export async function collectInputs(tree: ConfinedTree, directory: string, signal: AbortSignal): Promise<BuildInputs> {
  const collector: InputCollector = {
    tree,
    signal,
    files: new Map(),
    directories: new Set(),
    staged: new Set(),
    charts: new Map(),
    values: [],
    budget: tree.parser.newBudget(),
    references: 0,
  };
  await addDirectory(directory, { collector, directory, chain: [], file: directory, field: "the path" });
  return collector;
}

async function enter(directory: string, from: FieldLocation): Promise<[JsonObject, FieldLocation]> {
  const { collector, chain } = from;
  if (chain.length >= MAX_NESTING) throw refusal(from, `is nested deeper than the limit of ${MAX_NESTING} levels`);
  const found = await kustomizationIn(collector.tree, directory, collector.budget);
  if (!found) throw refusal(from, "is a directory without a kustomization.yaml");
  collector.directories.add(directory);
  return [found.fields, { collector, directory, chain: [...chain, directory], file: found.file, field: "" }];
}

async function addDirectory(directory: string, from: FieldLocation): Promise<void> {
  const { collector } = from;
  if (collector.staged.has(directory)) return;
  const [fields, location] = await enter(directory, from);
  if (!collector.tree.helmCharts && Object.keys(fields).some((field) => sameField("helmCharts", field))) {
    throw errorAt(placeIn(collector.tree, location.file), "Helm charts are not inflated by Flux. Use a HelmRelease");
  }
  const copied = await withChartsCopied({ file: location.file, fields }, directory, collector);
  const text = unambiguous(await rewrite(copied, KUSTOMIZATION_LOADS, location));
  if (collector.files.has(location.file))
    throw refusal(from, "has a kustomization that is also loaded as a plain file");
  collector.files.set(location.file, text);
  collector.staged.add(directory);
}

async function rewrite(value: Json, loads: LoadRule, location: FieldLocation): Promise<Json> {
  if (slice.isOver) await slice.yield(location.collector.signal);
  if (value === null || value === "") return value;
  if (Array.isArray(value)) return rewriteList(value, loads, location);
  if (typeof loads === "string") {
    if (typeof value !== "string") throw refusal(location, "must be a string");
    return follow[loads](value, location);
  }
  if (!isObject(value)) throw refusal(location, "must be a mapping");
  const entries: [string, Json][] = [];
  for (const [key, child] of entriesOf(value)) {
    const [name, rule] = Object.entries(loads).find(([known]) => sameField(known, key)) ?? [];
    const field = [location.field, name].filter(Boolean).join(".");
    entries.push([key, rule ? await rewrite(child, rule, { ...location, field }) : child]);
  }
  return Object.fromEntries(entries);
}

async function rewriteList(list: Json[], loads: LoadRule, location: FieldLocation): Promise<Json[]> {
  const items = [...list.entries()];
  // kustomize runs inline configurations before those in files, and here all become inline.
  if (loads === "plugins") items.sort(([, a], [, b]) => Number(isInline(b)) - Number(isInline(a)));
  const rewritten: Json[] = [];
  for (const [i, item] of items)
    rewritten.push(await rewrite(item, loads, { ...location, field: `${location.field}[${i}]` }));
  return rewritten.filter((item) => loads !== "plugins" || item !== "");
}

/** Each gives the text that takes the reference's place. */
const follow: Record<Reference, (text: string, location: FieldLocation) => Promise<string>> = {
  async resource(text, location) {
    const entry = await locate(text, named(text, location));
    if (!entry.isDirectory) return addFile(entry, named(text, location));
    await addDirectory(entry.path, named(text, location));
    return pathTo(entry.path, location);
  },
  file: (text, location) => follow.data(text, named(text, location)),
  data: async (text, location) => addFile(await locate(text, location), location),
  async keyedData(text, location) {
    const at = REMOTE.test(text) ? -1 : text.indexOf("=");
    return `${at < 0 ? basename(text) : text.slice(0, at)}=${await follow.data(text.slice(at + 1), location)}`;
  },
  // Inline text that kustomize fails to parse is tried as a path or URL next, so it goes into a file.
  async patch(text, location) {
    if (!isInline(text)) return follow.file(text, location);
    count(location);
    const name = `${randomUUID()}.yaml`;
    location.collector.files.set(join(location.directory, name), text);
    return `./${name}`;
  },
  // For the same reason this ends in a comment, with which no file's name ends.
  async plugins(text, location) {
    const found = isInline(text) ? await pluginsIn(text, location) : await pluginsAt(text, location);
    const documents: string[] = [];
    for (const { config, file } of found) documents.push(unambiguous(await builtin(config, { ...location, file })));
    return documents.length === 0 ? "" : `${documents.join("\n---\n")}\n# ${randomUUID()}`;
  },
};

type Plugin = { config: JsonObject; file: string };

async function pluginsIn(content: Uint8Array | string, { collector, file }: FieldLocation): Promise<Plugin[]> {
  const configs = await mappingsOf(content, placeIn(collector.tree, file), collector.tree.parser, collector.budget);
  return configs.map((config) => ({ config, file }));
}

async function pluginsAt(text: string, from: FieldLocation): Promise<Plugin[]> {
  const location = named(text, from);
  const entry = await locate(text, location);
  if (!entry.isDirectory) {
    checkRestriction(entry, location);
    return pluginsIn(await contentOf(location.collector.tree, entry), { ...location, file: entry.path });
  }
  const [{ apiVersion: _version, kind: _kind, resources, ...others }, inner] = await enter(entry.path, location);
  // Any other field could change a configuration's paths after they were checked.
  if (Object.keys(others).length > 0 || !Array.isArray(resources)) {
    throw refusal(location, "is a kustomization of plugin configurations, which may only list resources");
  }
  const plugins: Plugin[][] = [];
  for (const [i, resource] of resources.entries()) {
    const item = { ...inner, field: `resources[${i}]` };
    if (typeof resource !== "string") throw refusal(item, "must be a string");
    plugins.push(await pluginsAt(resource, item));
  }
  return plugins.flat();
}

function builtin(config: JsonObject, location: FieldLocation): Promise<Json> {
  const kind = textAt(config, "kind") ?? "";
  const loads = config.apiVersion === "builtin" ? BUILTIN_LOADS.get(kind) : undefined;
  if (loads) return rewrite(config, loads, { ...location, field: kind });
  const cause = "plugins and functions are not run, only kustomize's built-in generators and transformers";
  throw errorAt(
    placeIn(location.collector.tree, location.file),
    kind === "HelmChartInflationGenerator" ? NO_HELM : cause,
  );
}

async function locate(text: string, location: FieldLocation): Promise<TreeEntry> {
  count(location);
  if (REMOTE.test(text)) throw refusal(location, "is remote, and nothing remote is loaded. Copy it into the source");
  const entry = isAbsolute(text)
    ? undefined
    : await entryAt(location.collector.tree.root, join(location.directory, text));
  if (!entry) throw refusal(location, NOT_INSIDE);
  if (location.chain.includes(entry.path)) throw refusal(location, "leads back to a kustomization that includes it");
  return entry;
}

async function addFile(entry: TreeEntry, location: FieldLocation): Promise<string> {
  const { tree, files, budget } = location.collector;
  if (entry.isDirectory) throw refusal(location, "is a directory, where a file is needed");
  checkRestriction(entry, location);
  if (typeof files.get(entry.path) === "string")
    throw refusal(location, "is a kustomization, where a plain file is needed");
  if (!files.has(entry.path)) {
    spend(budget, "bytes", entry.size, placeIn(tree, entry.path));
    files.set(entry.path, await contentOf(tree, entry));
  }
  return pathTo(entry.path, location);
}

function checkRestriction(entry: TreeEntry, location: FieldLocation): void {
  if (location.collector.tree.anyFileInRoot || !leavesDirectory(pathTo(entry.path, location).slice(2))) return;
  throw refusal(location, "is a file outside the kustomization's directory, which kustomize does not load");
}

function count(location: FieldLocation): void {
  location.collector.signal.throwIfAborted();
  if (++location.collector.references > MAX_REFERENCES)
    throw refusal(location, `is past the limit of ${MAX_REFERENCES} references`);
}

/** With `./` in front, no name passes for a URL or a repository. */
function pathTo(path: string, { directory }: FieldLocation): string {
  return `./${relative(join("/", directory), join("/", path))}`;
}

function isInline(text: Json): boolean {
  return typeof text === "string" && /\n|^\s*\{/.test(text);
}

/** Only a plain path is quoted: a URL may hold a token. */
function named(text: string, location: FieldLocation): FieldLocation {
  return /^[\w./-]{1,200}$/.test(text) ? { ...location, field: `${location.field} (${text})` } : location;
}

function refusal({ collector, file, field }: FieldLocation, cause: string): SourceError {
  return errorAt(placeIn(collector.tree, file), `${field} ${cause}`);
}
