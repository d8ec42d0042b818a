// What was compared: the sources, and how much of the cluster they account for.
import type { Coverage, SourceStatus } from "../api/report.ts";
import type { Note } from "./finding.ts";
import { counted, type Formatter } from "./formatter.ts";

const MAX_SOURCES = 8;
const MAX_WITH_MESSAGE = 20;

/** The sources with a revision or a message. Of many, those with a message come first, and the rest are counted. */
export function sourceRemarks(
  sources: readonly SourceStatus[],
  formatter: Formatter,
): (Note & { details?: string[] })[] {
  const notable = sources.filter(({ error, revision, message }) => error === undefined && (revision || message));
  const withMessage = notable.filter(({ message }) => message);
  const shown =
    notable.length <= MAX_SOURCES + 1
      ? notable
      : [...withMessage, ...notable.filter(({ message }) => !message)].slice(
          0,
          Math.max(MAX_SOURCES, Math.min(withMessage.length, MAX_WITH_MESSAGE)),
        );
  const remarks = shown.map(({ type, name, revision, message, unannotated }) => ({
    text: formatter.quote(`${type} ${name}`) + (revision ? `, revision ${formatter.quote(revision)}` : ""),
    details: [
      ...(unannotated ? [`${counted(unannotated, "object")} without the annotation, not compared`] : []),
      ...(message ? [formatter.quote(message)] : []),
    ],
  }));
  const rest = notable.length - shown.length;
  return rest > 0 ? [...remarks, { text: `and ${rest} more; see -o yaml` }] : remarks;
}

export function coverageRemarks(coverage: Coverage | undefined): Note[] {
  if (!coverage) return [];
  const { live, declared, excluded } = coverage;
  const rest = excluded > 0 ? `; orphans.exclude names ${excluded}` : "";
  return [{ text: `The sources declare ${declared} of the ${counted(live, "live object")} in scope${rest}.` }];
}
