import { mapLimited } from "../../src/async/fair-limit.ts";
import type { KubeObject } from "../../src/api/object.ts";
import { type JsonObject, listAt, objectAt } from "../../src/json/value.ts";
import { CONFIG_MAPS, SECRETS } from "../../src/kube/core-kinds.ts";
import { createObject } from "../../src/kube/objects.ts";
import type { Transport } from "../../src/kube/transport.ts";
import { app, applyAll, appName, appNamespace, createNamespaces, pathOf, WRITES_IN_FLIGHT } from "./apps.ts";
import type { Benchmark } from "./benchmark.ts";
import { filler, helmRevisions, largeConfigMaps } from "./neighbours.ts";
import { chosenSize, installCrds, policyOf } from "./operator-run.ts";
import { startUp } from "./operator-start.ts";

const RELEASES = 12;
const LARGE_CONFIG_MAPS = 150;
const { signal } = new AbortController();

/** Apps that differ from each other and have several writers, beside large objects that no policy declares. */
export const operatorRealisticBenchmark: Benchmark = async (bench) => {
  const { transport } = bench;
  const count = chosenSize() ?? 1000;
  const namespace = appNamespace(0);
  await Promise.all([installCrds(bench), createNamespaces(transport)]);
  bench.progress(`creating ${count} apps, ${RELEASES} Helm releases and ${LARGE_CONFIG_MAPS} large ConfigMaps`);
  const apps = Array.from({ length: count }, (_, index) => distinctApp(index));
  const releases = Array.from({ length: RELEASES }, (_, index) => distinctApp(count + index, namespace));
  const objects = [...apps, ...releases].flat();
  await applyAll(transport, objects);
  const deployments = objects.filter(({ kind }) => kind === "Deployment");
  await mapLimited(deployments, WRITES_IN_FLIGHT, (deployment) => writeAsControllers(transport, deployment));
  const revisions = releases.flatMap((release, index) => helmRevisions(appName(count + index), namespace, release));
  await mapLimited(revisions, WRITES_IN_FLIGHT, (each) => createObject(transport, SECRETS, each, signal));
  await mapLimited(largeConfigMaps(LARGE_CONFIG_MAPS, namespace), WRITES_IN_FLIGHT, (each) =>
    createObject(transport, CONFIG_MAPS, each, signal),
  );
  const helmPolicy = { ...policyOf(count, namespace), spec: { sources: [{ helmRelease: { name: "*" } }] } };
  await applyAll(transport, [...apps.map((each, index) => policyOf(index, undefined, undefined, each)), helmPolicy]);

  const { operator, text } = await startUp(bench, count + 1);
  await operator.stop();
  return [{ what: `${count.toLocaleString("en")} realistic apps, beside 270 MB of undeclared objects`, result: text }];
};

/** Has a container name, ten variables and 2 kB of settings of its own. */
function distinctApp(index: number, namespace?: string): KubeObject[] {
  const name = appName(index);
  return app(index, namespace).map((object) => {
    if (object.kind === "ConfigMap") return { ...object, data: { [`${name}.conf`]: `${name}\n${filler(2000)}` } };
    for (const container of listAt(object, "spec", "template", "spec", "containers")) {
      const env = Array.from({ length: 10 }, (_, at) => ({ name: `APP_${index}_URL_${at}`, value: `${name}-${at}` }));
      Object.assign(objectAt(container), { name, env });
    }
    return object;
  });
}

/** Adds three entries to `managedFields`, and a status. */
async function writeAsControllers(transport: Transport, deployment: KubeObject): Promise<void> {
  const { apiVersion, kind } = deployment;
  const { name, namespace } = deployment.metadata;
  const apply = (fieldManager: string, fields: JsonObject, subresource = "") => {
    const body = { apiVersion, kind, ...fields, metadata: { name, namespace, ...objectAt(fields.metadata) } };
    const [path, contentType] = [pathOf(deployment) + subresource, "application/apply-patch+yaml"];
    return transport.request({ method: "PATCH", path, query: { fieldManager }, contentType, body }, signal);
  };
  const time = new Date().toISOString().replace(/\.\d+/, "");
  const conditions = [
    { type: "Available", reason: "MinimumReplicasAvailable", message: "Deployment has minimum availability." },
    { type: "Progressing", reason: "NewReplicaSetAvailable", message: `ReplicaSet "${name}-5d8f" has progressed.` },
  ].map((condition) => ({ ...condition, status: "True", lastUpdateTime: time, lastTransitionTime: time }));
  const status = { replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2, conditions };
  await apply("kube-controller-manager", { metadata: { annotations: { "deployment.kubernetes.io/revision": "1" } } });
  await apply("autoscaler", { spec: { replicas: 2 } });
  await apply("kube-controller-manager", { status }, "/status");
}
