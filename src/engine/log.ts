import { type Logger, pino } from "pino";
import { KubeError } from "../kube/errors.ts";

/** JSON lines on stderr, written at once so that a crash loses none. No declared or live value may be passed to it. */
export function createLog(level: string): Logger {
  const formatters = { level: (label: string) => ({ level: label }) };
  const options = { level, formatters, base: undefined, timestamp: pino.stdTimeFunctions.isoTime };
  return pino(options, pino.destination({ fd: 2, sync: true }));
}

/** Why something failed, in words that cannot hold a declared or live value. */
export function safeMessage(error: unknown): string {
  if (!(error instanceof KubeError)) {
    return `internal error (${error instanceof Error ? error.name : typeof error}); the operator's log has the place`;
  }
  // The server quotes the values that it refuses.
  if (error.failure !== "invalid") return error.message;
  return `the server refused the object (${error.code}); check that the CRDs are those of this version of kubedrift`;
}

/** Where an unexpected error was thrown, without its message. */
export function stackFrames(error: unknown): string[] | undefined {
  if (!(error instanceof Error) || error instanceof KubeError) return undefined;
  const stack = error.stack?.replace(error.message, "") ?? "";
  return stack.split("\n").flatMap((line) => /^\s+at (.*)$/.exec(line)?.[1] ?? []);
}
