// Secrets recognised by their syntax, anywhere in a text. Every pattern runs in linear time.
import { REDACTED } from "../../api/names.ts";
import { replaceSteps, SHORT_TEXT, type Steps } from "../../json/steps.ts";
import { maskCommands } from "./commands.ts";
import { saysSecret } from "./names.ts";
import { maskTokens } from "./tokens.ts";
import { maskUrls } from "./urls.ts";

const PRIVATE_KEY =
  /(-----BEGIN [A-Za-z\d ]{0,40}(?:PRIVATE KEY(?: BLOCK)?|Static key V1)-----\r?\n?)[\s\S]*?(?=\r?\n?-----END|$)/g;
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
  // MySQL's -p, also where the program is no word of its own, as in `run=mysql -px`
  /(\b(?:mysql|mariadb)[\w-]{0,8} [^\n|;&]{0,200}?(?<= )-p)(?!"?\$[{(]?[A-Z]+_|\[REDACTED)(?:"[^"\n]*"?|'[^'\n]*'?|\S+)/g,
  // SQL: CREATE USER, SET PASSWORD
  /(\bIDENTIFIED (?:WITH \w{1,40} )?BY )(?:'[^'\n]*'?|"[^"\n]*"?|[^\s;]+(?=;))/gi,
  /(\bPASSWORD(?: FOR \S{1,256} ?= ?(?:PASSWORD\()?|\())(?:'[^'\n]*'?|"[^"\n]*"?)/gi,
  // A .netrc on one line, HAProxy's users, a network device's
  /(\b(?:login|user|username)[ \t]{1,8}\S{1,256}[ \t]{1,8}(?:insecure-)?password[ \t]{1,8})(?![=:])\S+/g,
  // A router's or a RADIUS client's line, where a digit before the secret says how it is encoded
  /^([ \t]{0,16}(?:neighbor|enable|ip ospf|isis|username|(?:radius|tacacs)-server) (?:[^\n]{0,128}? )?(?:password|secret|key|authentication-key|md5)(?: \d| clear| md5)? )\S+(?=[ \t]{0,16}\r?$)/gm,
  /(\b[Bb]earer )(?![a-z]{1,14}(?:[\s.,]|$) ?[a-z])[\w.~+/=-]{8,}/g,
  /(\bBasic )(?=[a-zA-Z]{0,64}(?:[\d+=]|[a-z][A-Z]))[\w+/]{8,}={0,2}/g,
  // A login before a host, with no scheme; Oracle separates user and password with a slash
  /((?<![^\s"'=,])[\w.-]{1,64}:)(?!\/\/)[^\s"'@]{1,256}(?=@(?!sha\d)(?:[\w.-]{1,253}(?::\d|\/)|[\w-]{1,63}(?![\w.-])))/g,
  /((?<![^\s"'=,])\w{1,64}\/)[^\s"'@/]{1,256}(?=@(?:\/\/)?(?!sha\d)[\w.-]{1,253}:\d{2,5}\b)/g,
  // .pgpass, and PgBouncer's list of users
  /^([ \t]{0,16}[\w.*/-]{1,253}:(?:\d{2,5}|\*):[\w.*-]{1,64}:[\w.@*-]{1,64}:)(?![a-f\d:]{0,24}:[a-f\d]{0,4}(?:\s|$)).+/gm,
  /^("[\w.@-]{1,64}" )"[^\n]+"(?=\r?$)/gm,
  // Postfix's list of relays, and a term in an Erlang configuration
  /^(\[?[\w-]{1,63}\.[\w.-]{1,190}\]?(?::\d{2,5})?[ \t]{1,16}[\w.@+-]{1,128}:)(?!\d{1,5}\b|\/\/)\S+/gm,
  /(\{\w{0,32}(?:pass|password|secret|cookie), ?)(?:<<)?"[^"\n]*"(?:>>)?/g,
  // A header's value, whatever its name
  /^((?:Basic|Bearer|Token) )\S+$/g,
  // Redis: a sentinel's password, and those of an ACL
  /(\bsentinel auth-pass \S{1,256} )\S+/g,
  /((?:^[ \t]{0,16}user|\bSETUSER) [^\n>]{1,256} >)(?!=? )[^\n]+/gim,
  // HAProxy's statistics, and an SNMP community before its network
  /(\bstats auth [^\s:]{1,256}:|\br[ow]community6? )\S+/g,
  // The users of a JAAS login module
  /(\buser_(?!name|id\b|agent)[\w-]{1,64}=)"[^"\n]{1,256}"(?=\s*(?:;|user_|\\?$))/gm,
  // A call that takes a login or a password
  /(\b(?:auth|login|authenticate|HTTPBasicAuth) ?[(=] ?\(?["'][^"'\n]{1,256}["'], ?|[pP]assword\()(?:"[^"\n]*"?|'[^'\n]*'?)/g,
  // What a script pipes to a program that reads a password, or makes a Secret of
  /(\b(?:echo|printf) (?:-n )?)(?!"?\$)[^\n|]{1,256}(?= \| ?[^\n|]{0,128}?(?:--password-stdin|\bchpasswd|\bpasswd|\bkinit|--with-token))/g,
  /(--from-literal[= ]["']?[\w.-]{1,253}=)(?!"?\$)(?:"[^"\n]*"?|'[^'\n]*'?|\S+)/g,
];

/** An element's start tag, and its text. */
const XML_ELEMENT = /(<([\w.:-]+)(\s[^<>]*)?>)(\s*<!\[CDATA\[[\s\S]*?(?:\]\]>|$)|[^<]+(?=<\/))/g;
const XML_NAME = /\s(?:name|key)=["']([\w.-]+)/;

export function* maskForms(text: string): Steps<string> {
  let masked = text
    .replace(PRIVATE_KEY, `$1${REDACTED}`)
    .replace(ENCODED_PEM, (pem) => (Buffer.from(pem, "base64").includes("PRIVATE KEY") ? REDACTED : pem));
  masked = yield* maskCommands(maskTokens(yield* maskUrls(masked)));
  for (const form of FORMS) {
    if (text.length > SHORT_TEXT) yield;
    masked = masked.replace(form, `$1${REDACTED}`);
  }
  return yield* maskXml(masked);
}

/** A `<value>` is named by the `<name>` before it, as in Hadoop's and Java's properties. */
function maskXml(text: string): Steps<string> {
  let named = false;
  return replaceSteps(text, XML_ELEMENT, ([all, tag = "", name, attributes, body = ""]) => {
    if (name === "name" || name === "key") named = saysSecret(body);
    const secret =
      saysSecret(name, body) || saysSecret(XML_NAME.exec(attributes ?? "")?.[1], body) || (named && name === "value");
    return secret ? tag + REDACTED : all;
  });
}
