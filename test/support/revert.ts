import { connect } from "../../src/kube/connect.ts";
import { ServerDiscovery } from "../../src/kube/discovery/server-discovery.ts";
import { directLister } from "../../src/kube/read/lister.ts";
import { directObserver } from "../../src/kube/read/reader.ts";
import { proposeRevert } from "../../src/resolve/revert/propose.ts";
import { scan } from "../../src/scan/scan.ts";

const signal = new AbortController().signal;

/** Each entry as `action path`, sorted. */
export const actionsOf = (steps) =>
  steps
    .flatMap(({ entries }) => entries.map(({ action, finding }) => `${action} ${finding?.path ?? ""}`.trim()))
    .sort();

/** Compares and reverts in this process, on the real server. `before` runs ahead of each patch that a revert sends. */
export async function reverter(namespace: string) {
  const { transport, provenance } = await connect({ execPlugins: [] });
  const discovery = new ServerDiscovery(transport);
  const cluster = { discovery, observer: directObserver(transport), lister: directLister(transport), provenance };
  async function selection(object, { policy = {}, paths = [], declaration = {} } = {}) {
    const declarations = [{ object, place: { origin: "test" }, ...declaration }];
    const sources = [{ type: "inline", name: "test", load: async () => ({ declarations }) }];
    const request = { sources, namespace, policy, now: new Date() };
    const { report, details } = await scan(request, cluster, signal);
    return { ...details(), request, report, cluster, paths };
  }
  async function plan(object, options = {}) {
    const request = async (sent, ending) => {
      if (sent.method === "PATCH") await options.before?.(sent);
      return transport.request(sent, ending);
    };
    const settings = { concurrency: 1, skip: options.skip };
    const proposal = await proposeRevert(await selection(object, options), { request }, settings, signal);
    return { steps: proposal.steps, carryOut: () => proposal.carryOut(signal) };
  }
  async function pathOf({ apiVersion, kind, metadata }) {
    const { resource } = await discovery.findKind(apiVersion, kind, signal);
    return `/api${apiVersion.includes("/") ? "s" : ""}/${apiVersion}/namespaces/${namespace}/${resource.plural}/${metadata.name}`;
  }
  const send = async (object, request) => transport.request({ path: await pathOf(object), ...request }, signal);
  const write = (object, type, body, fieldManager) =>
    send(object, { method: "PATCH", contentType: `application/${type}`, body, query: { fieldManager } });
  return {
    plan,
    revert: async (object, options?) => (await plan(object, options)).carryOut(),
    report: async (object, options?) => (await selection(object, options)).report,
    get: (object) => send(object, {}),
    apply: (object) => write(object, "apply-patch+yaml", object, "deployer"),
    /** Another writer's JSON patch, or merge patch. */
    edit: (object, body) => write(object, `${Array.isArray(body) ? "json" : "merge"}-patch+json`, body, "intruder"),
    close: () => transport.close(),
  };
}

export const deployment = (name: string, container = {}, spec = {}) => ({
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name },
  spec: {
    replicas: 0,
    selector: { matchLabels: { app: name } },
    template: {
      metadata: { labels: { app: name } },
      spec: { containers: [{ name: "web", image: "web:1", ...container }] },
    },
    ...spec,
  },
});
