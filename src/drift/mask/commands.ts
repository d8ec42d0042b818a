// Where common clients take a password, in a list of arguments or on a shell's line. It all runs in linear time.
import { REDACTED } from "../../api/names.ts";
import type { Steps } from "../../json/steps.ts";
import { isPlaceholder } from "./looks.ts";

interface Client {
  programs: RegExp;
  /** The secret is joined to one of these, or is the next argument. */
  flags?: string[];
  /** The same for `user:password`, or Samba's `user%password`. */
  logins?: string[];
  /** After such a word, how many arguments that are not flags come before the secret. */
  after?: Record<string, number>;
}

const CLIENTS: Client[] = [
  {
    programs: /^(?:mysql(?!d$|d_)\w{0,16}|mariadb[\w-]{0,16}|mydumper|xtrabackup)$/,
    flags: ["-p"],
    after: { password: 0 },
  },
  {
    programs: /^(?:redis|valkey|keydb)-(?:cli|benchmark)$/,
    flags: ["-a"],
    after: { AUTH: 0, auth: 0, requirepass: 0 },
  },
  { programs: /^mongo(?:sh|dump|restore|export|import|stat|top|files)?$/, flags: ["-p"] },
  { programs: /^(?:cqlsh|cypher-shell|couchbase-cli|beeline|rabbitmqadmin|sshpass|useradd|7za?|rar)$/, flags: ["-p"] },
  // docker, podman, helm, oc, az and others; `-p` is a port in their other commands
  { programs: /^login$/, flags: ["-p"] },
  { programs: /^(?:sqlcmd|bcp|osql|tsql|mosquitto_(?:pub|sub|rr)|ipmitool|zip|unzip)$/, flags: ["-P"] },
  { programs: /^ldap(?:search|add|modify|delete|whoami)$/, flags: ["-w"] },
  { programs: /^(?:ldappasswd|slappasswd)$/, flags: ["-w", "-s", "-a"] },
  { programs: /^snmp(?:get|set|walk|bulkwalk|trap)$/, flags: ["-c", "-A", "-X"] },
  { programs: /^ssh-keygen$/, flags: ["-N", "-P"] },
  { programs: /^ngrok$/, after: { authtoken: 0, "add-authtoken": 0 } },
  { programs: /^influx$/, flags: ["-t", "-p"] },
  { programs: /^openssl$/, flags: ["-k", "-K", "-passin", "-passout", "-hmac"] },
  { programs: /^(?:curl|etcdctl|lftp)$/, logins: ["-u", "-U", "--proxy-user"] },
  { programs: /^(?:smbclient|rpcclient)$/, logins: ["-U", "--user"] },
  { programs: /^https?$/, logins: ["-a"] },
  { programs: /^rabbitmqctl$/, after: { add_user: 1, change_password: 1, authenticate_user: 1 } },
  { programs: /^(?:mc|mcli)$/, after: { set: 3, add: 2 } },
  { programs: /^(?:vault|bao)$/, after: { login: 0, unseal: 0 } },
  {
    programs: /^(?:htpasswd|mosquitto_passwd)$/,
    after: {
      "-b": 2,
      "-bc": 2,
      "-cb": 2,
      "-Bb": 2,
      "-bB": 2,
      "-Bbc": 2,
      "-nb": 1,
      "-bn": 1,
      "-nbB": 1,
      "-Bbn": 1,
      "-bnB": 1,
    },
  },
  { programs: /^(?:sqlplus|expdp|impdp|rman)$/, logins: [""] },
];

/** Most texts name no client, and need not be split into words. */
const ANY_CLIENT = new RegExp(`\\b(?:${CLIENTS.map(({ programs }) => programs.source.slice(1, -1)).join("|")})[\\s"']`);

