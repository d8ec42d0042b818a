import { driftCount, isDrift } from "../api/category.ts";
import type { SlackSpec } from "../api/notify.ts";
import { describeObject } from "../api/object.ts";
import type { Finding, ReportStatus } from "../api/report.ts";
import { stringifyJson } from "../json/text.ts";
import { MASKED_DIFFERS } from "../drift/mask/differs.ts";
import { conclusion } from "../render/conclusion.ts";
import { escapeControls } from "../render/controls.ts";
import { cutPair } from "../render/cut.ts";
import { viewFinding, wholeObjectText } from "../render/finding.ts";
import { cutText } from "../render/lines.ts";
import { counted, describeOwners, type Formatter } from "../render/formatter.ts";
import { type Channel, expectSuccess, gapOf, type Notice, urlOf } from "./channel.ts";

// Slack takes 50 blocks, and has been seen to refuse them from about 13,000 characters in all. These stay far below.
const MAX_FINDINGS = 10;
const MAX_LINE = 200;
const MAX_VALUE = 72;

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
  const findings = notice.event === "ended" ? [] : notice.report.findings.filter(isDrift).slice(0, MAX_FINDINGS);
  const elements = [
    part("rich_text_section", `${title}: ${namespace}/${name}\n`, { bold: true }),
    part("rich_text_section", summaryOf(notice)),
    ...findings.map((finding) => part("rich_text_preformatted", linesOf(finding, notice.report).map(cut).join("\n"))),
    ...(findings.length > 0 ? [part("rich_text_section", footerOf(notice, findings.length))] : []),
  ];
  return {
    // What a push notification shows. Slack parses it, and would make a link of a name with dots in it.
    text: `${title}: ${namespace}/${name.replaceAll(".", "\u2024")}`,
    blocks: [{ type: "rich_text", elements }],
    unfurl_links: false,
    unfurl_media: false,
  };
}

function part(type: string, text: string, style?: { bold: boolean }) {
  return { type, elements: [{ type: "text", text, style }] };
}

function titleOf({ event, cause }: Notice): string {
  if (event === "ended") return cause === "clean" ? "Drift ended" : "Drift no longer watched";
  return event === "started" ? "Drift started" : "Drift changed";
}

function summaryOf({ event, cause, since, at, report }: Notice): string {
  if (event === "ended" && cause !== "clean")
    return `The policy was deleted, and the drift may remain. It had drifted since ${since}.`;
  if (event === "ended") return `A check at ${at} was Clean. The policy had drifted since ${since}.`;
  if (report.verdict !== "Drifted")
    return `Drifted since ${since}. This notice is late, and its findings were not kept.`;
  return `Drifted since ${since}: ${conclusion(report)}`;
}

function footerOf({ policy, report: { summary } }: Notice, shown: number): string {
  const more = driftCount(summary) - shown;
  const rest = more > 0 ? `And ${counted(more, "more finding")}. ` : "";
  return `${rest}The whole report: kubedrift show ${policy.name} -n ${policy.namespace}`;
}

function linesOf(finding: Finding, { checkedAt }: ReportStatus): string[] {
  const { category, path, owners = [] } = finding;
  const { declared, live } = viewFinding(finding, checkedAt, formatter);
  const values = [declared && `declared ${declared}`, live && `live ${live}`].filter(Boolean).join(", ");
  return [
    `${describeObject(finding)} (${category})`,
    ...(path === undefined ? [wholeObjectText(finding)] : [path, values || firstChange(finding)]),
    ...(finding.maskedDiffers ? [MASKED_DIFFERS] : []),
    ...(owners.length > 0
      ? [`${category === "orphan" ? "created" : "written"} by ${describeOwners(owners, formatter)}`]
      : []),
  ];
}

/** Two long values, cut to the text around their first difference. */
function firstChange({ category, declared, live }: Finding): string {
  if (category !== "changed") return "the value is too long to show here";
  const { values = [declared, live], omittedChanges = 0 } = cutPair(declared, live, MAX_VALUE) ?? {};
  const [before, after] = values.map((value) => stringifyJson(value ?? null));
  return `declared ${before}, live ${after}${omittedChanges > 0 ? `, and ${counted(omittedChanges, "more change")}` : ""}`;
}

function cut(text: string): string {
  return cutText(escapeControls(text), MAX_LINE);
}
