import { expect, test } from "vitest";
import { releaseSecret } from "../../../test/support/helm.ts";
import { scanOf } from "../../../test/support/in-memory.ts";
import { memoryTransport } from "../../library/testing/memory-transport.ts";
import { discoverSource } from "../../sources/discover/source.ts";
import { ServerDiscovery } from "../discovery/server-discovery.ts";
import { statusError } from "../errors.ts";
import { sentParameters } from "../transport.ts";
import { sharedReads } from "./shared-reads.ts";

function installed(name, colour) {
  const declared = {
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name, namespace: name },
    data: { colour: "blue" },
  };
  const annotations = { "meta.helm.sh/release-name": name, "meta.helm.sh/release-namespace": name };
  const secret = releaseSecret(name, JSON.stringify({ manifest: JSON.stringify(declared), info: {} }));
  const record = { ...secret, metadata: { ...secret.metadata, namespace: name } };
  return colour
    ? [record, { ...declared, metadata: { ...declared.metadata, annotations }, data: { colour } }]
    : [record];
}

function clusterOf(memory, sending = () => {}) {
  const request = ({ path, query }, signal) => {
    sending(query);
    return memory.get({ path, query: sentParameters(query) }, signal);
  };
  return { discovery: new ServerDiscovery({ request }), ...sharedReads({ request }) };
}

const discover = (cluster) => scanOf([discoverSource({}, { namespace: "default", cluster })], cluster);
const cleanReleases = () => Array.from({ length: 12 }, (_, index) => installed(`clean-${index}`, "blue")).flat();

test("one list of a kind serves discovery and the comparison, but proves no absence and answers no later read", async () => {
  const memory = memoryTransport([...cleanReleases(), ...installed("edited", "red"), ...installed("deleted")]);
  const cluster = clusterOf(memory);
  const { report } = await discover(cluster);
  expect(report.findings.map(({ name, category }) => `${name} ${category}`).sort()).toEqual([
    "deleted missing",
    "edited changed",
  ]);
  expect(report).toMatchObject({ complete: true, summary: { objects: 14 } });

  const resource = { apiVersion: "v1", kind: "ConfigMap", plural: "configmaps", namespaced: true };
  await cluster.observer.observe(
    [{ resource, namespace: "edited", name: "edited" }],
    () => {},
    new AbortController().signal,
  );
  const reads = memory.requests.filter(({ path, query }) => path.includes("configmaps") && !query.labelSelector);
  expect(reads.map(({ path }) => path)).toEqual([
    "/api/v1/configmaps",
    "/api/v1/namespaces/deleted/configmaps/deleted",
    "/api/v1/namespaces/edited/configmaps/edited",
  ]);
});

test.each([
  { list: "works", gets: 1 },
  { list: "fails", gets: 14 },
])("where the list of deployed revisions $list, $gets records are read one by one", async ({ list, gets }) => {
  const failed = releaseSecret("edited", JSON.stringify({ manifest: "", info: {} }), 2, "failed");
  const memory = memoryTransport([
    ...cleanReleases(),
    ...installed("edited", "red"),
    { ...failed, metadata: { ...failed.metadata, namespace: "edited" } },
  ]);
  const cluster = clusterOf(memory, (query) => {
    if (list === "fails" && query?.labelSelector?.includes("deployed")) throw statusError("GET", 500, undefined);
  });
  const { report } = await discover(cluster);
  expect(report.findings).toMatchObject([{ name: "edited", message: expect.stringContaining("revision 2") }]);
  expect(report.summary.objects).toBe(13);
  expect(memory.requests.filter(({ path }) => path.includes("/secrets/"))).toHaveLength(gets);
});
