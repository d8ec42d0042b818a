import { type JsonObject, listAt, textAt } from "../../json/value.ts";
import { KubeError } from "../errors.ts";

/** Any other variable might choose a program, a library, a profile or a file. */
const VARIABLES = ["AWS_REGION", "AWS_DEFAULT_REGION", "AWS_STS_REGIONAL_ENDPOINTS"];

interface AllowedUsage {
  /** The subcommand that prints a token. */
  words: string;
  /** Each takes a value. */
  flags: string[];
  /** These take none. */
  switches?: string[];
}

/** These programs can do much more than print a token, so only this use of each is allowed. */
const USAGES = new Map<string, AllowedUsage | undefined>([
  // update-kubeconfig writes --role, which aws takes as short for --role-arn.
  [
    "aws",
    {
      words: "eks get-token",
      flags: ["--cluster-name", "--cluster-id", "--region", "--role-arn", "--role", "--output"],
    },
  ],
  [
    "kubelogin",
    { words: "get-token", flags: ["--login", "-l", "--server-id", "--client-id", "--tenant-id", "--environment"] },
  ],
  ["gke-gcloud-auth-plugin", { words: "", flags: [], switches: ["--use_application_default_credentials"] }],
  // It would act with the operator's own rights, and run any plugin of its own.
  ["kubectl", undefined],
]);

const FILE_REFERENCE = /(?:^|=|^-\w)(?:[/~@\\]|\.\/)|\.\.|fileb?:/i;

/** Checks an `exec` from an untrusted kubeconfig, and keeps its safe fields. Errors quote no argument or variable. */
export function restrictedExec(exec: JsonObject, label: string, allowed: readonly string[]): JsonObject {
  const refuse = (why: string) => new KubeError("config", `the credential plugin of ${label} is refused: ${why}`);
  const command = textAt(exec, "command") ?? "";
  if (!/^\w[\w.-]{0,63}$/.test(command)) throw refuse("its command must be a bare name, which is looked up on PATH");
  if (!allowed.includes(command)) {
    throw refuse(`${command} is not allowed; only an operator with --allow-exec-plugin ${command} runs it`);
  }
  const env = listAt(exec, "env");
  if (env.some((item) => !VARIABLES.includes(textAt(item, "name") ?? ""))) {
    throw refuse(`its env may set only ${VARIABLES.join(", ")}`);
  }
  const args = listAt(exec, "args");
  if (!args.every((arg) => typeof arg === "string")) throw refuse("its arguments must be strings");
  if (args.some((arg) => FILE_REFERENCE.test(arg))) throw refuse("an argument refers to a file");
  const usage = USAGES.get(command);
  if (USAGES.has(command) && !usage) throw refuse(`${command} is never run for a Secret`);
  if (usage && !fits(args, usage)) {
    const options = [...usage.flags, ...(usage.switches ?? [])].join(", ");
    throw refuse(`it may be run only as: ${`${command} ${usage.words}`.trim()}, with ${options}`);
  }
  const provideClusterInfo = exec.provideClusterInfo === true;
  const apiVersion = textAt(exec, "apiVersion") ?? "";
  return { apiVersion, command, args, env, provideClusterInfo, interactiveMode: "Never" };
}

function fits(args: string[], { words, flags, switches = [] }: AllowedUsage): boolean {
  const rest: string[] = [];
  for (let at = 0; at < args.length; at++) {
    const arg = args[at] ?? "";
    if (flags.includes(arg) && !args[at + 1]?.startsWith("-")) at++;
    else if (!switches.includes(arg) && !flags.some((flag) => arg.startsWith(`${flag}=`))) rest.push(arg);
  }
  return rest.join(" ") === words;
}
