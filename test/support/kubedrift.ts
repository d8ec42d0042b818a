import { inject, onTestFailed, onTestFinished } from "vitest";
import { run, type RunOptions } from "../../hack/cluster/process.ts";
import { launchOperator } from "../../hack/operator.ts";
import { chartAccount } from "./chart.ts";
import { tempDir } from "./files.ts";

/** The path of this run's build of the command. */
export function builtCommand(): string {
  const build = inject("build");
  if ("error" in build) throw new Error(`the command did not build: ${build.error}`);
  return build.command;
}

let cache: string | undefined;

// The runs of one test file share a cache, as a user's do, unless the test gives them another.
const isolated = (env?: NodeJS.ProcessEnv) => ({
  XDG_CACHE_HOME: (cache ??= tempDir()),
  FORCE_COLOR: undefined,
  ...env,
});

/** Runs the built command to its end: `{code, stdout, stderr}`. */
export function kubedrift(args: string[], options: RunOptions = {}) {
  return run(process.execPath, [builtCommand(), ...args], { ...options, env: isolated(options.env) });
}

type OperatorOptions = { args?: string[]; env?: NodeJS.ProcessEnv; probe?: string };

/** The chart's default account; the rights to a shard's Lease and to enforce take a release with values. */
async function chartKubeconfig(watchNamespaces: string[], args: string[]) {
  const enforce = { enabled: args.includes("--allow-enforce") };
  if (!enforce.enabled && !args.includes("--leader-elect")) return inject("operatorKubeconfig");
  const [namespace] = watchNamespaces;
  const values = { watchNamespaces, enforce, rbac: { aggregate: false } };
  return chartAccount(inject("cluster"), { name: `kubedrift-${namespace}`, namespace, values });
}

/**
 * Starts an operator, from inside a test, until that test ends. Test files share the cluster, so it watches only
 * the policies of `namespaces`; an empty list (all namespaces) is for a private control plane.
 * It runs under the chart's RBAC, unless `env` has a KUBECONFIG.
 */
export async function startOperator(namespaces: string | string[], { args = [], env, probe }: OperatorOptions = {}) {
  const watched = [namespaces].flat().flatMap((namespace) => ["--watch-namespace", namespace]);
  const KUBECONFIG = env?.KUBECONFIG ?? (await chartKubeconfig([namespaces].flat(), args));
  const operator = await launchOperator(builtCommand(), [...watched, ...args], isolated({ ...env, KUBECONFIG }), {
    probe,
  });
  onTestFailed(() => console.error(`The operator's log:\n${operator.logs()}`));
  onTestFinished(async () => {
    await operator.stop("SIGKILL");
  });
  return operator;
}
