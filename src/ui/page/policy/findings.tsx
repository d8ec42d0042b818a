import { EVERY } from "../../../api/names.ts";
import { describeObject, objectKey } from "../../../api/object.ts";
import type { Category, Finding, ReportStatus } from "../../../api/report.ts";
import { escapeControls } from "../../../render/controls.ts";
import { grouped } from "../../../render/outline.ts";
import type { Formatter } from "../../../render/formatter.ts";
import { param } from "../address.tsx";
import { Choice, NoMatch, Search, searchTest } from "../parts/filters.tsx";
import { pageOf, Pager } from "../parts/pager.tsx";
import { FindingRow } from "./finding.tsx";
import type { Remedies } from "./remedies.ts";

const FINDINGS_A_PAGE = 40;

const SECTIONS: { key: string; heading: string; gloss: string; categories: Category[] }[] = [
  { key: "drift", heading: "Drift", gloss: "", categories: ["changed", "undeclared", "absent", "missing"] },
  { key: "orphans", heading: "Orphans", gloss: "drift: live, but in no source", categories: ["orphan"] },
  { key: "unobserved", heading: "Unobserved", gloss: "not seen, so not known to be clean", categories: ["unobserved"] },
  { key: "held", heading: "Held elsewhere", gloss: "not drift: left to another writer", categories: ["held"] },
  { key: "accepted", heading: "Accepted", gloss: "not drift: this exact value is fine", categories: ["accepted"] },
];

interface FindingsProps {
  report: ReportStatus;
  formatter: Formatter;
  remedies?: Remedies;
}

const managersOf = ({ owners = [] }: Finding) => owners.map(({ manager }) => manager);

export function Findings(props: FindingsProps) {
  const { findings, summary, complete, omitted } = props.report;
  if (findings.length === 0) {
    const text = complete ? "This check found no difference." : "No findings, but this check did not see everything.";
    return omitted > 0 ? null : <p class="card nothing">{text}</p>;
  }
  const categories = SECTIONS.flatMap((section) => section.categories).filter((category) => summary[category] > 0);
  const chosen = filtered(findings);
  return (
    <>
      <div class="card filters" role="search">
        <Search placeholder="Object or field" />
        <Choice
          name="category"
          label="Category"
          options={Object.fromEntries(categories.map((category) => [category, `${category} (${summary[category]})`]))}
        />
        <Choice name="kind" label="Kind" options={findings.map(({ kind }) => kind)} />
        <Choice name="owner" label="Owner" options={findings.flatMap(managersOf)} />
      </div>
      {chosen.length === 0 && <NoMatch noun="finding" keys={["q", "category", "kind", "owner"]} />}
      {SECTIONS.map((section) => (
        <Section key={section.key} section={section} chosen={chosen} {...props} />
      ))}
    </>
  );
}

function filtered(findings: Finding[]): Finding[] {
  const [category, kind, owner, matches] = [param("category"), param("kind"), param("owner"), searchTest()];
  return findings.filter(
    (finding) =>
      (!category || finding.category === category) &&
      (!kind || finding.kind === kind) &&
      (!owner || managersOf(finding).includes(owner)) &&
      matches(`${describeObject(finding)} ${finding.path ?? ""}`),
  );
}

function Section(props: FindingsProps & { section: (typeof SECTIONS)[number]; chosen: Finding[] }) {
  const { section, chosen, report, formatter, remedies } = props;
  const { key, heading, gloss, categories } = section;
  const findings = chosen.filter(({ category }) => categories.includes(category));
  if (findings.length === 0) return null;
  const total = categories.reduce((sum, category) => sum + report.summary[category], 0);
  const page = pageOf(findings, `${key}-page`, FINDINGS_A_PAGE);
  return (
    <section class="findings" aria-label={heading}>
      <h2>
        {heading} <span class="tally">{findings.length < total ? `${findings.length} of ${total}` : total}</span>{" "}
        <span class="gloss">{gloss}</span>
      </h2>
      {grouped(page.items, objectKey).map((group) => (
        <article key={objectKey(group[0])} class="card object">
          <ObjectTitle {...group[0]} />
          <ul>
            {keyed(group).map(([id, finding]) => (
              <FindingRow
                key={id}
                finding={finding}
                checkedAt={report.checkedAt}
                formatter={formatter}
                remedies={remedies}
              />
            ))}
          </ul>
        </article>
      ))}
      <Pager page={page} label={heading} />
    </section>
  );
}

/** List items that share a key share a path. */
function keyed(findings: Finding[]): [string, Finding][] {
  return grouped(findings, ({ path = "" }) => path).flatMap((same) =>
    same.map((finding, index): [string, Finding] => [`${index}${finding.path ?? ""}`, finding]),
  );
}

function ObjectTitle({ apiVersion, kind, namespace, name, release }: Finding) {
  const aside = [namespace && `in ${namespace}`, release && `release ${release}`].filter(Boolean).join(", ");
  return (
    <h3>
      <span class="muted">{escapeControls(kind === EVERY ? apiVersion : kind)}</span>{" "}
      <strong>{name === EVERY ? "every object" : escapeControls(name)}</strong>{" "}
      <span class="muted place">{escapeControls(aside)}</span>
    </h3>
  );
}
