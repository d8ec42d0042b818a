// Tokens, hashes and keys recognised by their own text. Every pattern runs in linear time.
import { REDACTED } from "../../api/names.ts";
import { replaceSteps, type Steps } from "../../json/steps.ts";
import { isRandom } from "./looks.ts";
import { readName } from "./names.ts";

/** How each issuer's tokens begin. The length of the rest is not checked, since issuers change that. */
const PREFIXES = {
  "1Password": "ops_eyJ",
  age: "AGE-SECRET-KEY-1",
  Alibaba: "LTAI",
  Artifactory: "AKCp|cmVmd",
  Atlassian: "ATATT3",
  AWS: "AKIA|ASIA|ABIA|ACCA|ABSK",
  Brevo: "xkeysib-",
  Databricks: "dapi",
  DigitalOcean: "do[opr]_v1_",
  "Docker Hub": "dckr_[op]at_",
  Doppler: "dp\\.(?:pt|st|sa)\\.",
  Dynatrace: "dt0c01\\.",
  "Fly.io": "fo1_|fm[12][ar]?_",
  GitHub: "gh[pousr]_|github_pat_",
  GitLab: "gl(?:pat|dt|rt|ptt|cbt|ft|ffct|imt|agent|oas|soat)-|GR1348941",
  Google: "AIza|GOCSPX-|ya29\\.",
  Grafana: "glc_|glsa_",
  Heroku: "HRKU-",
  "Hugging Face": "hf_|api_org_",
  Laravel: "base64:",
  Linear: "lin_api_",
  Mailgun: "key-(?=[a-f\\d]{32})",
  "New Relic": "NR(?:AK|II|JS)-",
  Notion: "ntn_",
  npm: "npm_",
  "OpenAI and Anthropic": "sk-",
  OpenShift: "sha256~",
  Perplexity: "pplx-",
  PlanetScale: "pscale_",
  Postman: "PMAK-",
  Pulumi: "pul-",
  PyPI: "pypi-AgE",
  RubyGems: "rubygems_",
  SendGrid: "SG\\.",
  Sentry: "sntry[su]_",
  Shopify: "shp(?:at|ca|pa|ss)_",
  Slack: "xox[abeoprs][-.]|xapp-",
  Sourcegraph: "sgp_",
  Square: "sq0(?:atp|csp)-",
  Stripe: "[sr]k_(?:live|test|prod)_|whsec_",
  Tailscale: "tskey-",
  Twilio: "SK(?=[a-f\\d]{32})",
  Vault: "hv[sbr]\\.",
};
const PREFIXED = new RegExp(`(?<![A-Za-z\\d])(?:${Object.values(PREFIXES).join("|")})([\\w.+/=~-]{8,})`, "g");

const TOKENS = [
  // A JWT, and any other JSON that is signed or encrypted in parts
  /(?<![\w.-])eyJ[\w-]{6,}\.[\w.-]{8,}/g,
  // Password hashes: crypt and htpasswd, LDAP, PostgreSQL, Django. `$1$is_args` is nginx's.
  /\$(?:apr1|2[abxy]|g?y|argon2\w{0,2}|scrypt|pbkdf2[\w-]{0,8}|[156](?!\$(?:is_args|args|uri|request|\d\W)))\$[^\s"']{6,}/g,
  /\{(?:S?SHA\d{0,3}|S?MD5|CRYPT|PBKDF2\w{0,8}|ARGON2|bcrypt|noop)\}[^\s"']+/g,
  /\b(?:SCRAM-SHA-256\$|pbkdf2[_:]sha\d{1,3}[$:])[^\s"']+|\bmd5[a-f\d]{32}\b/g,
  // Telegram's bots, Azure's client secrets and Terraform Cloud
  /(?<!\d)\d{8,12}:AA[\w-]{30,}|(?<![\w~.])[\w~.]{3}\dQ~[\w~.-]{31,}|\b\w{14}\.atlasv1\.[\w=-]+/g,
];

export function maskTokens(text: string): string {
  const masked = text.replace(PREFIXED, (token, rest: string) => (isGenerated(rest) ? REDACTED : token));
  return TOKENS.reduce((rest, token) => rest.replace(token, REDACTED), masked);
}

/** Tells a token from `npm_config_registry`. */
function isGenerated(text: string): boolean {
  return text
    .split(/[^a-z\d]+/i)
    .some((run) => run.length >= 24 || (run.length >= 8 && /\d|[a-z][A-Z]|[A-Z]{8}/.test(run)));
}

/** A public key or certificate is matched only so that it is skipped. */
const PUBLIC_OR_WORD =
  /-----BEGIN [A-Z\d ]{1,40}-----(?:[\w\s+/=]|\\[nr])*|(?:ssh-(?:rsa|dss|ed25519)|ecdsa-sha2-nistp\d{3}) [\w+/=]+|([\w+/-]{20,}={0,2})/g;
/** A certificate in base64, or a digest that says what it is. */
const PUBLIC_START = /^(?:LS0tLS1CRUdJTi|sha\d{1,3}-)/;
const NAME_BEFORE = /([\w.-]+)["']?[ :=]+["']?$/;

/** Hides each word that looks generated, unless the name before it says that it is public. */
export function maskRandom(text: string): Steps<string> {
  return replaceSteps(text, PUBLIC_OR_WORD, ({ 0: all, 1: word, index: at }) => {
    if (!word || PUBLIC_START.test(word) || !isRandom(word)) return all;
    const name = NAME_BEFORE.exec(text.slice(Math.max(0, at - 48), at))?.[1];
    return name && readName(name, word) === "public" ? all : REDACTED;
  });
}
