import { useState } from "preact/hooks";
import { Icon } from "./parts/icon.tsx";

const KEY = "theme";
const WORDS = { system: "System", light: "Light", dark: "Dark" };
type Theme = keyof typeof WORDS;

// A browser that blocks storage throws on any access; the choice then lasts until a reload.
export function storedTheme(): Theme {
  try {
    return themeOf(localStorage.getItem(KEY));
  } catch {
    return "system";
  }
}

export function applyTheme(theme: Theme): void {
  document.documentElement.dataset.theme = theme;
}

function themeOf(text: string | null | undefined): Theme {
  return text === "light" || text === "dark" ? text : "system";
}

export function ThemeToggle() {
  const [theme, setTheme] = useState(themeOf(document.documentElement.dataset.theme));
  const toggle = () => {
    // The first press always changes the look.
    const order: Theme[] = matchMedia("(prefers-color-scheme: dark)").matches ? ["light", "dark"] : ["dark", "light"];
    const next = order[order.indexOf(theme) + 1] ?? "system";
    setTheme(next);
    applyTheme(next);
    try {
      localStorage.setItem(KEY, next);
    } catch {}
  };
  return (
    <button type="button" class="quiet" onClick={toggle} aria-label={`Theme: ${WORDS[theme]}`}>
      <Icon name={theme} />
      <span>Theme: {WORDS[theme]}</span>
    </button>
  );
}
