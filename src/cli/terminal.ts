import { fstatSync } from "node:fs";
import type { ReportStatus } from "../api/report.ts";
import { escapeControls, escapeLines } from "../render/controls.ts";
import { paintFor } from "./render/colour.ts";

const ERASE_LINE = "\r\x1b[K";
const PROGRESS_DELAY_MS = 1000;

let progressShown = false;
/** The running `withProgress` calls. Only the latest is shown. */
const waits = new Set<object>();

/** Writes a result to stdout. The text must already be free of control characters. */
export function print(text: string): void {
  eraseProgress();
  process.stdout.write(text);
}

export function inform(message: string): void {
  printToStderr(paintFor(process.stderr, process.env)("dim", escapeControls(message)));
}

export function warn(message: string): void {
  printToStderr(`${paintFor(process.stderr, process.env)("yellow", "warning:")} ${escapeControls(message)}`);
}

/** Further lines are indented, so that text inside a message cannot pass for a message of its own. */
export function printError(message: string): void {
  const text = escapeLines(message).replaceAll("\n", "\n  ");
  printToStderr(`${paintFor(process.stderr, process.env)("red", "error:")} ${text}`);
}

/** Repeats a report's errors and warnings on stderr, unless they would appear right beside the text report. */
export function printReportProblems(report: ReportStatus, format: string, prefix = ""): void {
  if (format === "text" && sharesOutput()) return;
  warnOfInvalidPaths(report, prefix);
  for (const { error, discovered } of report.sources) {
    if (error !== undefined) (discovered ? warn : printError)(prefix + error);
  }
}

export function warnOfInvalidPaths({ unusedExceptions = [] }: ReportStatus, prefix = ""): void {
  for (const { type, index, reason, message } of unusedExceptions) {
    if (reason !== "invalid-path") continue;
    warn(`${prefix}${type}[${index}]${type === "mask" ? "" : " has no effect"}: ${message}`);
  }
}

/** Whether stdout and stderr go to one place: a terminal, or `2>&1`. */
function sharesOutput(): boolean {
  if (process.stdout.isTTY && process.stderr.isTTY) return true;
  const [out, err] = [fstatSync(1), fstatSync(2)];
  return out.ino !== 0 && out.ino === err.ino && out.dev === err.dev;
}

/** Shows `activity` on stderr while a terminal waits for more than a second. */
export async function withProgress<T>(activity: () => string, work: Promise<T>): Promise<T> {
  if (!process.stderr.isTTY || process.env.TERM === "dumb") return work;
  const started = Date.now();
  const wait = {};
  waits.add(wait);
  const timer = setInterval(() => {
    const waited = Date.now() - started;
    if (waited < PROGRESS_DELAY_MS || [...waits].at(-1) !== wait) return;
    const line = `${escapeControls(activity())} (${Math.floor(waited / 1000)}s)`;
    process.stderr.write(ERASE_LINE + line.slice(0, (process.stderr.columns || 80) - 1));
    progressShown = true;
  }, 200);
  // Raise SIGINT again without a listener: dying of the signal also stops a shell loop around the command.
  const interrupt = () => {
    eraseProgress();
    process.kill(process.pid, "SIGINT");
  };
  process.once("SIGINT", interrupt);
  try {
    return await work;
  } finally {
    process.off("SIGINT", interrupt);
    waits.delete(wait);
    clearInterval(timer);
    eraseProgress();
  }
}

function eraseProgress(): void {
  if (progressShown) process.stderr.write(ERASE_LINE);
  progressShown = false;
}

function printToStderr(line: string): void {
  eraseProgress();
  process.stderr.write(`${line}\n`);
}
