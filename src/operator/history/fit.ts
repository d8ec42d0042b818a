import { isDrift } from "../../api/category.ts";
import type { Snapshot } from "../../api/snapshot.ts";
import { ageKey, agesOf } from "../../drift/history/ages.ts";
import { fitChanges, fitFindings, fitSources, takeWhileFitting } from "../budget.ts";

// With the sources and the changes, these come to less than 768 KiB: half of what etcd takes.
const FINDING_BYTES = 160 * 1024;
const AGE_BYTES = 96 * 1024;
const OBJECT_BYTES = 384 * 1024;
const ARTIFACT_BYTES = 24 * 1024;
/** A key in quotes with its comma, and a group's own keys with its time. */
const BYTES_AN_AGE = 15;
const BYTES_A_GROUP = 56;

/** The snapshot as it can be stored. Each list has a budget of its own, and a count of what it lost. */
export function fitSnapshot(snapshot: Snapshot): Snapshot {
  const findings = fitFindings(snapshot.findings, FINDING_BYTES);
  const objects = takeWhileFitting(snapshot.objects, OBJECT_BYTES, (record) => record);
  const artifacts = takeWhileFitting(snapshot.artifacts, ARTIFACT_BYTES, (artifact) => artifact);
  return {
    ...snapshot,
    sources: fitSources(snapshot.sources),
    findings,
    omitted: snapshot.omitted + snapshot.findings.length - findings.length,
    ...fitAges(snapshot, new Set(findings.map(ageKey))),
    objects,
    omittedObjects: snapshot.objects.length - objects.length || undefined,
    artifacts,
    omittedArtifacts: snapshot.artifacts.length - artifacts.length || undefined,
    changes: snapshot.changes && fitChanges(snapshot.changes),
  };
}

/** The ages of drift are kept first, and the oldest among them, since losing one of them would be the largest error. */
function fitAges({ findings }: Snapshot, kept: ReadonlySet<string>): Pick<Snapshot, "ages" | "omittedAges"> {
  const left = findings.filter((finding) => !kept.has(ageKey(finding)));
  const ages: Snapshot["ages"] = [];
  let [room, omitted] = [AGE_BYTES, left.length];
  const groups = [left.filter(isDrift), left.filter((finding) => !isDrift(finding))].flatMap((part) =>
    agesOf(part).sort((a, b) => (a.since < b.since ? -1 : 1)),
  );
  for (const { since, findings: keys } of groups) {
    const taken = keys.slice(0, Math.max(0, Math.floor((room - BYTES_A_GROUP) / BYTES_AN_AGE)));
    if (taken.length === 0) break;
    ages.push({ since, findings: taken });
    room -= BYTES_A_GROUP + taken.length * BYTES_AN_AGE;
    omitted -= taken.length;
  }
  return { ages: ages.length > 0 ? ages : undefined, omittedAges: omitted || undefined };
}
