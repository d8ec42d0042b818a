import { driftCount } from "../api/category.ts";
import type { SlackSpec } from "../api/notify.ts";
import { describeObject } from "../api/object.ts";
import type { Finding } from "../api/report.ts";
import { isAtLeast } from "../api/severity.ts";
import { MASKED_DIFFERS } from "../drift/mask/differs.ts";
import { briefChange } from "../render/brief-change.ts";
import { conclusion } from "../render/conclusion.ts";
import { escapeControls } from "../render/controls.ts";
import { wholeObjectText } from "../render/finding.ts";
import { describeSeverity, firstAndWorst } from "../render/leading.ts";
import { cutText } from "../render/lines.ts";
import { counted, describeOwners, type Formatter } from "../render/formatter.ts";
import { type Channel, expectSuccess, gapOf, type Notice, urlOf } from "./channel.ts";
import { driftOf, severityTally } from "./content.ts";

// Slack takes 50 blocks, and has been seen to refuse them from about 13,000 characters in all. These stay far below.
const MAX_FINDINGS = 10;
const MAX_LINE = 200;

const formatter: Formatter = { quote: escapeControls, when: (timestamp) => `at ${timestamp}` };

export const slack: Channel<SlackSpec> = {
  gapMs: gapOf,
  async deliver(spec, notice, delivery) {
    const url = await urlOf(spec, delivery);
    const headers = { "content-type": "application/json" };
    const answer = await delivery.send({ url, method: "POST", headers, body: JSON.stringify(slackMessage(notice)) });
    expectSuccess(answer, "Slack", delivery.now());
  },
};

/**
 * In rich text a mention, a link and a style are each an element of their own, and a `text` element is not parsed.
 * So cluster text goes only there, and needs no escaping.
 */
export function slackMessage(notice: Notice) {
  const { namespace, name } = notice.policy;
  const title = titleOf(notice);
  const findings = notice.event === "ended" ? [] : firstAndWorst(driftOf(notice), MAX_FINDINGS);
  const worst = findings.length > 0 ? notice.report.severity : undefined;
  const rating = worst && isAtLeast(worst, "high") ? ` (${worst})` : "";
  const elements = [
    part("rich_text_section", `${title}: ${namespace}/${name}${rating}\n`, { bold: true }),
    part("rich_text_section", summaryOf(notice)),
    ...findings.map((finding) => part("rich_text_preformatted", linesOf(finding, notice).map(cut).join("\n"))),
    ...(findings.length > 0 ? [part("rich_text_section", footerOf(notice, findings.length))] : []),
  ];
  return {
    // What a push notification shows. Slack parses it, and would make a link of a name with dots in it.
    text: `${title}: ${namespace}/${name.replaceAll(".", "\u2024")}${rating}`,
    blocks: [{ type: "rich_text", elements }],
    unfurl_links: false,
    unfurl_media: false,
  };
}

function part(type: string, text: string, style?: { bold: boolean }) {
  return { type, elements: [{ type: "text", text, style }] };
}

function titleOf({ event, cause }: Notice): string {
  if (cause === "below-min-severity") return "Only lesser drift remains";
  if (event === "ended") return cause === "clean" ? "Drift ended" : "Drift no longer watched";
  return event === "started" ? "Drift started" : "Drift changed";
}

function summaryOf({ event, cause, since, at, report }: Notice): string {
  const found = () => [conclusion(report), severityTally(report)].filter(Boolean).join(" ");
  if (cause === "below-min-severity")
    return `At ${at} no drift reached this channel's minSeverity. The policy had drifted since ${since}. Now: ${found()}`;
  if (event === "ended" && cause !== "clean")
    return `The policy was deleted, and the drift may remain. It had drifted since ${since}.`;
  if (event === "ended") return `A check at ${at} was Clean. The policy had drifted since ${since}.`;
  if (report.verdict !== "Drifted")
    return `Drifted since ${since}. This notice is late, and its findings were not kept.`;
  return `Drifted since ${since}: ${found()}`;
}

function footerOf({ policy, report: { summary } }: Notice, shown: number): string {
  const more = driftCount(summary) - shown;
  const rest = more > 0 ? `And ${counted(more, "more finding")}. ` : "";
  return `${rest}The whole report: kubedrift show ${policy.name} -n ${policy.namespace}`;
}

function linesOf(finding: Finding, { isNew }: Notice): string[] {
  const { category, path, owners = [] } = finding;
  const severity = describeSeverity(finding);
  return [
    `${isNew?.(finding) ? "New: " : ""}${describeObject(finding)} (${category})`,
    ...(severity ? [severity] : []),
    ...(path === undefined ? [wholeObjectText(finding)] : [path, briefChange(finding)]),
    ...(finding.maskedDiffers ? [MASKED_DIFFERS] : []),
    ...(owners.length > 0
      ? [`${category === "orphan" ? "created" : "written"} by ${describeOwners(owners, formatter)}`]
      : []),
  ];
}

function cut(text: string): string {
  return cutText(escapeControls(text), MAX_LINE);
}
