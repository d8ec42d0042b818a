import { hasFailedSource } from "../../api/failed-source.ts";
import { type KubeObject, objectKey } from "../../api/object.ts";
import type { ReportStatus } from "../../api/report.ts";
import { toRfc3339 } from "../../api/time.ts";
import { equal } from "../../json/value.ts";
import { hashSecretValues } from "../../kube/informer/secret-hashes.ts";
import type { ScannedObject } from "../../scan/details.ts";

/** When each declaration last changed. A difference that a source has just caused is its deployer's to apply. */
export class SourceChanges {
  #known?: Map<string, { object: KubeObject; at: number }>;
  /** The sources of the stored report, until the first update. */
  readonly #before: ReportStatus["sources"] | undefined;
  #latest: number;

  constructor(stored: ReportStatus | undefined) {
    this.#before = stored?.sources.filter(({ error }) => error === undefined);
    this.#latest = Date.parse(stored?.enforcement?.sourcesChangedAt ?? "") || 0;
  }

  get changedAt(): string | undefined {
    return this.#latest > 0 ? toRfc3339(this.#latest) : undefined;
  }

  /** Takes all that working sources declare, and gives the objects whose declaration is new or has changed. */
  update(objects: ScannedObject[], sources: ReportStatus["sources"], now: number): ScannedObject[] {
    const known = this.#known;
    // Which objects changed while the operator was not running is not known, so all of them wait.
    if (!known && this.#revisedSince(sources)) this.#latest = now;
    const changed = new Set(known ? objects.filter((object) => !this.isUnchanged(object)) : []);
    // What a failed source declared is not new when it is back.
    this.#known = new Map(hasFailedSource(sources) ? known : []);
    for (const each of objects) {
      const key = objectKey(each.id);
      const at = changed.has(each) ? now : (known?.get(key)?.at ?? this.#latest);
      this.#known.set(key, { object: each.declaration.object, at });
    }
    if ([...changed].some(canBeAhead)) this.#latest = now;
    return [...changed];
  }

  isUnchanged({ id, declaration }: ScannedObject): boolean {
    const seen = this.#known?.get(objectKey(id))?.object;
    // A Secret's last-applied annotation comes hashed from the cache, and in plain text from the server.
    return (
      seen === declaration.object ||
      (seen !== undefined && equal(hashSecretValues(seen), hashSecretValues(declaration.object)))
    );
  }

  /** Zero if the source cannot be ahead of the cluster, or was not seen to change. */
  declarationChangedAt(object: ScannedObject): number {
    return canBeAhead(object) ? (this.#known?.get(objectKey(object.id))?.at ?? 0) : 0;
  }

  #revisedSince(sources: ReportStatus["sources"]): boolean {
    return sources.some(({ type, name, revision }) =>
      this.#before?.some((old) => old.type === type && old.name === name && old.revision !== revision),
    );
  }
}

/** A Helm release and a last-applied annotation are the deployer's own record. */
function canBeAhead({ declaration }: ScannedObject): boolean {
  return declaration.release === undefined && !declaration.yields;
}
