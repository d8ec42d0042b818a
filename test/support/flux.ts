import { createHash } from "node:crypto";
import { buffer } from "node:stream/consumers";
import { load, loadAll } from "js-yaml";
import { create } from "tar";
import { output } from "../../hack/cluster/process.ts";
import { tool } from "../../hack/cluster/tools.ts";
import { untilEstablished } from "../../hack/cluster/established.ts";
import { tempDir, tempFile } from "./files.ts";
import { httpServer } from "./http-server.ts";
import { apply, kubectl } from "./kubectl.ts";

export const flux = async (args: string[], options?) => output(await tool("flux"), args, options);

/** Flux's real CRDs. No controller runs, so a test writes each status itself. */
export async function installFluxCrds() {
  const components = "--components=source-controller,kustomize-controller,helm-controller";
  const crds = loadAll(await flux(["install", "--export", components])).filter(
    (object) => object?.kind === "CustomResourceDefinition",
  );
  await apply(crds, ["--server-side"]);
  await untilEstablished(crds.map(({ metadata }) => metadata.name));
}

export const setStatus = (namespace: string, object: string, status: object) =>
  kubectl(["patch", object, "-n", namespace, "--subresource=status", "--type=merge", "-p", JSON.stringify({ status })]);

/** A Kustomization `app` and its GitRepository, whose artifacts a loopback server gives out. */
export async function fluxApp(namespace: string, spec: object = {}) {
  let archive: Buffer;
  let directory: string;
  const server = await httpServer((_, response) => response.end(archive));
  const metadata = { name: "app", namespace };
  const kustomization = {
    apiVersion: "kustomize.toolkit.fluxcd.io/v1",
    kind: "Kustomization",
    metadata,
    spec: { interval: "1m", prune: true, sourceRef: { kind: "GitRepository", name: "app" }, ...spec },
  };
  const repository = { interval: "1m", url: "https://git.invalid/app" };
  await apply([
    kustomization,
    { apiVersion: "source.toolkit.fluxcd.io/v1", kind: "GitRepository", metadata, spec: repository },
  ]);

  async function serve(bytes: Buffer, fields: object = {}) {
    archive = bytes;
    const digest = `sha256:${createHash("sha256").update(bytes).digest("hex")}`;
    const fixed = { path: "app.tar.gz", url: `${server.url}/app.tar.gz`, lastUpdateTime: "2026-01-01T00:00:00Z" };
    await setStatus(namespace, "gitrepository/app", { artifact: { ...fixed, digest, revision: "v1", ...fields } });
  }
  return {
    server,
    serve,
    publish: async (files: Record<string, string>, fields?: object) => {
      directory = tempDir(files);
      await serve(await buffer(create({ gzip: true, cwd: directory }, ["."])), fields);
    },
    applied: (revision: string) => setStatus(namespace, "kustomization/app", { lastAppliedRevision: revision }),
    /** What Flux itself builds from the published files. A dry run reads no `substituteFrom`, so `variables` stand in. */
    build: async (variables: object = {}) => {
      const substitute = { ...variables, ...spec.postBuild?.substitute };
      const own = {
        ...kustomization,
        spec: { ...kustomization.spec, ...(spec.postBuild && { postBuild: { substitute } }) },
      };
      const file = tempFile("app.yaml", JSON.stringify(own));
      const args = ["app", "-n", namespace, "--path", `${directory}/${spec.path ?? "."}`, "--kustomization-file", file];
      const text = await flux(["build", "kustomization", ...args, "--dry-run"]);
      return text.split(/^---\n/m).flatMap((document) => load(document) ?? []);
    },
  };
}

export const applyAsFlux = (objects: object[]) =>
  apply(objects, ["--server-side", "--force-conflicts", "--field-manager=kustomize-controller"]);
