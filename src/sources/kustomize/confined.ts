import { mkdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { untilAborted } from "../../async/abort.ts";
import type { Budget } from "../../yaml/limits.ts";
import { placeIn, startOf } from "../confinement.ts";
import { ProcessSlots } from "../process-slots.ts";
import { type Declaration, errorAt } from "../source.ts";
import { newDirectory, remove } from "../workspace.ts";
import { createFile } from "../write-file.ts";
import { buildText, builtObjects } from "./build.ts";
import { type ConfinedTree, type BuildInputs, collectInputs } from "./stage.ts";

const TIMEOUT_MS = 60_000;
const MAX_MEMORY_BYTES = 512 * 2 ** 20;
const builds = new ProcessSlots({ total: 2, perNamespace: 1 });

/** No port has this number, so a request through this proxy fails before it has a socket. */
const NO_SUCH_PROXY = "http://127.0.0.1:99999";

/** The second line of defence, should a reference get past `collectInputs`. `empty` is an empty directory. */
export function offlineEnvironment(empty: string): NodeJS.ProcessEnv {
  return {
    // No git, helm or docker, and no plugin or kubeconfig at home.
    PATH: empty,
    HOME: empty,
    TMPDIR: empty,
    HTTP_PROXY: NO_SUCH_PROXY,
    HTTPS_PROXY: NO_SUCH_PROXY,
    // Go bypasses a proxy for loopback. But under CGI it refuses all plain HTTP, and without roots no TLS succeeds.
    REQUEST_METHOD: "GET",
    SSL_CERT_FILE: "/dev/null",
    SSL_CERT_DIR: empty,
    // Collect garbage hard before the limit is reached.
    GOMEMLIMIT: String(MAX_MEMORY_BYTES * 0.75),
  };
}

/** Builds the kustomization at `path` of an untrusted checkout, with nothing from outside `root`. It may give no object. */
export async function buildConfined(tree: ConfinedTree, signal: AbortSignal, budget?: Budget): Promise<Declaration[]> {
  const { text, origin } = await buildConfinedText(tree, signal);
  return builtObjects(text, origin, tree.parser, budget);
}

interface BuildOutput {
  text: Buffer;
  origin: string;
}

/** The same build, as kustomize printed it. */
export function buildConfinedText(tree: ConfinedTree, signal: AbortSignal): Promise<BuildOutput> {
  const work = builds.run({ namespace: tree.parser.policy?.namespace }, signal, async () => {
    const start = await startOf(tree);
    if (!start.isDirectory) throw errorAt(tree, `the path ${tree.path} is a file, and kustomize needs a directory`);
    const staged = await collectInputs(tree, start.path, signal);
    const scratch = await newDirectory().catch(unwritable(tree));
    try {
      await write(staged, scratch).catch(unwritable(tree));
      return await buildCopy(tree, start.path, scratch, signal);
    } finally {
      await remove(scratch);
    }
  });
  return untilAborted(work, signal);
}

async function write({ files }: BuildInputs, scratch: string): Promise<void> {
  await mkdir(join(scratch, "empty"));
  for (const [path, content] of files) {
    const target = join(scratch, "source", path);
    await mkdir(dirname(target), { recursive: true });
    // Where the file system ignores case, a plain file must not replace a checked kustomization.
    await createFile(target, content);
  }
}

async function buildCopy(tree: ConfinedTree, path: string, scratch: string, signal: AbortSignal): Promise<BuildOutput> {
  const flags = tree.anyFileInRoot ? ["--load-restrictor=LoadRestrictionsNone"] : [];
  const options = {
    cwd: join(scratch, "source", path),
    env: offlineEnvironment(join(scratch, "empty")),
    timeoutMs: TIMEOUT_MS,
    maxMemoryBytes: MAX_MEMORY_BYTES,
  };
  const request = { directory: ".", flags, ...placeIn(tree, path), shown: [path, ...flags].join(" "), options };
  return { text: await buildText(request, signal), origin: request.origin };
}

function unwritable(tree: ConfinedTree): (error: NodeJS.ErrnoException) => never {
  return ({ code }) => {
    throw errorAt(tree, `kustomize needs a writable temporary directory, and writing there failed (${code})`);
  };
}
