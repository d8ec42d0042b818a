import { escapeControls } from "../../../render/controls.ts";
import { compareSeverity, type Severity } from "../../../api/severity.ts";
import { Link, navigate, param, withFilters } from "../address.tsx";

interface ChoiceProps {
  /** Its key in the query. */
  name: string;
  label: string;
  /** Values, or values with their words. */
  options: string[] | Record<string, string>;
  /** The words for no choice. */
  unset?: string;
}

export function Choice({ name, label, options, unset = "All" }: ChoiceProps) {
  const chosen = param(name);
  const words = new Map(
    Array.isArray(options) ? [...new Set(options)].sort().map((value) => [value, value]) : Object.entries(options),
  );
  // A shared link may name what is no longer there, and it still filters.
  if (chosen && !words.has(chosen)) words.set(chosen, chosen);
  return (
    <label class="field">
      <span>{label}</span>
      <select value={chosen} onChange={(event) => navigate(withFilters({ [name]: event.currentTarget.value }))}>
        <option value="">{unset}</option>
        {[...words].map(([value, word]) => (
          <option key={value} value={value}>
            {escapeControls(word)}
          </option>
        ))}
      </select>
    </label>
  );
}

export function Search({ placeholder }: { placeholder: string }) {
  // One entry in the browser's history for a search, not one for each key.
  const search = (q: string) => navigate(withFilters({ q }), { replace: param("q") !== "" });
  return (
    <label class="field search">
      <span>Search</span>
      <input
        type="search"
        value={param("q")}
        placeholder={placeholder}
        spellcheck={false}
        onInput={(event) => search(event.currentTarget.value)}
      />
    </label>
  );
}

/** Whether a text has every word of the search. */
export function searchTest(): (text: string) => boolean {
  const words = param("q").toLowerCase().split(/\s+/).filter(Boolean);
  return (text) => words.every((word) => text.toLowerCase().includes(word));
}

interface HiddenProps {
  noun: [one: string, many: string];
  /** The keys of the query that filter. */
  keys: string[];
  shown: number;
  hidden: number;
  /** Those of the hidden ones that are drift. */
  drift: { severity?: Severity }[];
}

/** Says what the filters hide, so that a filtered view is not taken for a clean one. */
export function Hidden({ noun: [one, many], keys, shown, hidden, drift }: HiddenProps) {
  if (hidden === 0) return null;
  const [worst] = drift.flatMap(({ severity }) => severity ?? []).sort(compareSeverity);
  return (
    <p class="filtered">
      {shown === 0 && `No ${one} matches these filters. `}
      <span class={drift.length > 0 ? "loud" : "muted"}>
        The filters hide {hidden} {hidden === 1 ? one : many}
        {drift.length > 0 && `, ${drift.length} with drift${worst ? ` (worst: ${worst})` : ""}`}.
      </span>{" "}
      <Link href={withFilters(Object.fromEntries(keys.map((key) => [key, undefined])))}>Clear the filters</Link>
    </p>
  );
}
