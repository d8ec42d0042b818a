import { groupOf, type KubeObject, type ObjectId } from "../api/object.ts";
import type { LabelSelector, Target } from "../api/target.ts";
import { fitsWildcard } from "../fieldpath/wildcard.ts";
import { type Json, objectAt, textAt } from "../json/value.ts";

/** A selector reads the declared labels, so that nobody can silence an object by labelling it in the cluster. */
export function isTarget(target: Target, id: ObjectId, declared: KubeObject): boolean {
  return (
    fits(target.name, id.name) &&
    fits(target.kind?.toLowerCase(), id.kind.toLowerCase()) &&
    fits(target.namespace, id.namespace ?? "") &&
    fits(target.group, groupOf(id.apiVersion)) &&
    (!target.selector || selects(target.selector, objectAt(declared.metadata, "labels")))
  );
}

function fits(wildcard: string | undefined, text: string): boolean {
  return wildcard === undefined || wildcard === text || fitsWildcard(wildcard, text);
}

export function selects({ matchLabels = {}, matchExpressions = [] }: LabelSelector, labels: Json): boolean {
  return (
    Object.entries(matchLabels).every(([key, value]) => textAt(labels, key) === value) &&
    matchExpressions.every(({ key, operator, values = [] }) => {
      const value = textAt(labels, key);
      const hit =
        value !== undefined && (operator === "Exists" || operator === "DoesNotExist" || values.includes(value));
      return operator === "In" || operator === "Exists" ? hit : !hit;
    })
  );
}
