import { escapeControls } from "../../../render/controls.ts";
import { Link, navigate, param, withFilters } from "../address.tsx";

interface ChoiceProps {
  /** Its key in the query. */
  name: string;
  label: string;
  /** Values, or values with their words. */
  options: string[] | Record<string, string>;
}

export function Choice({ name, label, options }: ChoiceProps) {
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
        <option value="">All</option>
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

export function NoMatch({ noun, keys }: { noun: string; keys: string[] }) {
  return (
    <p class="nothing">
      No {noun} matches these filters.{" "}
      <Link href={withFilters(Object.fromEntries(keys.map((key) => [key, undefined])))}>Clear the filters</Link>
    </p>
  );
}
