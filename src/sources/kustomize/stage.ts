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
import { BUILTIN_LOADS, KUSTOMIZATION_LOADS, type Loads, REMOTE, type Reference, sameField } from "./fields.ts";
import { kustomizationIn, mappingsOf, NO_HELM, unambiguous } from "./kustomization.ts";

const MAX_REFERENCES = 20_000;
const MAX_NESTING = 50;

const slice = new TimeSlice();

export interface ConfinedTree extends TreePath {
  /** Lifts kustomize's rule that a file must lie under its kustomization. The root still holds. */
  anyFileInRoot?: boolean;
}

/** All that one build may read, by path relative to the root. */
export interface Stage {
  files: Map<string, Uint8Array | string>;
  /** The directories whose kustomizations take part. */
  directories: Set<string>;
}

interface Walk extends Stage {
  tree: ConfinedTree;
  /** The directories whose kustomizations are among the files. */
  staged: Set<string>;
  budget: Budget;
  references: number;
  signal: AbortSignal;
}

/** A field of a file. Its paths start at `directory`, to which the kustomizations of `chain` led. */
interface Site {
  walk: Walk;
  directory: string;
  chain: string[];
  file: string;
  field: string;
}

/** Follows everything that the kustomization in `directory` loads, and refuses what it may not. */
export async function stage(tree: ConfinedTree, directory: string, signal: AbortSignal): Promise<Stage> {
  const walk: Walk = {
    tree,
    signal,
    files: new Map(),
    directories: new Set(),
    staged: new Set(),
    budget: tree.parser.newBudget(),
    references: 0,
  };
  await stageDirectory(directory, { walk, directory, chain: [], file: directory, field: "the path" });
  return walk;
}

async function enter(directory: string, from: Site): Promise<[JsonObject, Site]> {
  const { walk, chain } = from;
  if (chain.length >= MAX_NESTING) throw refusal(from, `is nested deeper than the limit of ${MAX_NESTING} levels`);
  const found = await kustomizationIn(walk.tree, directory, walk.budget);
  if (!found) throw refusal(from, "is a directory without a kustomization.yaml");
  walk.directories.add(directory);
  return [found.fields, { walk, directory, chain: [...chain, directory], file: found.file, field: "" }];
}

async function stageDirectory(directory: string, from: Site): Promise<void> {
  const { walk } = from;
  if (walk.staged.has(directory)) return;
  const [fields, site] = await enter(directory, from);
  const text = unambiguous(await rewrite(fields, KUSTOMIZATION_LOADS, site));
  if (walk.files.has(site.file)) throw refusal(from, "has a kustomization that is also loaded as a plain file");
  walk.files.set(site.file, text);
  walk.staged.add(directory);
}

async function rewrite(value: Json, loads: Loads, site: Site): Promise<Json> {
  if (slice.isOver) await slice.yield(site.walk.signal);
  if (value === null || value === "") return value;
  if (Array.isArray(value)) return rewriteList(value, loads, site);
  if (typeof loads === "string") {
    if (typeof value !== "string") throw refusal(site, "must be a string");
    return follow[loads](value, site);
  }
  if (!isObject(value)) throw refusal(site, "must be a mapping");
  const entries: [string, Json][] = [];
  for (const [key, child] of entriesOf(value)) {
    const [name, rule] = Object.entries(loads).find(([known]) => sameField(known, key)) ?? [];
    const field = [site.field, name].filter(Boolean).join(".");
    entries.push([key, rule ? await rewrite(child, rule, { ...site, field }) : child]);
  }
  return Object.fromEntries(entries);
}

async function rewriteList(list: Json[], loads: Loads, site: Site): Promise<Json[]> {
  const items = [...list.entries()];
  // kustomize runs inline configurations before those in files, and here all become inline.
  if (loads === "plugins") items.sort(([, a], [, b]) => Number(isInline(b)) - Number(isInline(a)));
  const rewritten: Json[] = [];
  for (const [i, item] of items) rewritten.push(await rewrite(item, loads, { ...site, field: `${site.field}[${i}]` }));
  return rewritten.filter((item) => loads !== "plugins" || item !== "");
}

