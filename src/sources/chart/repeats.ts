import { idOf, type KubeObject, objectKey } from "../../api/object.ts";
import { groupBy } from "../../json/group.ts";
import { equal, textAt } from "../../json/value.ts";
import type { Declaration } from "../source.ts";

export function hookEventsOf(object: KubeObject): string | undefined {
  return textAt(object.metadata, "annotations", "helm.sh/hook");
}

/** Helm accepts several manifests for one object. Charts often repeat a ServiceAccount or a ConfigMap as a hook. */
export function withoutRepeats(declarations: readonly Declaration[], namespace: string): Declaration[] {
  const groups = groupBy(declarations, ({ object }) =>
    objectKey({ ...idOf(object), namespace: object.metadata.namespace || namespace }),
  );
  return [...groups.values()].flatMap((group) => {
    const regular = group.filter(({ object }) => hookEventsOf(object) === undefined);
    const [first, ...others] = regular.length > 0 ? regular : group;
    if (!first || others.every(({ object }) => equal(object, first.object))) return first ?? [];
    const reason = regular.length > 0 ? "read-failed" : "filtered";
    const message = "the chart renders it twice, with different content";
    return { ...first, unobserved: { state: "unobserved", reason, message } };
  });
}
