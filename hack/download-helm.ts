// Downloads Helm's own release for the image. Usage: node hack/download-helm.ts MIRROR DIRECTORY
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";

const VERSION = "v4.2.0";
/** From the release notes, by Node's name for the architecture. */
const RELEASES: Record<string, { platform: string; sha256: string }> = {
  x64: { platform: "linux-amd64", sha256: "97dbeb971be4ac4b27e3839976d9564c0fb35c6f3b1da89dd1e292d236af4096" },
  arm64: { platform: "linux-arm64", sha256: "1f8de130dfbd04de64978e7b852a7a547be1404956a366608276d2520b678670" },
};

const [mirror, directory] = process.argv.slice(2);
if (!mirror || !directory) throw new Error("usage: node hack/download-helm.ts MIRROR DIRECTORY");
const release = RELEASES[process.arch];
if (!release) throw new Error(`no checksum of helm is pinned for ${process.arch}; set HELM_BINARY`);

const name = `helm-${VERSION}-${release.platform}.tar.gz`;
const response = await fetch(`${mirror.replace(/\/$/, "")}/${name}`);
if (!response.ok) throw new Error(`cannot download ${name}: HTTP ${response.status}`);
const archive = Buffer.from(await response.arrayBuffer());
const sha256 = createHash("sha256").update(archive).digest("hex");
if (sha256 !== release.sha256) throw new Error(`${name} has the SHA-256 ${sha256}, and not ${release.sha256}`);

const unpack = ["-xzf", "-", "-C", directory, "--no-same-owner", "--strip-components=1", `${release.platform}/helm`];
execFileSync("tar", unpack, { input: archive });