/** Each gives the text that takes the reference's place. */
const follow: Record<Reference, (text: string, site: Site) => Promise<string>> = {
  async resource(text, site) {
    const entry = await locate(text, named(text, site));
    if (!entry.isDirectory) return stageFile(entry, named(text, site));
    await stageDirectory(entry.path, named(text, site));
    return pathTo(entry.path, site);
  },
  file: (text, site) => follow.data(text, named(text, site)),
  data: async (text, site) => stageFile(await locate(text, site), site),
  async keyedData(text, site) {
    const at = REMOTE.test(text) ? -1 : text.indexOf("=");
    return `${at < 0 ? basename(text) : text.slice(0, at)}=${await follow.data(text.slice(at + 1), site)}`;
  },
  // Inline text that kustomize fails to parse is tried as a path or URL next, so it goes into a file.
  async patch(text, site) {
    if (!isInline(text)) return follow.file(text, site);
    count(site);
    const name = `${randomUUID()}.yaml`;
    site.walk.files.set(join(site.directory, name), text);
    return `./${name}`;
  },
  // For the same reason this ends in a comment, with which no file's name ends.
  async plugins(text, site) {
    const found = isInline(text) ? await pluginsIn(text, site) : await pluginsAt(text, site);
    const documents: string[] = [];
    for (const { config, file } of found) documents.push(unambiguous(await builtin(config, { ...site, file })));
    return documents.length === 0 ? "" : `${documents.join("\n---\n")}\n# ${randomUUID()}`;
  },
};

type Plugin = { config: JsonObject; file: string };

async function pluginsIn(content: Uint8Array | string, { walk, file }: Site): Promise<Plugin[]> {
  const configs = await mappingsOf(content, placeIn(walk.tree, file), walk.tree.parser, walk.budget);
  return configs.map((config) => ({ config, file }));
}

async function pluginsAt(text: string, from: Site): Promise<Plugin[]> {
  const site = named(text, from);
  const entry = await locate(text, site);
  if (!entry.isDirectory) {
    checkRestriction(entry, site);
    return pluginsIn(await contentOf(site.walk.tree, entry), { ...site, file: entry.path });
  }
  const [{ apiVersion: _version, kind: _kind, resources, ...others }, inner] = await enter(entry.path, site);
  // Any other field could change a configuration's paths after they were checked.
  if (Object.keys(others).length > 0 || !Array.isArray(resources)) {
    throw refusal(site, "is a kustomization of plugin configurations, which may only list resources");
  }
  const plugins: Plugin[][] = [];
  for (const [i, resource] of resources.entries()) {
    const item = { ...inner, field: `resources[${i}]` };
    if (typeof resource !== "string") throw refusal(item, "must be a string");
    plugins.push(await pluginsAt(resource, item));
  }
  return plugins.flat();
}

function builtin(config: JsonObject, site: Site): Promise<Json> {
  const kind = textAt(config, "kind") ?? "";
  const loads = config.apiVersion === "builtin" ? BUILTIN_LOADS.get(kind) : undefined;
  if (loads) return rewrite(config, loads, { ...site, field: kind });
  const cause = "plugins and functions are not run, only kustomize's built-in generators and transformers";
  throw errorAt(placeIn(site.walk.tree, site.file), kind === "HelmChartInflationGenerator" ? NO_HELM : cause);
}

async function locate(text: string, site: Site): Promise<TreeEntry> {
  count(site);
  if (REMOTE.test(text)) throw refusal(site, "is remote, and nothing remote is loaded. Copy it into the source");
  const entry = isAbsolute(text) ? undefined : await entryAt(site.walk.tree.root, join(site.directory, text));
  if (!entry) throw refusal(site, NOT_INSIDE);
  if (site.chain.includes(entry.path)) throw refusal(site, "leads back to a kustomization that includes it");
  return entry;
}

async function stageFile(entry: TreeEntry, site: Site): Promise<string> {
  const { tree, files, budget } = site.walk;
  if (entry.isDirectory) throw refusal(site, "is a directory, where a file is needed");
  checkRestriction(entry, site);
  if (typeof files.get(entry.path) === "string")
    throw refusal(site, "is a kustomization, where a plain file is needed");
  if (!files.has(entry.path)) {
    spend(budget, "bytes", entry.size, placeIn(tree, entry.path));
    files.set(entry.path, await contentOf(tree, entry));
  }
  return pathTo(entry.path, site);
}

function checkRestriction(entry: TreeEntry, site: Site): void {
  if (site.walk.tree.anyFileInRoot || !leavesDirectory(pathTo(entry.path, site).slice(2))) return;
  throw refusal(site, "is a file outside the kustomization's directory, which kustomize does not load");
}

function count(site: Site): void {
  site.walk.signal.throwIfAborted();
  if (++site.walk.references > MAX_REFERENCES) throw refusal(site, `is past the limit of ${MAX_REFERENCES} references`);
}

/** With `./` in front, no name passes for a URL or a repository. */
function pathTo(path: string, { directory }: Site): string {
  return `./${relative(join("/", directory), join("/", path))}`;
}

function isInline(text: Json): boolean {
  return typeof text === "string" && /\n|^\s*\{/.test(text);
}

/** Only a plain path is quoted: a URL may hold a token. */
function named(text: string, site: Site): Site {
  return /^[\w./-]{1,200}$/.test(text) ? { ...site, field: `${site.field} (${text})` } : site;
}

function refusal({ walk, file, field }: Site, cause: string): SourceError {
  return errorAt(placeIn(walk.tree, file), `${field} ${cause}`);
}
