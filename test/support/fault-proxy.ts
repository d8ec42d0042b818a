import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { Agent, request as send } from "node:https";
import { pipeline } from "node:stream";

export type Fault = "stall" | "reset" | 429 | 500;

/** One request. `outcome` is the fault that it met, or the server's code; for a watch, that of its ERROR event. */
export type ProxiedRequest = { method: string; path: string; watch: boolean; outcome?: number | string };

type Match = (proxied: ProxiedRequest) => boolean;

const REASONS = { 429: "TooManyRequests", 500: "InternalError" };

/** A plain HTTP proxy on loopback to the API server of a kubeconfig. It forwards each request's own credential. */
export async function faultProxy(kubeconfig: string) {
  const { cluster } = JSON.parse(readFileSync(kubeconfig, "utf8")).clusters[0];
  const agent = new Agent({ keepAlive: true, ca: Buffer.from(cluster["certificate-authority-data"], "base64") });
  const requests: ProxiedRequest[] = [];
  const open = new Map<ProxiedRequest, (fault: Fault) => void>();
  let rule: { fault: Fault; matches: Match } | undefined;

  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url, cluster.server);
    const proxied = { method: request.method, path: pathname, watch: searchParams.has("watch") };
    requests.push(proxied);
    if (rule?.matches(proxied)) return injectFault(rule.fault, proxied, response);
    open.set(proxied, forward({ server: cluster.server, agent }, proxied, request, response));
    response.on("close", () => open.delete(proxied));
  });
  // Only a fault ends a connection.
  Object.assign(server, { keepAliveTimeout: 0, requestTimeout: 0 });
  await once(server.listen(0, "127.0.0.1"), "listening");

  /** Injects the fault into the open requests, once. A stalled request never gets a response. */
  function failOpen(fault: Fault, matches: Match = () => true) {
    const matching = [...open].filter(([proxied]) => matches(proxied));
    for (const [proxied, interrupt] of matching) {
      open.delete(proxied);
      interrupt(fault);
    }
    return matching.map(([proxied]) => proxied);
  }

  return {
    url: `http://127.0.0.1:${server.address().port}`,
    failOpen,
    /** Injects the fault into the open requests, and every new one until `heal`. */
    fail(fault: Fault, matches: Match = () => true) {
      rule = { fault, matches };
      failOpen(fault, matches);
    },
    heal: () => (rule = undefined),
    count: (outcome: ProxiedRequest["outcome"], matches: Match = () => true) =>
      requests.filter((proxied) => proxied.outcome === outcome && matches(proxied)).length,
    close() {
      server.closeAllConnections();
      server.close();
      agent.destroy();
    },
  };
}

function injectFault(fault: Fault, proxied: ProxiedRequest, response) {
  // An answer that has begun can no longer become a 429 or a 500.
  proxied.outcome = response.headersSent && fault !== "stall" ? "reset" : fault;
  if (proxied.outcome === "stall") return;
  if (proxied.outcome === "reset") return void response.socket?.resetAndDestroy();
  const status = { apiVersion: "v1", kind: "Status", status: "Failure", code: fault, reason: REASONS[fault] };
  response.writeHead(fault, { "content-type": "application/json", ...(fault === 429 && { "retry-after": "1" }) });
  response.end(JSON.stringify({ ...status, message: "injected by the proxy" }));
}

/** Forwards a request, and returns a function that interrupts it with a fault. */
function forward({ server, agent }, proxied: ProxiedRequest, request, response) {
  let interrupted = false;
  // Without compression, a watch's ERROR event can be read as it is forwarded.
  const headers = { ...request.headers, host: new URL(server).host, "accept-encoding": "identity" };
  const broke = () => {
    if (interrupted || response.destroyed) return;
    proxied.outcome = "server down";
    response.destroy();
  };
  const upstream = send(server, { method: request.method, path: request.url, headers, agent }, (answer) => {
    proxied.outcome = answer.statusCode;
    response.writeHead(answer.statusCode, answer.headers).flushHeaders();
    answer.on("error", broke).on("end", () => interrupted || response.end());
    answer.on("data", (chunk) => {
      if (interrupted) return;
      const code = proxied.watch && /"type":"ERROR".*"code":(\d+)/.exec(chunk.toString())?.[1];
      if (code) proxied.outcome = Number(code);
      response.write(chunk);
    });
  });
  pipeline(request, upstream.on("error", broke), () => {});
  response.on("close", () => response.writableFinished || upstream.destroy());
  return (fault: Fault) => {
    interrupted = true;
    upstream.destroy();
    injectFault(fault, proxied, response);
  };
}
