import { etcdAt } from "./etcd.ts";

/** A claim that a report could make, and the period in which it is false. */
type FalseClaim = { claim: string; isMadeBy: (version) => boolean; from: number; until: number };

const isClean = ({ status }) => status.verdict === "Clean";

/**
 * Records every version of a namespace's reports that is ever stored. It watches etcd itself, in one stream that is
 * never resumed, so no fault of the API server hides a version from it.
 *
 * A report from before a change is old, not false. A claim is false if the report's `checkedAt` is after the fact
 * that contradicts it, and the report was stored while that fact held.
 */
export async function recordReports(etcdUrl: string, namespace: string) {
  const versions = [];
  const untrue: FalseClaim[] = [];
  const forged = new Set<string>();
  const stop = await etcdAt(etcdUrl).watch(`/registry/kubedrift.dev/driftreports/${namespace}`, (report, revision) =>
    versions.push({ ...report.metadata, status: report.status, revision, storedAt: Date.now() }),
  );

  function deny(claim: string, isMadeBy: FalseClaim["isMadeBy"], from: number) {
    untrue.push({ claim, isMadeBy, from, until: Infinity });
  }

  function allow(claim: string) {
    for (const entry of untrue) if (entry.claim === claim) entry.until = Math.min(entry.until, Date.now());
  }

  function isFalse(version, { isMadeBy, from, until }: FalseClaim) {
    const { status, storedAt, revision } = version;
    if (!status || forged.has(revision)) return false;
    return isMadeBy(version) && Date.parse(status.checkedAt) > from && storedAt < until;
  }

  return {
    stop,
    /** Call it after the drift is made. */
    drifted: (from = Date.now()) => deny("Clean", isClean, from),
    /** No report that this policy owns may ever be Clean. */
    driftedFrom({ metadata }) {
      deny("Clean", (version) => isClean(version) && version.ownerReferences[0].uid === metadata.uid, 0);
    },
    /** Call it after the object is created. */
    exists(name: string, from = Date.now()) {
      const isMissing = (finding) => finding.category === "missing" && finding.name === name;
      deny(`${name} is missing`, ({ status }) => status.findings.some(isMissing), from);
    },
    /** Call it before the object is deleted. */
    deleting: (name: string) => allow(`${name} is missing`),
    /** The test wrote this version itself. */
    forged: (report) => forged.add(report.metadata.resourceVersion),
    /** A resourceVersion is etcd's revision, so once this version is recorded, all earlier ones are too. */
    hasSeen: (report) => versions.some(({ revision }) => revision === report.metadata.resourceVersion),
    falseClaims: () =>
      versions.flatMap((version) =>
        untrue
          .filter((entry) => isFalse(version, entry))
          .map(({ claim, from }) => {
            const late = Date.parse(version.status.checkedAt) - from;
            return `report ${version.name}, revision ${version.revision}: "${claim}", checked ${late} ms after it became untrue`;
          }),
      ),
  };
}
