import { join } from "node:path";
import { untilEstablished } from "../../hack/cluster/established.ts";
import { type ClusterAccess, clusterEnv } from "../../hack/cluster/cluster.ts";
import { output } from "../../hack/cluster/process.ts";

const crds = join(import.meta.dirname, "../../crds");

export async function installCrds(cluster: ClusterAccess) {
  const env = clusterEnv(cluster);
  await output("kubectl", ["apply", "--server-side", "-f", crds], { env });
  await untilEstablished([], env);
}
