import { randomUUID } from "node:crypto";
import { chmodSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { connect } from "../src/kube/connect.ts";
import { ServerDiscovery } from "../src/kube/discovery/server-discovery.ts";
import { diskCache } from "../src/kube/discovery/disk-cache.ts";
import { StoredDocuments } from "../src/kube/discovery/stored-documents.ts";
import { requestsBy } from "./support/audit.ts";
import { tempDir, tempFile } from "./support/files.ts";
import { apply, freshNamespace, kubectl } from "./support/kubectl.ts";
import { kubedrift } from "./support/kubedrift.ts";
import { never, scripted } from "./support/scripted-server.ts";
import { serviceAccount } from "./support/service-account.ts";

const filesIn = (directory: string) => readdirSync(directory).map((name) => join(directory, name));

test("a second diff asks only for the hashes and the objects, and a damaged cache is rebuilt", async () => {
  const namespace = await freshNamespace();
  const { user, kubeconfig } = await serviceAccount(namespace, [
    { apiGroups: [""], resources: ["configmaps"], verbs: ["get"] },
  ]);
  const configMap = (size) => ({
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name: "app", namespace },
    data: { size },
  });
  await apply(configMap("live-value"));
  const file = tempFile("app.json", JSON.stringify(configMap("declared-value")));
  const object = `/api/v1/namespaces/${namespace}/configmaps/app`;
  const warm = [object, "/openapi/v3"];
  const cold = ["/api/v1", ...warm, "/openapi/v3/api/v1"];
  const diffAsks = async (paths, XDG_CACHE_HOME) => {
    const before = requestsBy(user).length;
    const { code, stdout } = await kubedrift(["diff", "-f", file, "--kubeconfig", kubeconfig, "-o", "json"], {
      env: { XDG_CACHE_HOME },
    });
    expect([code, JSON.parse(stdout).findings]).toMatchObject([2, [{ path: ".data.size", live: "live-value" }]]);
    const asked = () =>
      requestsBy(user)
        .slice(before)
        .map(({ requestURI }) => requestURI.split("?")[0]);
    await expect.poll(() => asked().sort((a, b) => a.localeCompare(b))).toEqual(paths);
  };

  const home = tempDir();
  const directory = join(home, "kubedrift");
  await diffAsks(cold, home);
  await diffAsks(warm, home);
  expect([directory, ...filesIn(directory)].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600, 0o600]);

  const { token } = JSON.parse(readFileSync(kubeconfig, "utf8")).users[0].user;
  const damaged = filesIn(directory).map((path) => {
    const bytes = readFileSync(path);
    expect([token, "live-value", "declared-value"].filter((text) => bytes.includes(text))).toEqual([]);
    writeFileSync(path, bytes.fill("x", 5000, 6000));
    return { path, bytes };
  });
  await diffAsks(cold, home);
  expect(damaged.filter(({ path, bytes }) => readFileSync(path).equals(bytes))).toEqual([]);
  await diffAsks(warm, home);

  // No directory can be made under a file, not even by root.
  await diffAsks(cold, file);
});

test("a CRD that changes, or is made anew in another scope, is not answered from the cache", async () => {
  const namespace = await freshNamespace();
  const group = `g${randomUUID().slice(0, 8)}.example.com`;
  const published = async () => JSON.parse(await kubectl(["get", "--raw", "/openapi/v3"])).paths[`apis/${group}/v1`];
  const define = async (scope, size) => {
    const before = await published();
    const openAPIV3Schema = { type: "object", properties: { size: { type: "integer", default: size } } };
    const versions = [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema } }];
    const spec = { group, scope, names: { kind: "Widget", plural: "widgets" }, versions };
    await apply({
      apiVersion: "apiextensions.k8s.io/v1",
      kind: "CustomResourceDefinition",
      metadata: { name: `widgets.${group}` },
      spec,
    });
    await expect.poll(async () => (await published()) ?? before).not.toEqual(before);
  };
  const widget = JSON.stringify({ apiVersion: `${group}/v1`, kind: "Widget", metadata: { name: "w" } });
  const create = (scope) => {
    const post = () => kubectl(["create", "--raw", `/apis/${group}/v1${scope}/widgets`, "-f", "-"], { stdin: widget });
    return expect.poll(post).toContain("Widget");
  };
  const env = { XDG_CACHE_HOME: tempDir() };
  const findings = async () =>
    JSON.parse((await kubedrift(["diff", "-f", "-", "-n", namespace, "-o", "json"], { env, stdin: widget })).stdout)
      .findings;

  await define("Namespaced", 1);
  await create(`/namespaces/${namespace}`);
  expect(await findings()).toEqual([]);

  await define("Namespaced", 2);
  expect(await findings()).toMatchObject([{ category: "undeclared", path: ".size", live: 1 }]);

  await kubectl(["delete", "crd", `widgets.${group}`]);
  await expect.poll(published).toBeUndefined();
  await expect.poll(findings).toMatchObject([{ category: "unobserved", reason: "unsupported-kind" }]);

  await define("Cluster", 2);
  await create("");
  expect(await findings()).toEqual([]);
  await kubectl(["delete", "crd", `widgets.${group}`]);
});

