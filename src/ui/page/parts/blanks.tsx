// The parts of a command that only the reader knows. A command is not shown until it has them all.
import { useState } from "preact/hooks";
import { escapeControls } from "../../../render/controls.ts";
import { Command } from "./command.tsx";

export interface Blank {
  label: string;
  placeholder: string;
}

/** What was typed into each blank. It is kept while a blank is not drawn. */
export function useBlanks() {
  const [typed, setTyped] = useState<Record<string, string>>({});
  return {
    valueOf: ({ label }: Blank) => escapeControls(typed[label]?.trim() ?? ""),
    field: ({ label, placeholder }: Blank) => (
      <label key={label} class="field">
        <span>{label}</span>
        <input
          type="text"
          placeholder={placeholder}
          value={typed[label] ?? ""}
          onInput={(event) => setTyped({ ...typed, [label]: event.currentTarget.value })}
        />
      </label>
    ),
  };
}

export function CommandOrBlanks({ empty, line, label }: { empty: Blank[]; line: string; label: string }) {
  if (empty.length === 0) return <Command line={line} label={label} />;
  return (
    <p class="command unfilled muted">Fill in {empty.map((blank) => blank.label).join(" and ")} to get the command.</p>
  );
}
