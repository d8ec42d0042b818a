import type { ArtifactChanges, Attribute, Changes } from "../api/changes.ts";
import { describeObject } from "../api/object.ts";
import { maskedRemark } from "../drift/mask/differs.ts";
import { equal, type Json } from "../json/value.ts";
import { compactValue, diffValues } from "./change.ts";
import type { Remark } from "./outline.ts";
import { counted, type Formatter } from "./formatter.ts";

const REASONS = { deleted: "deleted", untracked: "no longer declared or listed" };

export function changeRemarks(changes: Changes, formatter: Formatter): Remark[] {
  const { newlyObserved, disappeared, drifted, artifacts, omitted } = changes;
  const named = (id: Parameters<typeof describeObject>[0]) => formatter.quote(describeObject(id));
  return [
    ...newlyObserved.map((each) => ({ text: `newly observed: ${named(each)} (${each.status})` })),
    ...disappeared.map((each) => ({ text: `disappeared: ${named(each)} (${REASONS[each.reason]})` })),
    ...drifted.map((each) => ({ text: `moved: ${named(each)}`, details: attributeLines(each.attributes, formatter) })),
    ...(artifacts ? releaseLines(artifacts, formatter).map((text) => ({ text })) : []),
    ...(omitted ? [{ text: `${omitted} more did not fit`, loud: true }] : []),
    { text: changeTally(changes) },
  ];
}

export function changeTally({ newlyObserved, disappeared, drifted, unchanged, uncompared = 0, artifacts }: Changes) {
  const releases = artifacts ? artifacts.added.length + artifacts.removed.length + artifacts.changed.length : 0;
  const counts: [number, string][] = [
    [newlyObserved.length, `${newlyObserved.length} new`],
    [disappeared.length, `${disappeared.length} disappeared`],
    [drifted.length, `${drifted.length} moved`],
    [releases, `${counted(releases, "release")} changed`],
    [unchanged, `${unchanged} unchanged`],
    [uncompared, `${uncompared} not compared`],
  ];
  return counts.flatMap(([count, text]) => (count > 0 ? text : [])).join(", ") || "no objects";
}

function attributeLines(attributes: Attribute[], formatter: Formatter): string[] {
  const value = (side: Json | undefined) =>
    side === undefined ? "(unset)" : formatter.quote(compactValue(side) ?? "(long; see -o yaml)");
  const hasFields = attributes.some(({ finding }) => finding);
  return attributes.flatMap(({ name, finding, before, after, truncated, maskedDiffers }) => {
    if (name === "digest") return hasFields ? [] : "content changed";
    if (name === "uid") return "deleted and created again";
    if (maskedDiffers && equal(before, after)) return `${formatter.quote(name)}: a masked part changed`;
    // With equal values, only the category can have made the finding differ, as when a field is accepted.
    if (finding === "changed" && equal(before, after))
      return `${formatter.quote(name)}: ${value(after)}, now in another category`;
    if (before !== undefined && after !== undefined && [before, after].some((side) => !compactValue(side))) {
      const lines = diffValues(before, after, !truncated).map(({ sign, text }) => formatter.quote(`${sign} ${text}`));
      return [`${formatter.quote(name)}${truncated ? " (cut to fit)" : ""}:`, ...lines];
    }
    const from = finding === "appeared" ? "no finding" : value(before);
    return `${formatter.quote(name)}: ${from} → ${finding === "ended" ? "no finding" : value(after)}${maskedRemark({ maskedDiffers })}`;
  });
}

function releaseLines({ added, removed, changed }: ArtifactChanges, formatter: Formatter): string[] {
  const line = (what: string, name: string, revision: string) =>
    `release ${what}: ${formatter.quote(name)} (revision ${formatter.quote(revision)})`;
  return [
    ...added.map(({ name, revision }) => line("added", name, revision)),
    ...removed.map(({ name, revision }) => line("removed", name, revision)),
    ...changed.map(({ name, revision, previousRevision }) =>
      line("changed", name, `${previousRevision} → ${revision}`),
    ),
  ];
}
