import { symlink } from "node:fs/promises";
import { join } from "node:path";
import { buildCommand } from "../build.ts";
import { type Cluster, clusterEnv, shellSetup } from "../cluster/cluster.ts";
import { interrupted, withCluster } from "../cluster/foreground.ts";
import { output } from "../cluster/process.ts";
import { launchOperator, type Operator } from "../operator.ts";
import { runSteps } from "./steps.ts";
import { narrate } from "./terminal.ts";

const args = process.argv.slice(2);
const unknown = args.find((arg) => arg !== "--keep");
if (unknown !== undefined) {
  console.error(`Unknown argument ${unknown}. Usage: npm run demo [-- --keep]`);
  process.exit(1);
}

narrate("Start a throwaway Kubernetes cluster. Your own kubeconfig is not touched.");
await withCluster(async (cluster) => {
  const command = await buildCommand(join(cluster.directory, "dist"));
  for (const name of ["kubedrift", "kubectl-drift"]) await symlink(command, join(cluster.bin, name));
  Object.assign(process.env, clusterEnv(cluster), { XDG_CACHE_HOME: join(cluster.directory, "cache") });
  process.chdir(join(import.meta.dirname, "../../examples/shop"));
  await output("kubectl", ["config", "set-context", "--current", "--namespace=shop"]);

  let operator: Operator | undefined;
  try {
    await runSteps(async () => {
      operator = await launchOperator(command, [], {});
    });
    if (args.includes("--keep")) await keepRunning(cluster);
    else narrate("Done; cleaning up. To try it yourself: npm run demo -- --keep");
  } finally {
    await operator?.stop();
  }
});

async function keepRunning(cluster: Cluster): Promise<void> {
  narrate("The cluster and the operator keep running until Ctrl-C. In another terminal:");
  console.log(`
  ${shellSetup(cluster)}
  kubectl set image deployment/web web=nginx:latest
  kubectl drift show shop
  kubectl drift owners deployment/web
  kubectl explain driftpolicy.spec
  kubedrift ui    # then open the address that it prints: the same reports, as a web page`);
  await interrupted();
}
