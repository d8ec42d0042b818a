import type { KubeObject } from "../api/object.ts";
import { NAMESPACES } from "../kube/core-kinds.ts";
import { POLICIES, REPORTS } from "../kube/own-kinds.ts";
import type { Heartbeats } from "../stored/heartbeat.ts";
import type { Access } from "../stored/own-kinds.ts";
import type { CachedList } from "./list-cache.ts";
import { ListCaches } from "./list-caches.ts";
import { thinPolicy } from "./kept-policy.ts";
import { type KeptReport, thinReport } from "./kept-report.ts";
import { ifAllowed, Problem } from "./problem.ts";
import { type Pair, unreadableHeartbeats, withHeartbeat } from "./row.ts";
import type { Lack, Scope } from "./views.ts";

const BOUNDS = { idleMs: 600_000, most: Infinity };
/** Stands for every namespace. */
const EVERYWHERE = "";
const MOST_NAMED = 5;

export interface IndexScope {
  /** `-n`. */
  only?: string;
  /** The context's namespace. */
  home: string;
}

export interface Survey extends Pick<Scope, "namespaces" | "lacking"> {
  pairs: Pair[];
}

/** What was listed of one kind, by namespace or `EVERYWHERE`. */
type Seen<T> = Map<string, CachedList<T>>;

/** Every policy and report that the user may list, thinly. */
export class PolicyIndex {
  readonly #reach: IndexScope;
  readonly #heartbeats: Heartbeats;
  readonly #policies: ListCaches<KubeObject>;
  readonly #reports: ListCaches<KeptReport>;
  readonly #namespaces: ListCaches<string>;

  constructor(access: Access, heartbeats: Heartbeats, reach: IndexScope) {
    this.#heartbeats = heartbeats;
    this.#reach = reach;
    this.#policies = new ListCaches(access, { resource: POLICIES }, thinPolicy, BOUNDS);
    this.#reports = new ListCaches(access, { resource: REPORTS }, thinReport, BOUNDS);
    const names = { resource: NAMESPACES, metadataOnly: true };
    this.#namespaces = new ListCaches(access, names, ({ metadata }) => metadata.name, BOUNDS);
  }

  async survey(): Promise<Survey> {
    const { only, home } = this.#reach;
    const policies: Seen<KubeObject> = new Map();
    const reports: Seen<KeptReport> = new Map();
    const look = (places: string[]) =>
      Promise.all([lookIn(places, this.#policies, policies), lookIn(places, this.#reports, reports)]);
    const lacking: Lack[] = [];
    await look([only ?? EVERYWHERE]);
    if (only === undefined && !(policies.has(EVERYWHERE) && reports.has(EVERYWHERE))) {
      const listed = await ifAllowed(this.#namespaces.list({}));
      const inUse = keysOf(policies, reports).map((key) => split(key).namespace);
      await look([...new Set([...(listed?.items.values() ?? [home]), ...inUse])]);
      if (!listed && !policies.has(EVERYWHERE) && !reports.has(EVERYWHERE)) lacking.push(onlyHome(home));
    }
    const places = [...new Set([...policies.keys(), ...reports.keys()])].sort();
    if (places.length === 0) throw nothingListable(only, lacking.length > 0 ? home : undefined);
    lacking.push(...lackOf("policies", policies, places), ...lackOf("reports", reports, places));
    if ([...policies.values(), ...reports.values()].some(({ watched }) => !watched)) lacking.push(NO_WATCH);
    const pairOf = (key: string) =>
      withHeartbeat({ ...split(key), policy: find(policies, key), report: find(reports, key) }, this.#heartbeats);
    const pairs = await Promise.all(keysOf(policies, reports).map(pairOf));
    lacking.push(...unreadableHeartbeats(pairs));
    return { pairs: pairs.sort(byName), namespaces: places.includes(EVERYWHERE) ? undefined : places, lacking };
  }
}

async function lookIn<T>(places: string[], feeds: ListCaches<T>, seen: Seen<T>): Promise<void> {
  if (seen.has(EVERYWHERE)) return;
  const look = async (place: string) => {
    const holding = await ifAllowed(feeds.list(place === EVERYWHERE ? {} : { namespace: place }));
    if (holding) seen.set(place, holding);
  };
  await Promise.all(places.map(look));
}

function keysOf(...kinds: Seen<unknown>[]): string[] {
  return [...new Set(kinds.flatMap((seen) => [...seen.values()].flatMap(({ items }) => [...items.keys()])))];
}

function split(key: string): { namespace: string; name: string } {
  const [namespace = "", name = ""] = key.split("/");
  return { namespace, name };
}

function find<T>(seen: Seen<T>, key: string): T | "gone" | "unreadable" {
  const holding = seen.get(EVERYWHERE) ?? seen.get(split(key).namespace);
  return holding ? (holding.items.get(key) ?? "gone") : "unreadable";
}

function byName(a: Pair, b: Pair): number {
  return (a.namespace === b.namespace ? a.name < b.name : a.namespace < b.namespace) ? -1 : 1;
}

const WITHOUT = {
  policies: "so a report may be behind its policy, and a policy without a report is not shown",
  reports: "so a verdict comes from the policy's status, undated and without findings",
};

function lackOf(what: keyof typeof WITHOUT, seen: Seen<unknown>, places: string[]): Lack[] {
  const closed = seen.has(EVERYWHERE) ? [] : places.filter((place) => !seen.has(place));
  if (closed.length === 0) return [];
  const outside = seen.size > 0 ? ` outside ${named([...seen.keys()].sort())}` : "";
  const where = closed.includes(EVERYWHERE) ? outside : ` in ${named(closed)}`;
  return [{ what, message: `You may not list drift${what}${where}, ${WITHOUT[what]}.` }];
}

function named(namespaces: string[]): string {
  const more = namespaces.length > MOST_NAMED ? ` and ${namespaces.length - MOST_NAMED} more` : "";
  return namespaces.slice(0, MOST_NAMED).join(", ") + more;
}

const NO_WATCH: Lack = {
  what: "watch",
  message: "You may list but not watch, so each update costs the API server a whole list.",
};

function onlyHome(home: string): Lack {
  const message = `You may not list namespaces, so this is only ${home}, the context's. For another, run kubedrift ui -n NAMESPACE.`;
  return { what: "namespaces", message };
}

function nothingListable(only: string | undefined, home: string | undefined): Problem {
  const unasked = home === undefined ? "in any namespace" : `across the cluster or in ${home}, the context's namespace`;
  return new Problem(
    "forbidden",
    `you may list neither driftpolicies nor driftreports ${only === undefined ? unasked : `in ${only}`}. ` +
      "Ask for get, list and watch on both, or name a namespace where you have them: kubedrift ui -n NAMESPACE\n" +
      "With a right to only one policy, open /policies/NAMESPACE/NAME.",
  );
}
