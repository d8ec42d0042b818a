import { readdirSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import tls, { type SecureContext, type SecureContextOptions } from "node:tls";

/** Go's lists: it reads the first of these files that exists, and all files in the directories. */
const BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/pki/tls/cacert.pem",
  "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
  "/etc/ssl/cert.pem",
];
const DIRECTORIES = ["/etc/ssl/certs", "/etc/pki/tls/certs"];
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/** The certificates (PEM) that kubectl trusts when it is given none, with Node's own and NODE_EXTRA_CA_CERTS. */
export function systemCertificates(env: NodeJS.ProcessEnv = process.env): string[] {
  const bundle = (env.SSL_CERT_FILE ? [env.SSL_CERT_FILE] : BUNDLES).map(certificatesIn).find((all) => all.length > 0);
  const directories = env.SSL_CERT_DIR ? env.SSL_CERT_DIR.split(delimiter) : DIRECTORIES;
  const files = [...directories.flatMap(filesIn), ...(env.NODE_EXTRA_CA_CERTS ? [env.NODE_EXTRA_CA_CERTS] : [])];
  // macOS and Windows keep theirs in no file. Node reads those stores from version 22.15.
  const store = process.platform === "linux" ? [] : (tls.getCACertificates?.("system") ?? []);
  return [...new Set([...(bundle ?? []), ...files.flatMap(certificatesIn), ...store, ...tls.rootCertificates])];
}

/** TLS options that trust `authority` (PEM), or else the system's store. As in Go, a trusted certificate need not be a root. */
export function trusting(authority?: string): SecureContextOptions {
  return { ca: authority ?? systemCertificates(), allowPartialTrustChain: true };
}

let system: SecureContext | undefined;

/** The system's store as a `secureContext`. It is slow to build, so it is read once, as in Go. */
export function systemTrust(): SecureContext {
  return (system ??= tls.createSecureContext(trusting()));
}

function certificatesIn(file: string): string[] {
  try {
    return readFileSync(file, "latin1").match(CERTIFICATE) ?? [];
  } catch {
    return [];
  }
}

function filesIn(directory: string): string[] {
  try {
    return readdirSync(directory).map((name) => join(directory, name));
  } catch {
    return [];
  }
}
