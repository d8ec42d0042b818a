// Secrets that their form gives away, wherever they stand in a text. Every pattern runs in linear time.
import { REDACTED, saysSecret } from "./names.ts";

const PRIVATE_KEY = /(-----BEGIN [A-Z ]{0,40}PRIVATE KEY(?: BLOCK)?-----\r?\n?)[\s\S]*?(?=\r?\n?-----END|$)/g;
/** `-----BEGIN` in base64, which is how a kubeconfig and many charts hold a key. */
const ENCODED_PEM = /LS0tLS1CRUdJTi[\w+/=]+/g;

/** The first group stays, and the rest of the match is the secret. */
const FORMS = [
  // Go's MySQL driver: user:password@tcp(host)
  /((?<![^\s"'=])[\w.-]{1,64}:)(?!\/\/)[^\s"]{1,256}(?=@(?:tcp|unix)\()/g,
  // Oracle's JDBC driver: user/password@host
  /(\bjdbc:oracle:\w{1,8}:[\w.$#-]{1,128}\/)[^\s@]+/g,
  // curl's login, but not a container's uid:gid
  /((?:^|\s)(?:-u|--user)[ =]["']?[^\s:]{1,256}:)(?!\d+(?:\s|$))[^\s"']+/g,
  // MySQL's clients take the password joined to -p
  /(\b(?:mysql|mariadb)[\w-]{0,8} [^\n|;&]{0,200}?(?<= )-p)(?:"[^"\n]*"?|'[^'\n]*'?|\S+)/g,
  // SQL: CREATE USER
  /(\bIDENTIFIED (?:WITH \w{1,40} )?BY )(?:'[^'\n]*'?|"[^"\n]*"?)/gi,
  // A .netrc on one line
  /(\bmachine \S{1,256} login \S{1,256} password )\S+/g,
  /(\bBearer )[\w.~+/=-]{8,}/g,
];

/** An element's start tag, and its text. */
const XML_ELEMENT = /(<([\w.:-]+)(\s[^<>]*)?>)(\s*<!\[CDATA\[[\s\S]*?(?:\]\]>|$)|[^<]+(?=<\/))/g;
const XML_NAME = /\s(?:name|key)=["']([\w.-]+)/;

export function maskForms(text: string): string {
  let masked = text
    .replace(PRIVATE_KEY, `$1${REDACTED}`)
    .replace(ENCODED_PEM, (pem) => (Buffer.from(pem, "base64").includes("PRIVATE KEY") ? REDACTED : pem));
  masked = masked
    .split("://")
    .map((part, at) => (at === 0 ? part : maskLogin(part)))
    .join("://");
  for (const form of FORMS) masked = masked.replace(form, `$1${REDACTED}`);
  return maskXml(masked);
}

/** What follows a URL's `://`. People leave `@` and `/` in a password unescaped, so the last `@` ends it. */
function maskLogin(rest: string): string {
  const end = rest.lastIndexOf("@", rest.search(/[\s"]|$/));
  if (end < 0) return rest;
  const login = rest.slice(0, end);
  // `host:port/path@digest` has no password.
  const user = /^[^:/[]*:(?!\d+\/|$)/.exec(login)?.[0];
  if (user) return user + REDACTED + rest.slice(end);
  // A user this long, with no password, is a token.
  return rest.replace(/^[^\s:/@"']{20,}(?=@)/, REDACTED);
}

/** A `<value>` is called by the `<name>` before it, as in Hadoop's and Java's properties. */
function maskXml(text: string): string {
  let named = false;
  return text.replace(XML_ELEMENT, (all, tag: string, name: string, attributes: string | undefined, body: string) => {
    if (name === "name" || name === "key") named = saysSecret(body);
    const secret = saysSecret(name) || saysSecret(XML_NAME.exec(attributes ?? "")?.[1]) || (named && name === "value");
    return secret ? tag + REDACTED : all;
  });
}
