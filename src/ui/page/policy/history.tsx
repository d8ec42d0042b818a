import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { escapeControls, escapeLines } from "../../../render/controls.ts";
import { counted } from "../../../render/formatter.ts";
import type { HistoryView } from "../../views.ts";
import { param } from "../address.tsx";
import { ShortList } from "../parts/short-list.tsx";
import type { Polled } from "../polling.ts";
import { roomIn, Timeline } from "./timeline.tsx";

/** As many snapshots as the width has room for: at first the latest, or those up to the chosen one. */
export function History({ polled: { data, failure } }: { polled: Polled<HistoryView> }) {
  const canvas = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(Math.floor(entry?.contentRect.width ?? 0)));
    if (canvas.current) observer.observe(canvas.current);
    return () => observer.disconnect();
  }, []);
  const [lastInView, setLastInView] = useState(param("snapshot"));

  const { items = [], unreadable = [] } = data ?? {};
  const room = roomIn(width);
  const end = Math.max(
    Math.min(room, items.length),
    items.findIndex(({ name }) => name === lastInView) + 1 || items.length,
  );
  const start = Math.max(0, end - room);
  const shift = (word: string, to: number, possible: boolean) => (
    <button
      type="button"
      aria-disabled={!possible}
      onClick={() => setLastInView(to < items.length ? (items[Math.max(to, room) - 1]?.name ?? "") : "")}
    >
      {word}
    </button>
  );
  return (
    <section class="card history" aria-labelledby="history">
      <div class="caption">
        <h2 id="history">History</h2>
        {items.length > 0 && (
          <span class="muted">drifted objects in {counted(items.length, "snapshot")}, times in UTC</span>
        )}
        {width > 0 && items.length > room && (
          <span class="shifts">
            {shift("Older", end - room, start > 0)}
            {shift("Newer", end + room, end < items.length)}
          </span>
        )}
      </div>
      <div ref={canvas} class={data || failure ? undefined : "reserved"}>
        {items.length > 0 && width > 0 && (
          <Timeline snapshots={items.slice(start, end)} width={width} reachesNow={end === items.length} />
        )}
      </div>
      {!data && failure && <p class="loud message">The history cannot be read: {escapeLines(failure.message)}</p>}
      {data && items.length === 0 && <p class="muted">No snapshot yet. One is written whenever the result changes.</p>}
      <ShortList items={unreadable} most={2}>
        {({ name, problem }) => <li class="loud">{escapeControls(`${name} is left out: ${problem}`)}</li>}
      </ShortList>
    </section>
  );
}
