import { notificationsSchema, notifySchema } from "../api/notify.ts";
import type { KubeObject } from "../api/object.ts";
import { policyStatusSchema } from "../api/policy.ts";
import { dig, listAt, objectAt, textAt } from "../json/value.ts";
import { issueLink } from "../notify/github-link.ts";
import { isSuspended } from "../stored/staleness.ts";
import type { GithubIssue, PolicyView } from "./views.ts";

export interface CachedPolicy {
  summary: KubeObject;
  view: PolicyView;
  /** Whether it names the context that a command must be in. */
  bound: boolean;
  githubIssue?: GithubIssue;
}

/** What a row needs. The rest of the spec and metadata can hold secrets, and is dropped as it arrives. */
export function summarizePolicy(policy: KubeObject): KubeObject {
  const { name, namespace, uid, generation } = policy.metadata;
  const { observedGeneration, nextCheckAt, verdict, summary, severity, severities } = objectAt(policy, "status");
  const conditions = listAt(policy, "status", "conditions").filter((each) =>
    /^(Ready|Stalled)$/.test(textAt(each, "type") ?? ""),
  );
  return {
    apiVersion: policy.apiVersion,
    kind: policy.kind,
    metadata: { name, namespace, uid, generation },
    spec: { suspend: isSuspended(policy) },
    status: { observedGeneration, nextCheckAt, verdict, summary, severity, severities, conditions },
  };
}

export function toCachedPolicy(policy: KubeObject): CachedPolicy {
  const conditions = policyStatusSchema.shape.conditions.safeParse(dig(policy, "status", "conditions")).data ?? [];
  const view: PolicyView = {
    generation: policy.metadata.generation,
    createdAt: textAt(policy, "metadata", "creationTimestamp"),
    mode: textAt(policy, "spec", "mode") === "Enforce" ? "Enforce" : "Observe",
    suspend: isSuspended(policy),
    interval: textAt(policy, "spec", "interval"),
    schedule: textAt(policy, "spec", "schedule"),
    remote: dig(policy, "spec", "cluster", "kubeConfigSecretRef") !== undefined,
    // A ClusterDriftPolicy's other conditions sum up all namespaces, and the page is about one.
    conditions: policy.metadata.namespace ? conditions : conditions.filter(({ type }) => type === "Stalled"),
  };
  const bound = !view.remote && dig(policy, "spec", "cluster", "context") !== undefined;
  return { summary: summarizePolicy(policy), view, bound, githubIssue: githubIssueOf(policy) };
}

/** The status may be behind a reordered spec, so an issue is matched to its entry by repository, not by index. */
function githubIssueOf(policy: KubeObject): GithubIssue | undefined {
  const entries = notifySchema.safeParse(dig(policy, "spec", "notify")).data ?? [];
  const channels = notificationsSchema.safeParse(dig(policy, "status", "notifications")).data ?? [];
  const [issue] = entries.flatMap(({ github }) =>
    channels.flatMap(({ memory }) => (github && memory && issueLink(github, memory)) ?? []),
  );
  return issue;
}
