import { mkdir, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { type ClusterAccess, clusterEnv } from "../cluster/cluster.ts";
import { Daemon } from "../cluster/daemon.ts";
import { output, run } from "../cluster/process.ts";
import { CNI_PLUGINS, PAUSE_IMAGE } from "./names.ts";

// These exist only in the harness's network namespace, which has no link to any other but its pods'.
export const SERVICE_RANGE = "10.96.0.0/24";
export const NODE_ADDRESS = "10.96.0.1";
const POD_RANGE = "10.244.0.0/24";

const SOCKET = "/run/containerd/containerd.sock";

const containerdConfig = (directory: string) => `version = 2
root = ${JSON.stringify(join(directory, "containerd"))}
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "${PAUSE_IMAGE}"
restrict_oom_score_adj = true
disable_apparmor = true
[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "${CNI_PLUGINS}"
conf_dir = ${JSON.stringify(join(directory, "cni"))}
`;

const podNetwork = {
  cniVersion: "1.0.0",
  name: "pods",
  plugins: [{ type: "ptp", ipam: { type: "host-local", subnet: POD_RANGE, routes: [{ dst: "0.0.0.0/0" }] } }],
};

const kubeletConfig = {
  apiVersion: "kubelet.config.k8s.io/v1beta1",
  kind: "KubeletConfiguration",
  containerRuntimeEndpoint: `unix://${SOCKET}`,
  authentication: { anonymous: { enabled: true }, webhook: { enabled: false } },
  authorization: { mode: "AlwaysAllow" },
  resolvConf: "",
  failSwapOn: false,
  failCgroupV1: false,
  makeIPTablesUtilChains: false,
  // The kubelet must leave the machine alone: it changes no setting, and frees neither memory nor disk.
  protectKernelDefaults: true,
  oomScoreAdj: 0,
  evictionHard: { "memory.available": "0%" },
  imageGCHighThresholdPercent: 100,
};

/** containerd with the images of `archives`, a scheduler and a kubelet. `bin` holds the last two. */
export async function startNode(cluster: ClusterAccess, bin: string, archives: string[]): Promise<void> {
  const { directory, kubeconfig } = cluster;
  const file = (name: string) => join(directory, name);
  const start = (program: string, flags: string[], [probe = "", ...args]: string[]) => {
    const isReady = async () => (await run(probe, args, { env: clusterEnv(cluster) })).code === 0;
    return new Daemon({ program, flags, log: file(`${basename(program)}.log`), isReady }).start();
  };
  await mkdir(file("cni"));
  await writeFile(file("cni/pods.conflist"), JSON.stringify(podNetwork));
  await writeFile(file("containerd.toml"), containerdConfig(directory));
  await writeFile(file("kubelet.json"), JSON.stringify(kubeletConfig));

  await start("containerd", [`--config=${file("containerd.toml")}`], ["ctr", "version"]);
  for (const archive of archives) await output("ctr", ["--namespace=k8s.io", "images", "import", archive]);
  const kubeletFlags = [
    `--config=${file("kubelet.json")}`,
    `--kubeconfig=${kubeconfig}`,
    `--root-dir=${file("kubelet")}`,
    `--node-ip=${NODE_ADDRESS}`,
    "--hostname-override=node",
  ];
  await Promise.all([
    start(
      join(bin, "kube-scheduler"),
      [`--kubeconfig=${kubeconfig}`, "--secure-port=0"],
      ["kubectl", "wait", "--for=create", "--namespace=kube-system", "lease/kube-scheduler", "--timeout=5s"],
    ),
    start(join(bin, "kubelet"), kubeletFlags, [
      "kubectl",
      "wait",
      "--for=condition=Ready",
      "node/node",
      "--timeout=5s",
    ]),
  ]);
}
