import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";

/** The start of a list of `li` elements, and the rest on request. */
export function ShortList<Item>(props: { items: Item[]; most?: number; children: (item: Item) => ComponentChildren }) {
  const { items, most = 8, children } = props;
  const [all, setAll] = useState(false);
  return (
    <>
      <ul class="few">{(all ? items : items.slice(0, most)).map(children)}</ul>
      {items.length > most && (
        <button type="button" class="quiet more" onClick={() => setAll(!all)}>
          {all ? "Show fewer" : `Show all ${items.length}`}
        </button>
      )}
    </>
  );
}
