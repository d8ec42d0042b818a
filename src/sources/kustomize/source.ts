import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { errorAt, requireObjects, type Source } from "../source.ts";
import { build } from "./build.ts";
import { KUSTOMIZATION_FILES, REMOTE } from "./fields.ts";

const TIMEOUT_MS = 300_000;

/** Builds a local directory as the user's kustomize would: with their environment, and with remote bases. */
export function kustomizeSource(directory: string): Source {
  const isRemote = REMOTE.test(directory) && !existsSync(directory);
  // A URL may hold a token.
  const origin = isRemote ? "-k" : directory;
  return {
    type: "kustomize",
    name: origin,
    async load(signal) {
      if (isRemote) throw errorAt({ origin }, "a URL is not built. Run: kustomize build URL | kubedrift diff -f -");
      if (!existsSync(directory)) throw errorAt({ origin }, "there is no such directory");
      if (!KUSTOMIZATION_FILES.some((name) => existsSync(join(directory, name)))) {
        throw errorAt({ origin }, "-k needs a directory with a kustomization.yaml. For plain manifests, use -f");
      }
      const options = { env: process.env, timeoutMs: TIMEOUT_MS };
      const built = await build(
        { directory: resolve(directory), flags: [], origin, shown: directory, options },
        signal,
      );
      return { declarations: requireObjects(built, origin) };
    },
  };
}
