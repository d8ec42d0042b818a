import type { ReportStatus } from "../api/report.ts";
import { pairsFromRoot, type Pair, placeOf } from "../drift/pair.ts";
import { resolvePattern } from "../drift/resolve-pattern.ts";
import type { ClusterView } from "../kube/read/view.ts";
import type { ScanDetails, ScannedObject } from "../scan/details.ts";
import type { ScanRequest } from "../scan/request.ts";
import { checkPath } from "../schema/check-path.ts";

/** A comparison that is to be acted on, narrowed to what was asked for. */
export interface ScanSelection extends ScanDetails {
  request: ScanRequest;
  /** The report of the whole scan, not narrowed. */
  report: ReportStatus;
  /** Every declared object, however `objects` is narrowed. */
  declared?: readonly ScannedObject[];
  /** Its reads go to the server: a write is never based on a cache. */
  cluster: ClusterView;
  /** Only the fields at or under these; all when empty. */
  paths: readonly string[];
}

/** Whether a place is at or under one of the paths. */
export function isWithin(paths: readonly string[], pair: Pair): boolean {
  if (paths.length === 0) return true;
  const steps = pairsFromRoot(pair);
  const root = steps[0]?.parent ?? pair;
  const places = new Set(steps.map(placeOf));
  return placesAt(paths, root).some((at) => places.has(placeOf(at)));
}

/** The places that the paths stand for in one object. */
export function placesAt(paths: readonly string[], root: Pair, syntax: { wildcards?: boolean } = {}): Pair[] {
  return paths.flatMap((path) => {
    const checked = checkPath(path, root.slot.shape, syntax);
    return "pattern" in checked ? resolvePattern(root, checked.pattern, syntax) : [];
  });
}