/** For each argument that has a secret, where in it the secret starts. */
export function secretArguments(words: readonly string[]): Map<number, number> {
  const found = new Map<number, number>();
  let client: Client | undefined;
  let toSkip: number | undefined;
  for (const [at, word] of words.entries()) {
    const start = client && startInFlag(client, words[at - 1] ?? "", word);
    if (start !== undefined) found.set(at, start);
    else if (client?.after && Object.hasOwn(client.after, word)) toSkip = client.after[word];
    else if (toSkip !== undefined) {
      if (!word.startsWith("-") && --toSkip < 0) found.set(at, 0);
    } else client = clientCalled(word) ?? client;
  }
  return found;
}

function clientCalled(word: string): Client | undefined {
  const program = word.slice(Math.max(word.lastIndexOf("/"), word.lastIndexOf("("), word.lastIndexOf("`")) + 1);
  return program.length > 24 || !ANY_CLIENT.test(`${program} `)
    ? undefined
    : CLIENTS.find(({ programs }) => programs.test(program));
}

function startInFlag({ flags = [], logins = [] }: Client, previous: string, word: string): number | undefined {
  if (flags.includes(previous) && !/^-(?:-|\w$)/.test(word)) return 0;
  const joined = flags.find((flag) => flag.length === 2 && word.length > 2 && word.startsWith(flag));
  if (joined && !flags.includes(word)) return joined.length;
  const login = logins.find((flag) => flag === previous || word.startsWith(flag));
  if (login === undefined) return undefined;
  const user = (login === "" ? /^\w+\/(?=.)/ : /^[^:%,]*[:%,](?=.)/).exec(word);
  return user?.[0].length;
}

/** An item of a list in brackets, a word with its quotes, or what ends a command. */
const WORD =
  /\[?("[^"\n]*"|'[^'\n]*')[,\]]|(?:"[^"\n]*"|'[^'\n]*'|\S)[^\s"']*(?:(?:"[^"\n]*"|'[^'\n]*'|["'])[^\s"']*){0,64}|(?<!\\\r?)\n(?! *(?:- |["']))/g;
const SEPARATOR = /^(?:\n|;|&&?|\|\|?)$/;

interface Word {
  text: string;
  from: number;
}

/** Masks those secret arguments in a script, or in an argument list that is written as YAML or JSON. */
export function* maskCommands(script: string, depth = 0): Steps<string> {
  if (!ANY_CLIENT.test(script)) return script;
  let masked = "";
  let copied = 0;
  for (const words of commandsIn(script)) {
    yield;
    const secrets = secretArguments(words.map(({ text }) => text));
    for (const [at, { text, from }] of words.entries()) {
      const start = secrets.get(at);
      const shown = start === undefined ? yield* maskQuoted(text, depth) : maskFrom(text, start);
      yield;
      if (shown === text) continue;
      masked += script.slice(copied, from) + shown;
      copied = from + text.length;
    }
  }
  return masked + script.slice(copied);
}

/** A quoted word may be a script itself, as after `sh -c`. */
function* maskQuoted(word: string, depth: number): Steps<string> {
  return depth < 2 && /\s/.test(word) ? yield* maskCommands(word, depth + 1) : word;
}

function maskFrom(word: string, start: number): string {
  return isPlaceholder(word.slice(start).replace(/^"|"?;?$/g, "")) ? word : word.slice(0, start) + REDACTED;
}

/** Within a very long command it yields empty ones, so that the caller can pause. */
function* commandsIn(script: string): Generator<Word[]> {
  let words: Word[] = [];
  for (const { 0: all, 1: item, index } of script.matchAll(WORD)) {
    const spelled = item ?? all;
    const quotes = Number(/^(["']).*\1$/s.test(spelled));
    const from = index + Number(item !== undefined && all.startsWith("[")) + quotes;
    const isSeparator = SEPARATOR.test(all);
    if (!isSeparator && all !== "\\" && all !== "-")
      words.push({ text: spelled.slice(quotes, spelled.length - quotes), from });
    if (words.length > 0 && (isSeparator || all.endsWith(";"))) {
      yield words;
      words = [];
    } else if (words.length % 1024 === 1023) yield [];
  }
  yield words;
}
