import { untilEstablished } from "../cluster/established.ts";
import type { Summary } from "../../src/api/report.ts";
import { run } from "../cluster/process.ts";
import { waitUntil } from "../cluster/wait.ts";
import { narrate, perform, showCommand } from "./terminal.ts";

const DRIFT = 2;

/** Runs in examples/shop, with kubectl and kubedrift on PATH and a kubeconfig whose namespace is `shop`. */
export async function runSteps(startOperator: () => Promise<void>): Promise<void> {
  narrate("Deploy a small shop, and keep its manifests in a ConfigMap.");
  await perform("kubectl create namespace shop");
  await perform("kubectl apply -f manifests.yaml");
  await perform("kubectl create configmap shop-manifests --from-file=manifests.yaml");

  narrate("Install the CRDs, start the operator, and apply a policy.");
  await perform("kubedrift crds | kubectl apply --server-side -f -");
  await untilEstablished();
  showCommand("kubedrift operator &");
  await startOperator();
  await perform("cat policy.yaml");
  await perform("kubectl apply -f policy.yaml");
  await reportCounts({ objects: 6, drifted: 0 });
  await perform("kubectl get driftreports");

  narrate("Someone scales and labels a Deployment by hand. The report names each field and who wrote it.");
  await perform("kubectl scale deployment web --replicas=5");
  await perform("kubectl label deployment web team=platform");
  await reportCounts({ changed: 1, undeclared: 1 });
  await perform("kubectl get driftreports");
  await perform("kubedrift show shop", DRIFT);

  narrate("Both are intended: hold the replicas, and accept that value of the label. Clean, with both still listed.");
  await perform("tail -n +6 policy-with-exceptions.yaml");
  await perform("kubectl apply -f policy-with-exceptions.yaml");
  await reportCounts({ drifted: 0, held: 1, accepted: 1 });
  await perform("kubedrift show shop");

  narrate("Only that value was accepted, so another one is drift again. And a Service disappears.");
  await perform("kubectl label deployment web team=growth --overwrite");
  await perform("kubectl delete service cache");
  await reportCounts({ undeclared: 1, missing: 1 });
  await perform("kubedrift show shop", DRIFT);

  narrate("The command finds the same without the operator, as a user who may only get and list.");
  await perform(
    "kubectl create role reader --verb=get,list --resource=deployments,services,configmaps,serviceaccounts",
  );
  await perform("kubectl create rolebinding reader --role=reader --user=auditor");
  const canList = ["auth", "can-i", "list", "services", "--as=auditor"];
  await waitUntil("the role is in force", async () => (await run("kubectl", canList)).code === 0);
  await perform("kubedrift diff --as auditor -f manifests.yaml --policy-file policy-with-exceptions.yaml", DRIFT);
}

/** Waits for the operator to report these counts by itself: nothing here asks it for a check. */
async function reportCounts(expected: Partial<Summary>): Promise<void> {
  const matches = async () => {
    const { stdout } = await run("kubectl", ["get", "driftreport", "shop", "-o", "jsonpath={.status.summary}"]);
    const summary = JSON.parse(stdout || "{}") as Record<string, number>;
    return Object.entries(expected).every(([key, count]) => summary[key] === count);
  };
  await waitUntil(`the report counts ${JSON.stringify(expected)}`, matches, 60);
}
