import { useContext } from "preact/hooks";
import { escapeControls } from "../../../render/controls.ts";
import { counted } from "../../../render/formatter.ts";
import type { RowState } from "../../row-state.ts";
import type { Overview, PolicyList, Writer } from "../../views.ts";
import { Link, param, withFilters } from "../address.tsx";
import { useAnnouncement } from "../announce.ts";
import { Frame } from "../frame.tsx";
import { ShortList } from "../parts/short-list.tsx";
import { Icon } from "../parts/icon.tsx";
import { MissingAccessNotices } from "../parts/notice.tsx";
import { OutOfDate, STATE_LABELS } from "../parts/badges.tsx";
import { usePolled } from "../polling.ts";
import { NoPolicies } from "./no-policies.tsx";
import { PolicyTable } from "./table.tsx";

const MEANINGS: [RowState, string][] = [
  ["drifted", "not as declared"],
  ["incomplete", "not fully or not lately seen"],
  ["notReady", "cannot be checked"],
  ["stale", "report is out of date"],
  ["clean", "as declared"],
];

export function OverviewPage() {
  const overview = usePolled<Overview>("/api/v1/overview");
  const list = usePolled<PolicyList>("/api/v1/policies");
  const data = overview.data && list.data && { counts: overview.data, rows: list.data.items };
  const tally = data && MEANINGS.map(([key]) => `${data.counts[key]} ${STATE_LABELS[key].toLowerCase()}`).join(", ");
  useAnnouncement(tally);
  const drifted = data?.counts.drifted;
  return (
    <Frame
      subject="Policies"
      title={drifted ? `Policies (${drifted} drifted)` : "Policies"}
      rows={data?.rows}
      polled={{ ...(overview.failure ? overview : list), data }}
    >
      {data && (
        <>
          <Heading {...data.counts} />
          <MissingAccessNotices lacking={data.counts.scope.lacking} />
          {data.rows.length === 0 ? (
            <NoPolicies scope={data.counts.scope} />
          ) : (
            <>
              <Tiles counts={data.counts} />
              <div class="columns">
                <PolicyTable rows={data.rows} />
                <Writers writers={data.counts.writers} />
              </div>
            </>
          )}
        </>
      )}
    </Frame>
  );
}

function Heading({ policies, scope: { context, server, namespaces } }: Overview) {
  const few = namespaces && namespaces.length > 0 && namespaces.length <= 3;
  const where = few ? namespaces.join(", ") : namespaces ? counted(namespaces.length, "namespace") : "all namespaces";
  return (
    <div class="heading">
      <h1>Policies</h1>
      <p class="facts">
        <span>
          {policies} in {where}
        </span>
        {context && <span>Context {escapeControls(context)}</span>}
        <span>{escapeControls(server)}</span>
      </p>
    </div>
  );
}

function Tiles({ counts }: { counts: Overview }) {
  const isOld = useContext(OutOfDate);
  return (
    <nav class="tiles" aria-label="Policies by verdict">
      {MEANINGS.map(([key, meaning]) => (
        <Link
          key={key}
          class={`card tile ${counts[key] > 0 && !isOld ? key : "none"}`}
          href={withFilters({ verdict: param("verdict") === key ? undefined : key })}
          aria-current={param("verdict") === key}
        >
          <span class="word">
            <Icon name={key} />
            {STATE_LABELS[key]}
          </span>{" "}
          <span class="number">{counts[key]}</span> <span class="muted">{isOld ? "when last seen" : meaning}</span>
        </Link>
      ))}
    </nav>
  );
}

function Writers({ writers }: { writers: Writer[] }) {
  const most = writers[0]?.findings ?? 1;
  return (
    <section class="card side writers" aria-labelledby="writers">
      <h2 id="writers">Who writes the drift</h2>
      {writers.length === 0 && <p class="muted">No report that you can read names a writer.</p>}
      <ShortList items={writers}>
        {({ manager, findings, policies }) => (
          <li key={manager}>
            <Link
              href={withFilters({ writer: param("writer") === manager ? undefined : manager })}
              aria-current={param("writer") === manager}
            >
              {escapeControls(manager) || "(unnamed)"}
            </Link>{" "}
            <span class="muted">
              {counted(findings, "finding")} in {policies} {policies === 1 ? "policy" : "policies"}
            </span>
            <span class="share" style={{ "--share": `${(100 * findings) / most}%` }} />
          </li>
        )}
      </ShortList>
    </section>
  );
}
