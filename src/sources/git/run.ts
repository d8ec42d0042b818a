import { dirname } from "node:path";
import { AbortScope } from "../../async/abort.ts";
import { ProgramError, runProgram } from "../program.ts";
import { GitError } from "./remote.ts";

export interface GitCall {
  args: string[];
  /** An empty directory, or the one to work on. */
  cwd: string;
  gitDir?: string;
  /** It travels in the environment, which other users cannot read, and so may hold a credential. */
  config?: Record<string, string | undefined>;
  env?: Record<string, string | undefined>;
}

/** A commit that exceeds a limit. Fetching it again would not help. */
export class TooLarge extends GitError {}

export class GitTimeout extends GitError {}

/** Git has run, and failed. */
export class GitFailure extends GitError {
  readonly unreachable: boolean;
  /** Where the server redirects. */
  readonly location: string | undefined;

  constructor(message: string, location?: string) {
    super(message);
    this.unreachable = message === UNREACHABLE;
    this.location = location;
  }
}

const UNREACHABLE = "cannot connect to the server";
const NO_REPOSITORY = "the server has no such repository, or hides it from these credentials";

/** Git repeats what a server says, which can be a credential or the page of an inner service. So it is never quoted. */
const CAUSES: [RegExp, string][] = [
  [/No user exists for uid/, "ssh does not run for a user without an entry in /etc/passwd; add one, or use https"],
  [/ssh: (command )?not found/, "ssh is not installed, or is not on PATH"],
  [/Host key verification failed/, "the Secret's known_hosts does not have the key that the server shows"],
  [/Load key /, "the Secret's identity is not a private key that ssh can read, or password is not its passphrase"],
  [/Permission denied \(/, "the server refused the SSH key; if it has a passphrase, the Secret needs that as password"],
  [
    /could not read (Username|Password)|Authentication failed/,
    "the server wants credentials, or refused those given; check secretRef and the Secret's token or password",
  ],
  [/returned error: 403/, "the server denies access to the repository (HTTP 403)"],
  [/repository.* not found|does not appear to be a git repository/i, NO_REPOSITORY],
  [
    /certificate verification failed|SSL certificate problem|certificate subject name/,
    "the server's certificate is not trusted, or is for another name; put its authority in the Secret's ca.crt",
  ],
  [
    /CA cert|certificate (file|verify locations)|client cert|private key file/i,
    "the Secret's TLS keys are not usable PEM",
  ],
  [
    /not our ref|unadvertised object|expected commit type/,
    "the repository does not have this commit, or does not offer it",
  ],
  [/not valid: |dumb http/, "the URL is not a Git repository, or not one served by Git's smart protocol"],
  [/Failed to connect|Couldn't connect|ssh: connect to host/, UNREACHABLE],
  [/gnutls|SSL|TLS/, "the TLS connection failed; the server may want a client certificate, or may not speak https"],
  [/No space left|Disk quota/, "the temporary directory is full"],
  [/attempting to allocate/, "the repository has an object that is too large to unpack"],
  [/invalid path/, "the commit has a path that cannot be checked out safely"],
  [
    // A server that refuses a TLS client can close the socket before its alert is read.
    /Empty reply|reset by peer|early EOF|hung up|Connection closed|(Send|Recv) failure|getpeername|Failed sending/,
    "the server closed the connection",
  ],
];

/** The first that can be pinned to an address. An older one would ignore the setting. */
const OLDEST = { major: 2, minor: 37 };
/** A backstop: callers set shorter deadlines. */
const TIMEOUT_MS = 600_000;
const MAX_LISTING_BYTES = 32 * 2 ** 20;

/** Runs git without the configuration, credentials, proxies or hooks of whoever runs this process. */
export async function git(call: GitCall, signal: AbortSignal): Promise<string> {
  const options = { cwd: call.cwd, env: environment(call), timeoutMs: TIMEOUT_MS, maxBytes: MAX_LISTING_BYTES };
  const { code, stdout, stderr } = await runProgram("git", call.args, options, signal).catch((error: unknown) => {
    if (!(error instanceof ProgramError)) throw error;
    throw error.reason === "output" ? new TooLarge(error.message) : new GitError(error.message);
  });
  if (code === 0) return String(stdout);
  // Leave out the server's messages and curl's trace, which mentions TLS on success too.
  const said = stderr.replace(/^(remote:|==|=>|<=|Info:).*$/gm, "");
  const status = /returned error: (\d{3})/.exec(said)?.[1];
  const location = status?.startsWith("3") ? /^<= Recv header: location: *(\S+)/im.exec(stderr)?.[1] : undefined;
  const unknown = status ? `the server answered HTTP ${status}` : `git ${call.args[0]} failed with exit code ${code}`;
  throw new GitFailure(CAUSES.find(([pattern]) => pattern.test(said))?.[1] ?? unknown, location);
}

function environment({ cwd, gitDir, config, env }: GitCall): NodeJS.ProcessEnv {
  const settings = Object.entries({ "protocol.allow": "never", "core.hooksPath": "/dev/null", ...config });
  const given = settings.filter(([, value]) => value);
  return {
    PATH: process.env.PATH,
    HOME: "/dev/null",
    LC_ALL: "C",
    GIT_DIR: gitDir,
    GIT_CEILING_DIRECTORIES: dirname(cwd),
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_CONFIG_GLOBAL: "/dev/null",
    GIT_ATTR_NOSYSTEM: "1",
    GIT_TERMINAL_PROMPT: "0",
    // A small download can hold a delta that expands without end.
    GIT_ALLOC_LIMIT: "256m",
    GIT_CONFIG_COUNT: String(given.length),
    ...Object.fromEntries(given.map(([key], at) => [`GIT_CONFIG_KEY_${at}`, key])),
    ...Object.fromEntries(given.map(([, value], at) => [`GIT_CONFIG_VALUE_${at}`, value])),
    ...env,
  };
}

let recentEnough = false;

export async function requireRecentGit(signal: AbortSignal): Promise<void> {
  if (recentEnough) return;
  const version = /(\d+)\.(\d+)/.exec(await git({ args: ["--version"], cwd: "/" }, signal));
  const [major, minor] = [Number(version?.[1]), Number(version?.[2])];
  recentEnough = major > OLDEST.major || (major === OLDEST.major && minor >= OLDEST.minor);
  if (!recentEnough)
    throw new GitError(`git ${OLDEST.major}.${OLDEST.minor} or later is needed, not ${major}.${minor}`);
}

export async function withDeadline<T>(
  seconds: number,
  late: string,
  signal: AbortSignal,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const scope = new AbortScope(signal);
  scope.abortAfter(seconds * 1000, () => new GitTimeout(`${late} within the limit of ${seconds} s`));
  try {
    return await work(scope.signal);
  } finally {
    scope.end();
  }
}
