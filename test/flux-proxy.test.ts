import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { buffer } from "node:stream/consumers";
import { create } from "tar";
import { expect, onTestFinished, test, vi } from "vitest";
import { chartAccount } from "./support/chart.ts";
import { installCrds } from "./support/crds.ts";
import { tempDir, tempFile } from "./support/files.ts";
import { fluxApp, installFluxCrds, setStatus } from "./support/flux.ts";
import { httpServer } from "./support/http-server.ts";
import { apply, freshNamespace, kubectl } from "./support/kubectl.ts";
import { startOperator } from "./support/kubedrift.ts";
import { configMap, manifests, policyIn } from "./support/policy.ts";
import { privateCluster } from "./support/private-cluster.ts";
import { diffReport, listed } from "./support/report.ts";
import { serviceAccount } from "./support/service-account.ts";

// The API server refuses an endpoint on loopback. This address is reserved for documentation, and is never dialled.
const ip = "192.0.2.1";

/** Makes a control plane the test's default, whose connections to Pods all lead to a port on loopback. */
async function clusterWithTunnel(port: number) {
  const udsName = join(tempDir(), "tunnel.sock");
  const tunnel = createServer().on("connect", (_, client) => {
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    pipeline(client, connect(port, "127.0.0.1"), client, () => {});
  });
  await once(tunnel.listen(udsName), "listening");
  const connection = { proxyProtocol: "HTTPConnect", transport: { uds: { udsName } } };
  const egress = {
    apiVersion: "apiserver.k8s.io/v1beta1",
    kind: "EgressSelectorConfiguration",
    egressSelections: [{ name: "cluster", connection }],
  };
  const file = tempFile("egress.json", JSON.stringify(egress));
  const cluster = await privateCluster({ apiServerFlags: [`--egress-selector-config-file=${file}`] });
  for (const [name, value] of Object.entries(cluster.env)) vi.stubEnv(name, value);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    tunnel.close();
  });
  await installCrds(cluster);
  return cluster;
}

/** The API server proxies only to an endpoint that is the address of a Pod. */
async function sourceController(namespace: string) {
  const metadata = { name: "source-controller", namespace };
  const pod = { serviceAccountName: "source-controller", containers: [{ name: "manager", image: "none" }] };
  const addresses = [{ ip, targetRef: { kind: "Pod", ...metadata } }];
  await apply([
    { apiVersion: "v1", kind: "ServiceAccount", metadata },
    { apiVersion: "v1", kind: "Service", metadata, spec: { ports: [{ name: "http", port: 80 }] } },
    { apiVersion: "v1", kind: "Endpoints", metadata, subsets: [{ addresses, ports: [{ name: "http", port: 9090 }] }] },
    { apiVersion: "v1", kind: "Pod", metadata, spec: pod },
  ]);
  await setStatus(namespace, "pod/source-controller", { podIP: ip, podIPs: [{ ip }] });
  const path = `/api/v1/namespaces/${namespace}/services/source-controller:80/proxy/`;
  await expect.poll(() => kubectl(["get", "--raw", path]).catch(String)).toBe("ready");
}

test("an artifact is read through the API server, by the command and for a remote cluster", async () => {
  const archive = await buffer(create({ gzip: true, cwd: tempDir({ "a.yaml": manifests(configMap("a")) }) }, ["."]));
  const server = await httpServer(({ url }, response) => response.end(url === "/" ? "ready" : archive));
  const cluster = await clusterWithTunnel(Number(new URL(server.url).port));
  const [namespace] = await Promise.all([freshNamespace(), installFluxCrds()]);
  const [app] = await Promise.all([fluxApp(namespace, { targetNamespace: namespace }), sourceController(namespace)]);
  const path = `/gitrepository/${namespace}/app/v1.tar.gz`;
  await app.serve(archive, { url: `http://source-controller.${namespace}.svc.cluster.local.${path}` });
  await app.applied("v1");
  const env = { FLUX_SYSTEM_NAMESPACE: namespace };

  expect(listed(await diffReport(["--flux", "Kustomization/app", "-n", namespace], { env }))).toEqual(["a missing"]);
  expect(server.requests.at(-1).url).toBe(path);
  expect(server.requests.at(-1).headers).not.toHaveProperty("authorization");

  const groups = ["", "kustomize.toolkit.fluxcd.io", "source.toolkit.fluxcd.io"];
  const reads = {
    apiGroups: groups,
    resources: ["configmaps", "kustomizations", "gitrepositories"],
    verbs: ["get", "list", "watch"],
  };
  const proxy = { apiGroups: [""], resources: ["services/proxy"], verbs: ["get"] };
  const KUBECONFIG = await chartAccount(cluster, { name: "kubedrift", namespace: "default" });
  const [reader, allowed] = await Promise.all([
    serviceAccount(namespace, [reads]),
    serviceAccount(namespace, [proxy, reads]),
    startOperator(namespace, { args: ["--allow-host", "127.0.0.1"], env: { ...env, KUBECONFIG } }),
  ]);
  const store = ({ kubeconfig }) => {
    const stringData = { value: readFileSync(kubeconfig, "utf8") };
    return apply({ apiVersion: "v1", kind: "Secret", metadata: { name: "far", namespace }, stringData });
  };
  await store(reader);
  const policy = policyIn(namespace);
  const sources = [{ flux: { kind: "Kustomization", name: "app" } }];
  await policy.apply({ sources, cluster: { kubeConfigSecretRef: { name: "far" } } });
  expect((await policy.becomes("Incomplete")).sources[0].error).toContain("needs get on services/proxy");
  await store(allowed);
  expect(listed(await policy.becomes("Drifted"))).toEqual(["a missing"]);
});
