import { type Default, fixed, type Rule } from "../rule.ts";
import { clusterRules } from "./cluster.ts";
import { networkRules } from "./network.ts";
import { podRules } from "./pod.ts";
import { storageRules } from "./storage.ts";
import { workloadRules } from "./workloads.ts";

const RULES: Record<string, Record<string, Rule | Default | string | number | boolean>> = {
  ...podRules,
  ...workloadRules,
  ...networkRules,
  ...storageRules,
  ...clusterRules,
};

/** The rule for a field of a built-in Go type. Types of one name in several groups or versions share their rules. */
export function ruleFor(type: string, field: string): Rule | undefined {
  const row = RULES[type];
  const rule = row && Object.hasOwn(row, field) ? row[field] : undefined;
  if (rule === undefined || typeof rule === "object") return rule;
  return { default: typeof rule === "function" ? rule : fixed(rule) };
}
