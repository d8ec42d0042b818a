export const REDACTED = "[REDACTED]";

const SECRET_ANYWHERE =
  /passw(?:or)?d|passphrase|secret|token(?!iz)|credential|conn(?:ection)?str|requirepass|masterauth|dockerconfigjson|(?:priv|private|api|access|account|shared|master|signing|encryption)key/;
const SECRET_LAST_WORDS = new Set(["pass", "pwd", "pw", "creds", "dsn", "authorization", "cookie", "auths"]);
const PLAINLY_SECRET =
  /(?<![a-z])(?:pass|pwd|pw|creds|dsn|authorization|cookie|auths|bearer|identified)(?![a-z_])|:[^\s:@]{1,256}@|mysql.{0,200}[ "]-p|[ "](?:-u|--user)[ "=]/i;
const REFERENCE_LAST_WORDS = new Set(["ref", "refs", "name", "names", "namespace", "selector"]);
const REFERENCE_ENDINGS = /(?:pullsecrets|existingsecret)$/;

/** Whether a name says that its value is a secret, that it only points to one, or neither. */
export function readName(name: string): "secret" | "reference" | "plain" {
  const words = name
    .replace(/(?<=[a-z\d])(?=[A-Z])/g, " ")
    .toLowerCase()
    .split(/[^a-z\d]+/)
    .filter(Boolean);
  const joined = words.join("");
  const last = words.at(-1) ?? "";
  if (REFERENCE_LAST_WORDS.has(last) || REFERENCE_ENDINGS.test(joined)) return "reference";
  return SECRET_ANYWHERE.test(joined) || SECRET_LAST_WORDS.has(last) ? "secret" : "plain";
}

/** Whether a text has a word or a form that leaves no doubt that a secret stands beside it. */
export function plainlyHoldsSecret(text: string): boolean {
  const letters = text.toLowerCase().replace(/[_. -]/g, "");
  return SECRET_ANYWHERE.test(letters) || PLAINLY_SECRET.test(text.replace(/(?<=[a-z])(?=[A-Z])/g, " "));
}

export function saysSecret(name: string | undefined): boolean {
  return name !== undefined && readName(name) === "secret";
}

/** A flag such as `--password`, whose value is the next argument. */
export function isSecretFlag(argument: unknown): boolean {
  return typeof argument === "string" && /^-[\w.-]+$/.test(argument) && saysSecret(argument);
}
