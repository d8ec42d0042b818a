import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { tempDir } from "./files.ts";

/** A certificate and its key, as PEM. With `names`, such as `IP:127.0.0.1`, it is a leaf; without, an authority. */
export function certificate(subject: string, { issuer, names }: { issuer?; names?: string } = {}) {
  const cwd = tempDir({ openssl: "", ...(issuer && { "issuer.crt": issuer.cert, "issuer.key": issuer.key }) });
  const command = [
    `req -x509 -config openssl -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=${subject}`,
    `-addext basicConstraints=critical,CA:${names ? "FALSE" : "TRUE"}`,
    ...(names ? [`-addext subjectAltName=${names}`] : []),
    ...(issuer ? ["-CA issuer.crt -CAkey issuer.key"] : []),
  ];
  execFileSync("openssl", command.join(" ").split(" "), { cwd, stdio: "pipe" });
  return { cert: readFileSync(join(cwd, "cert"), "utf8"), key: readFileSync(join(cwd, "key"), "utf8") };
}