test("a stored document names the built-in kinds as discovery does", async () => {
  const { transport } = await connect({ execPlugins: [] });
  onTestFinished(() => transport.close());
  const cache = diskCache(tempDir());
  const discovery = new ServerDiscovery(transport, new StoredDocuments(cache, "server"));
  const builtIn = (await discovery.listKinds(never)).resources.filter(({ apiVersion }) =>
    /^([^.]+|.+\.k8s\.io\/.+)$/.test(apiVersion),
  );
  const apiVersions = [...new Set(builtIn.map(({ apiVersion }) => apiVersion))];
  await Promise.all(apiVersions.map((apiVersion) => discovery.findSchemas(apiVersion, never)));

  const stored = new StoredDocuments(cache, "server");
  expect(builtIn.length).toBeGreaterThan(40);
  expect(apiVersions.flatMap((each) => stored.latest(each).resources)).toEqual(expect.arrayContaining(builtIn));
  expect(new StoredDocuments(cache, "another server").latest("v1")).toBeUndefined();
});

test.each([
  ["gives no hash", ""],
  ["redirects the hash", "?hash=OLD"],
])("nothing is stored when the server %s", async (_, query) => {
  const { transport } = await scripted((call) => {
    if (call.path === "/openapi/v3") call.json({ paths: { "api/v1": { serverRelativeURL: `/any${query}` } } });
    else if (call.query.hash) call.json({}, 301);
    else call.json({ components: { schemas: { A: {} } } });
  });
  const directory = tempDir();
  const discovery = new ServerDiscovery(transport, new StoredDocuments(diskCache(directory), "server"));
  expect(await discovery.findSchemas("v1", never)).toEqual({ state: "found", schemas: { A: {} } });
  expect(filesIn(directory)).toEqual([]);
});

test("when the server no longer gives its hashes, the built-in schemas stand in and the cache does not", async () => {
  const declared = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "app", namespace: "default" } };
  const id = { group: "", version: "v1", kind: "ConfigMap" };
  const answers = {
    "/openapi/v3": { paths: { "api/v1": { serverRelativeURL: "/any?hash=A" } } },
    "/openapi/v3/api/v1": { components: { schemas: { A: { "x-kubernetes-group-version-kind": [id] } } } },
    "/api/v1": { kind: "APIResourceList", resources: [{ name: "configmaps", kind: "ConfigMap", namespaced: true }] },
    "/api/v1/namespaces/default/configmaps/app": declared,
  };
  const { directory } = await scripted((call) =>
    answers[call.path] ? call.json(answers[call.path]) : call.status(403),
  );
  const args = ["diff", "-f", "-", "--kubeconfig", join(directory, "config"), "-o", "json"];
  const options = { env: { XDG_CACHE_HOME: tempDir() }, stdin: JSON.stringify(declared) };
  expect(JSON.parse((await kubedrift(args, options)).stdout)).not.toHaveProperty("warnings");

  delete answers["/openapi/v3"];
  expect(JSON.parse((await kubedrift(args, options)).stdout)).toMatchObject({
    verdict: "Clean",
    warnings: [expect.stringMatching(/the schema of Kubernetes 1\.\d+/)],
  });
});

test("an entry that others could have written is not read", () => {
  const directory = tempDir();
  const cache = diskCache(directory);
  cache.write("key", Buffer.from("content"));
  expect(cache.read("key").toString()).toBe("content");
  chmodSync(filesIn(directory)[0], 0o666);
  expect(cache.read("key")).toBeUndefined();
});

test.each([
  { files: 4, bytes: 10_000 },
  { files: 100, bytes: 600 },
])("the oldest entries make room within %o, and other files stay", (bounds) => {
  const directory = tempDir({ "notes.txt": "mine" });
  const cache = diskCache(directory, bounds);
  const keys = ["a", "b", "c", "d", "e", "f"];
  for (const key of keys) {
    cache.write(key, Buffer.alloc(100));
    for (const path of filesIn(directory)) utimesSync(path, 0, statSync(path).mtimeMs / 1000 - 60);
  }
  expect(keys.filter((key) => cache.read(key))).toEqual(["c", "d", "e", "f"]);
  expect(readdirSync(directory)).toContain("notes.txt");
});
