import type { Verdict } from "../../api/report.ts";
import type { Severity } from "../../api/severity.ts";

const CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 };

export type Colour = keyof typeof CODES;
export type Paint = (colour: Colour, text: string) => string;

export const VERDICT_COLOURS: Record<Verdict, Colour> = { Clean: "green", Drifted: "red", Incomplete: "yellow" };
export const SEVERITY_COLOURS: Record<Severity, Colour> = {
  critical: "red",
  high: "yellow",
  medium: "cyan",
  low: "dim",
};

export function paintFor(stream: { isTTY?: boolean }, env: NodeJS.ProcessEnv): Paint {
  const wanted = stream.isTTY && !env.NO_COLOR && env.TERM !== "dumb";
  return wanted ? (colour, text) => `\x1b[${CODES[colour]}m${text}\x1b[0m` : (_, text) => text;
}
