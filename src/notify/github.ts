import type { GithubSpec } from "../api/notify.ts";
import { toRfc3339 } from "../api/time.ts";
import type { Channel, Notice } from "./channel.ts";
import { GithubApi } from "./github-api.ts";
import { GithubIssues, type Issue, LABEL } from "./github-issues.ts";
import { DEFAULT_API, repositoryNote, repositoryUrl } from "./github-link.ts";
import {
  driftMarker,
  duplicateComment,
  endComment,
  issueBody,
  issueTitle,
  noticeMarker,
  policyMarker,
} from "./github-text.ts";

/** How far GitHub's clock may be behind. */
const SKEW_MS = 3_600_000;
/** Findings that keep changing must not use up the token's writes. */
const GAP_MS = 5000;

/** Each delivery first reads the state on GitHub, so repeating all or part of one creates no duplicate. */
export const github: Channel<GithubSpec> = {
  gapMs: () => GAP_MS,
  async deliver({ repository, secretRef, apiUrl = DEFAULT_API }, notice, delivery) {
    const url = repositoryUrl({ repository, apiUrl });
    const api = new GithubApi(apiUrl, await delivery.secret(secretRef.name, "token"), delivery);
    const issues = new GithubIssues(api, url);
    const note = repositoryNote({ repository, apiUrl });
    const remembered = delivery.memory.note === note ? delivery.memory.number : undefined;
    const [current, ...duplicates] = await issuesOf(issues, notice, remembered);

    for (const issue of duplicates) await close(issues, issue, notice, notice.event !== "ended");
    if (notice.event === "ended") {
      if (current?.state === "open") await close(issues, current, notice, false);
      delivery.remember({});
    } else if (current) {
      delivery.remember({ number: current.number, note });
      if (notice.report.verdict === "Drifted") await update(issues, current, notice);
    } else if (notice.report.verdict !== "Clean") {
      const { number } = await issues.create(issueTitle(notice), issueBody(notice));
      delivery.remember({ number, note });
    }
  },
};

/** The policy's open issues, with the one to keep first; if it has none, the remembered one that was closed. */
async function issuesOf(issues: GithubIssues, notice: Notice, number: number | undefined): Promise<Issue[]> {
  const labelled = await issues.openWith(policyMarker(notice), { labels: LABEL });
  const others = labelled.filter((issue) => issue.number !== number);
  const listed = labelled.find((issue) => issue.number === number);
  const remembered = listed ?? (number === undefined ? undefined : await issues.get(number));
  if (remembered?.state === "open") return [remembered, ...others];
  if (others.length > 0) return others;
  if (remembered) return [remembered];
  // A person or GitHub may have removed the label. Anyone can copy a marker, but the original is in the oldest issue.
  const since = toRfc3339(Date.parse(notice.since) - SKEW_MS);
  return (await issues.openWith(driftMarker(notice), { since })).slice(0, 1);
}

/** Never changes the title or other labels, which people may edit. */
async function update(issues: GithubIssues, issue: Issue, notice: Notice): Promise<void> {
  const body = issueBody(notice);
  const closed = issue.state !== "open";
  const labelled = issue.labels.some((name) => name.toLowerCase() === LABEL);
  if (body === issue.body && (closed || labelled)) return;
  await issues.update(issue, {
    body,
    ...(closed && { state: "open", state_reason: "reopened" }),
    ...(!labelled && { labels: [...issue.labels, LABEL] }),
  });
}

/** The comment comes first: a closed issue is not looked at again. */
async function close(issues: GithubIssues, issue: Issue, notice: Notice, duplicate: boolean): Promise<void> {
  await issues.commentOnce(issue, noticeMarker(notice), duplicate ? duplicateComment(notice) : endComment(notice));
  const resolved = !duplicate && (notice.cause ?? "clean") === "clean";
  await issues.update(issue, { state: "closed", state_reason: resolved ? "completed" : "not_planned" });
}
