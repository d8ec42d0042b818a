import { Argument, Command, type Option } from "commander";
import { FORMATS } from "../flags/global.ts";
import { withExamples } from "../help.ts";
import { print } from "../terminal.ts";

type Candidate = [word: string, description?: string];

/** The last line of an answer, as kubectl reads it from a plugin: whether the shell is to offer file names. */
const FILES = ":0";
const NO_FILES = ":4";

/** Each script gets its candidates from the program, so it stays valid after an upgrade. */
const SCRIPTS = {
  bash: `_kubedrift() {
  local line words
  # COMP_WORDS is also split at = and :, which would tear --context=a:b apart.
  read -ra words <<<"\${COMP_LINE:0:COMP_POINT}x"
  local last=$((\${#words[@]} - 1))
  words[last]=\${words[last]%x}
  COMPREPLY=()
  while IFS= read -r line; do
    case $line in
      ${FILES}) compopt -o default 2>/dev/null ;;
      :*) ;;
      *) COMPREPLY+=("\${line%%$'\\t'*}") ;;
    esac
  done < <("\${1/#\\~/$HOME}" __complete "\${words[@]:1}" 2>/dev/null)
}
complete -F _kubedrift kubedrift kubectl-drift
`,
  zsh: `#compdef kubedrift kubectl-drift
_kubedrift() {
  local -a lines
  lines=("\${(@f)$(\${~words[1]} __complete "\${(@)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")
  compset -P '--[^=]#='
  if [[ $lines[-1] == ${FILES} ]]; then
    _files
  else
    lines=("\${(@)lines[1,-2]/$'\\t'/:}")
    _describe kubedrift lines
  fi
}
if [[ $funcstack[1] == _kubedrift ]]; then _kubedrift "$@"; else compdef _kubedrift kubedrift kubectl-drift; fi
`,
  fish: `function __kubedrift_complete
  set -l words (commandline -opc)
  set -l current (commandline -ct)
  set -l lines ($words[1] __complete $words[2..] "$current" 2>/dev/null)
  set -l flag (string match -r -- '^--[^=]+=' "$current")
  if test "$lines[-1]" = ${FILES}
    set lines (__fish_complete_path (string replace -r -- '^--[^=]+=' '' "$current"))
  end
  for line in (string match -v -- ${NO_FILES} $lines)
    echo "$flag$line"
  end
end
complete -c kubedrift -f -a '(__kubedrift_complete)'
complete -c kubectl-drift -f -a '(__kubedrift_complete)'
`,
};

export function completionCommand(): Command {
  const command = new Command("completion")
    .description("print the script that completes commands and flags in a shell")
    .addArgument(new Argument("<shell>", "the shell").choices(Object.keys(SCRIPTS)))
    .action((shell: keyof typeof SCRIPTS) => print(SCRIPTS[shell]));
  return withExamples(command, [
    ["In ~/.bashrc", "source <($0 completion bash)"],
    ["In ~/.zshrc, after compinit", "source <($0 completion zsh)"],
    ["Once, for fish", "$0 completion fish > ~/.config/fish/completions/kubedrift.fish"],
  ]);
}

/** The candidates for the last word: a line each, with a tab before its description, then a directive. */
export function completions(root: Command, words: string[]): string {
  const { command, pending, operands } = positionAfter(root, words.slice(0, -1));
  const current = words.at(-1) ?? "";
  const [, flag = "", value = ""] = /^(--[^=]+)=(.*)$/s.exec(current) ?? [];
  const option = pending ?? optionsOf(command).find(({ long }) => long === flag);
  if (option) return valueAnswer(option, pending ? current : value);
  if (current.startsWith("-")) return answer(flagsOf(command), current);
  if (operands === 0 && command === root) return answer(commandsOf(root), current);
  const choices = command.registeredArguments[operands]?.argChoices ?? [];
  return answer(
    choices.map((choice) => [choice]),
    current,
  );
}

/** `pending` is the flag whose value comes next. */
function positionAfter(root: Command, words: string[]) {
  let command = root;
  let pending: Option | undefined;
  let operands = 0;
  for (const word of words) {
    if (pending) pending = undefined;
    else if (word.startsWith("-")) {
      pending = optionsOf(command).find(({ short, long, required }) => required && [short, long].includes(word));
    } else if (command !== root || word !== "help") {
      const chosen = command.commands.find((each) => each.name() === word);
      if (chosen) command = chosen;
      else operands++;
    }
  }
  return { command, pending, operands };
}

function optionsOf(command: Command): Option[] {
  const help = command.createHelp();
  return [...help.visibleOptions(command), ...help.visibleGlobalOptions(command)];
}

function flagsOf(command: Command): Candidate[] {
  return optionsOf(command).flatMap(({ long, short, description }) =>
    [long, short].flatMap((flag): Candidate[] => (flag ? [[flag, description]] : [])),
  );
}

function commandsOf(root: Command): Candidate[] {
  return root
    .createHelp()
    .visibleCommands(root)
    .map((command) => [command.name(), command.description()]);
}

function valueAnswer({ flags, long, argChoices = [] }: Option, typed: string): string {
  if (/<(file|path|dir|directory)>/.test(flags)) return `${FILES}\n`;
  const choices = long === "--output" ? FORMATS : argChoices;
  return answer(
    choices.map((choice) => [choice]),
    typed,
  );
}

function answer(candidates: Candidate[], typed: string): string {
  const lines = candidates.filter(([word]) => word.startsWith(typed)).map((candidate) => candidate.join("\t"));
  return `${[...new Set(lines), NO_FILES].join("\n")}\n`;
}
