// Deploys the example shop and edits it, so that the operator has drift to report in the screenshot.
import { join } from "node:path";
import { output } from "../cluster/process.ts";
import { waitUntil } from "../cluster/wait.ts";

const SHOP = join(import.meta.dirname, "../../examples/shop");
const MANIFESTS = join(SHOP, "manifests.yaml");
const TUNED = `server {
  listen 8080;
  client_max_body_size 200m;
  location / {
    root /srv/maintenance;
  }
}
`;

const EDITS = [
  ["apply", "-f", join(SHOP, "policy-with-exceptions.yaml")],
  ["scale", "deployment", "web", "--replicas=5"],
  ["set", "image", "deployment/web", "web=nginxinc/nginx-unprivileged:latest"],
  ["delete", "service", "cache"],
  ["apply", "-f", MANIFESTS],
  ["scale", "deployment", "web", "--replicas=5"],
  ["label", "deployment", "web", "team=platform"],
  ["set", "image", "deployment/web", "web=nginxinc/nginx-unprivileged:1.29"],
  ["patch", "configmap", "web", "-p", JSON.stringify({ data: { "default.conf": TUNED } })],
  ["delete", "service", "cache"],
];

const kubectl = (...args: string[]) => output("kubectl", ["-n", "shop", ...args]);

/** Needs kubectl on PATH, the CRDs, and an operator. Waits for the snapshot of each edit. */
export async function createExampleDrift(): Promise<void> {
  await kubectl("create", "namespace", "shop");
  await kubectl("apply", "-f", MANIFESTS);
  await kubectl("create", "configmap", "shop-manifests", `--from-file=${MANIFESTS}`);
  const snapshots = () => kubectl("get", "driftsnapshots", "-o", "name");
  for (const edit of EDITS) {
    const before = await snapshots();
    await kubectl(...edit);
    // The replicas are held, and a held value that moves stores no snapshot.
    if (edit[0] === "scale") continue;
    await waitUntil(`a snapshot follows kubectl ${edit.join(" ")}`, async () => (await snapshots()) !== before);
  }
}
