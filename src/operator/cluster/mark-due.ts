import type { KubeObject } from "../../api/object.ts";
import { toRfc3339 } from "../../api/time.ts";
import { objectAt, textAt } from "../../json/value.ts";
import type { OperatorDeps } from "../policy-state.ts";
import { belongsTo } from "../report.ts";

/** A team cannot see that the policy is suspended or invalid. It can see that its report's next check is overdue. */
export async function markDue(
  { reports, clock }: Pick<OperatorDeps, "reports" | "clock">,
  policy: KubeObject,
  signal: AbortSignal,
): Promise<void> {
  for (const report of [...reports.values()].filter((each) => belongsTo(each, policy))) {
    if (!(Date.parse(textAt(report.status, "nextCheckAt") ?? "") > clock.now())) continue;
    await reports.updateStatus(report, { ...objectAt(report.status), nextCheckAt: toRfc3339(clock.now()) }, signal);
  }
}
