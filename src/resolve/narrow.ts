import { type ObjectId, objectKey } from "../api/object.ts";
import { parseObjectName, qualifiedKind } from "../api/object-name.ts";
import type { Discovery } from "../kube/discovery/discovery.ts";
import { type ScannedObject, maskedId } from "../scan/details.ts";
import type { ScanResult } from "../scan/request.ts";
import { checkPath } from "../schema/check-path.ts";
import { ANY } from "../schema/shape.ts";
import { choiceOf, isChosen, requireSingle } from "./choice.ts";
import type { ScanSelection } from "./selection.ts";

/** A scan, with its request and the cluster that it read. */
export type Comparison = ScanResult & Pick<ScanSelection, "request" | "cluster">;

export interface Narrowing {
  /** Each is KIND/NAME or KIND/NAMESPACE/NAME. Without any, every object is kept. */
  words: readonly string[];
  paths: readonly string[];
  /** Lets a name stand for every object that it fits. Only for a command that writes to no cluster and no policy. */
  everyMatch?: boolean;
  /** The paths are those of a hold, where a `*` may stand in a key. */
  wildcards?: boolean;
}

/** Keeps the named objects. A path that none of them can have is refused. */
export async function narrow(
  { report, details, request, cluster }: Comparison,
  { words, paths, everyMatch, wildcards }: Narrowing,
  signal: AbortSignal,
): Promise<ScanSelection> {
  const all = details();
  const known = [...all.objects.map(({ id }) => id), ...all.orphans.map(({ finding }) => finding), ...all.unlisted];
  const choices = await Promise.all(words.map((word) => choose(word, known, cluster.discovery, signal)));
  for (const { named, matches } of everyMatch ? [] : choices)
    requireSingle(
      named,
      matches.map((id) => maskedId(all, id)),
    );
  const keys = new Set(choices.flatMap(({ matches }) => matches.map(objectKey)));
  const chosen = (id: ObjectId) => words.length === 0 || keys.has(objectKey(id));
  const objects = all.objects.filter(({ id }) => chosen(id));
  for (const path of paths) requireField(path, objects, wildcards);
  return {
    request,
    report,
    cluster,
    paths,
    objects,
    declared: all.objects,
    mask: all.mask,
    orphans: all.orphans.filter(({ finding }) => chosen(finding)),
    unlisted: all.unlisted.filter((finding) => chosen(finding)),
  };
}

/** A name that fits nothing is refused: a typo must not pass for nothing to do. */
async function choose(word: string, known: ObjectId[], discovery: Discovery, signal: AbortSignal) {
  const named = parseObjectName(word, "a file goes after -f");
  const sameName = known.filter(({ name }) => name === named.name);
  const inNamespace = sameName.filter(({ namespace }) => (named.namespace ?? namespace) === namespace);
  // The sources may declare a kind that the server does not serve yet.
  const typed = named.kind.toLowerCase();
  const sameKind = inNamespace.filter((id) =>
    [id.kind, qualifiedKind(id)].some((kind) => kind.toLowerCase() === typed),
  );
  if (sameKind.length > 0) return { named, matches: sameKind };

  const choice = await choiceOf(named, discovery, signal);
  const matches = inNamespace.filter((id) => isChosen(choice, id));
  if (matches.length > 0) return { named, matches };
  throw new Error(`${word} is neither declared by the sources nor an orphan that was found`);
}

function requireField(path: string, objects: ScannedObject[], wildcards = false): void {
  const shapes = new Set(objects.map(({ shape }) => shape ?? ANY.shape));
  const problems = [...shapes]
    .map((shape) => checkPath(path, shape, { wildcards }))
    .map((it) => "problem" in it && it.problem);
  if (problems[0] && problems.every(Boolean)) throw new Error(`--path ${path}: ${problems[0]}`);
}
