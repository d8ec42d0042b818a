import { existsSync, readFileSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { send } from "../src/net/request.ts";
import { systemCertificates } from "../src/net/trust.ts";
import { certificate } from "./support/certificates.ts";
import { tempFile } from "./support/files.ts";
import { never, scriptedServer } from "./support/scripted-server.ts";

test("a notification or an artifact goes only to a server that the system's store trusts", async () => {
  const [company, stranger] = [certificate("company"), certificate("stranger")];
  vi.stubEnv("SSL_CERT_FILE", tempFile("bundle.pem", `# Company CA\n${company.cert}`));
  onTestFinished(() => vi.unstubAllEnvs());
  const fetchFrom = async (issuer) => {
    const tls = certificate("hooks", { issuer, names: "IP:127.0.0.1" });
    const { url } = await scriptedServer(({ json }) => json("fine"), tls);
    return send({ url, maxBytes: 100, timeoutMs: 30_000 }, { allowedHosts: ["127.0.0.1"], loopback: false }, never);
  };
  expect((await fetchFrom(company)).status).toBe(200);
  await expect(fetchFrom(stranger)).rejects.toThrow("UNABLE_TO_");
});

const bundle = "/etc/ssl/certs/ca-certificates.crt";

test.skipIf(!existsSync(bundle))("without SSL_CERT_FILE, the store holds the operating system's bundle", () => {
  const wanted = readFileSync(bundle, "utf8").match(/-----BEGIN[^]+?END CERTIFICATE-----/g);
  expect(systemCertificates({ SSL_CERT_DIR: "absent" })).toEqual(expect.arrayContaining(wanted));
});

test("NODE_EXTRA_CA_CERTS stays trusted", () => {
  const { cert } = certificate("extra");
  expect(systemCertificates({ NODE_EXTRA_CA_CERTS: tempFile("extra.pem", cert) })).toContain(cert.trim());
});
