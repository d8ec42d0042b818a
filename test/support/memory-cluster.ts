import { onTestFinished } from "vitest";
import { createEngine } from "../../src/engine/engine.ts";
import { statusError } from "../../src/kube/errors.ts";
import { sentParameters } from "../../src/kube/transport.ts";
import { memoryTransport } from "../../src/library/testing/memory-transport.ts";

export function configMap(name, data) {
  return { apiVersion: "v1", kind: "ConfigMap", metadata: { namespace: "shop", name }, data };
}

/** A policy in the namespace shop that declares these objects inline, and watches none of them. */
export function inlinePolicy(objects, spec = {}, metadata = {}) {
  return {
    apiVersion: "kubedrift.dev/v1alpha1",
    kind: "DriftPolicy",
    metadata: { namespace: "shop", name: "app", uid: "uid-1", generation: 1, ...metadata },
    spec: { sources: objects.map((object) => ({ inline: JSON.stringify(object) })), watch: false, ...spec },
  };
}

/**
 * An engine over objects in memory, for unit tests. A write replaces its object whole, and no watch is served.
 * Time moves only by `advance`, and no timer fires.
 */
export function memoryCluster(...initial) {
  const objects = new Map();
  const idOf = ({ kind, metadata }) => `${kind}/${metadata.name}`;
  let [now, version, reads] = [Date.parse("2026-03-01T00:00:00Z"), 0, undefined];
  const cluster = {
    requests: [],
    events: [],
    /** Called before each request. It may throw, or change the cluster. */
    onRequest: (_request) => {},
    writes: () => cluster.requests.filter(({ method = "GET" }) => method !== "GET"),
    advance: (ms) => void (now += ms),
    get: (kind, name) => objects.get(`${kind}/${name}`),
    put: (object) => {
      const metadata = { uid: `uid-${idOf(object)}`, ...object.metadata, resourceVersion: String(++version) };
      objects.set(idOf(object), JSON.parse(JSON.stringify({ ...object, metadata })));
      reads = undefined;
      return structuredClone(objects.get(idOf(object)));
    },
    delete(kind, name) {
      objects.delete(`${kind}/${name}`);
      reads = undefined;
    },
  };
  initial.forEach(cluster.put);
  const transport = {
    async request(request, signal) {
      const { method = "GET", path, query, body } = request;
      request.sending?.();
      cluster.requests.push(request);
      cluster.onRequest(request);
      if (method !== "GET") return cluster.put(body);
      if (path.endsWith("/driftsnapshots")) return { kind: "List", metadata: { resourceVersion: "1" }, items: [] };
      reads ??= memoryTransport([...objects.values()]);
      return reads.get({ path, query: sentParameters(query) }, signal);
    },
    stream({ path }) {
      throw statusError(`GET ${path}`, 403, { kind: "Status", message: "no watch is served" });
    },
    close() {},
  };
  const term = new AbortController();
  const clock = { now: () => now, after: () => () => {} };
  const connection = { transport, provenance: { server: "memory", credential: "none" }, options: {} };
  const options = { trustedNamespaces: ["shop"], allowedHosts: [], clusterWide: true, clock, groupChanged() {} };
  const engine = createEngine(connection, options, term.signal);
  onTestFinished(() => {
    term.abort();
    engine.informers.stop();
  });
  const log = { debug() {}, info() {}, warn() {}, error() {} };
  const events = { record: (_about, { reason }) => cluster.events.push(reason) };
  return Object.assign(cluster, { deps: { transport, engine, clock, log, events, signal: term.signal } });
}

export function refusal(code) {
  return statusError("a request", code, { kind: "Status", message: `refused with ${code}` });
}
