// kubelet.ts runs this in new namespaces: a cluster of one node, then the smoke test.
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { startControlPlane } from "../cluster/control-plane.ts";
import { output } from "../cluster/process.ts";
import { controlPlanePaths } from "../cluster/tools.ts";
import { mountOwnCgroups } from "./cgroups.ts";
import { runHarness } from "./harness.ts";
import { NODE_ADDRESS, SERVICE_RANGE, startNode } from "./node.ts";
import { smokeTest } from "./smoke.ts";

/** The kubelet requires these machine-wide kernel settings. It is shown files with these values instead. */
const KERNEL_SETTINGS = {
  "vm/overcommit_memory": 1,
  "vm/panic_on_oom": 0,
  "kernel/panic": 10,
  "kernel/panic_on_oops": 1,
  "kernel/keys/root_maxkeys": 1_000_000,
  "kernel/keys/root_maxbytes": 25_000_000,
};

/** The kubelet, containerd and CNI write under these regardless of their configuration. */
const FIXED_PATHS = ["/run", "/var/lib", "/var/log"];

async function isolate(directory: string): Promise<void> {
  for (const path of FIXED_PATHS) await output("mount", ["-t", "tmpfs", "tmpfs", path]);
  await mountOwnCgroups();
  await mkdir(join(directory, "sysctl"));
  for (const [name, value] of Object.entries(KERNEL_SETTINGS)) {
    const standIn = join(directory, "sysctl", name.replaceAll("/", "."));
    await writeFile(standIn, `${value}\n`);
    await output("mount", ["--bind", standIn, `/proc/sys/${name}`]);
  }
  // They were made private first, so this shares them with the pods' namespaces and not with the machine.
  await output("mount", ["--make-rshared", "/"]);
  await output("ip", ["link", "set", "lo", "up"]);
  await output("ip", ["address", "add", `${NODE_ADDRESS}/32`, "dev", "lo"]);
}

await runHarness(async () => {
  const directory = process.argv[2];
  if (!directory || process.ppid !== 1 || (await readFile("/proc/1/comm", "utf8")) !== "sh\n") {
    throw new Error("This is one half of npm run pod:kubelet, and must not be run alone");
  }
  await isolate(directory);
  const programs = await controlPlanePaths();
  if (!programs) throw new Error("the control plane is not installed");
  console.log("Starting the control plane, containerd and the kubelet");
  // On the address and port of the kubernetes Service, so that pods need no kube-proxy.
  const apiServerFlags = [
    "--bind-address=0.0.0.0",
    `--service-cluster-ip-range=${SERVICE_RANGE}`,
    "--kubelet-preferred-address-types=InternalIP",
  ];
  const cluster = await startControlPlane(programs, { port: 443, apiServerFlags });
  const archives = ["pause.tar", "kubedrift.tar"].map((name) => join(directory, name));
  await startNode(cluster, dirname(programs["kube-apiserver"]), archives);
  await smokeTest(cluster);
});
// Nothing needs stopping: it all ends with the pid namespace.
process.exit();
