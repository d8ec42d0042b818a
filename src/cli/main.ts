import { CommanderError } from "commander";
import { messageOf } from "../kube/errors.ts";
import { completions } from "./commands/completion.ts";
import { wordsToComplete } from "./completion-words.ts";
import { EXIT } from "./exit.ts";
import { programName } from "./invocation.ts";
import { program } from "./program.ts";
import { printError, print } from "./terminal.ts";

// process.exit would drop output that a pipe has not taken yet, so the process ends by itself.
function fail(error: unknown): void {
  if (!(error instanceof CommanderError)) printError(messageOf(error));
  process.exitCode = error instanceof CommanderError ? error.exitCode : EXIT.error;
}

// A closed pipe, as from head, is no error and does not change the exit code.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code === "EPIPE") return;
  printError(`cannot write the output: ${error.message}`);
  process.once("exit", () => (process.exitCode = EXIT.error));
});
process.stderr.on("error", () => {});

const root = program(programName());
const words = wordsToComplete(process.argv);
if (words) print(completions(root, words));
else void root.parseAsync().catch(fail);
