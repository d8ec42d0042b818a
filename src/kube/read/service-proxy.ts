import type { Transport } from "../transport.ts";

export interface ServiceAddress {
  namespace: string;
  name: string;
  port: number;
  /** From the root of the Service, already escaped and without dot segments. */
  path: string;
}

/** Reads from a Service through the API server, which takes `get` on `services/proxy`. */
export interface ServiceProxy {
  /** There is no other way: from here, a Service's name would lead into another cluster. */
  exclusive: boolean;
  /** Follows no redirect. Fails with a KubeError, or with the signal's reason on abort. */
  get(address: ServiceAddress, maxBytes: number, signal: AbortSignal): Promise<Buffer>;
}

export function serviceProxy(transport: Transport, { exclusive }: Pick<ServiceProxy, "exclusive">): ServiceProxy {
  return {
    exclusive,
    async get({ namespace, name, port, path }, max, signal) {
      let body: Buffer = Buffer.alloc(0);
      const request = {
        path: `/api/v1/namespaces/${namespace}/services/${name}:${port}/proxy${path}`,
        accept: "*/*",
        bytes: { max, take: (whole: Buffer) => void (body = whole) },
        // A Service that hangs must not hold the places of other reads, nor count as an outage of the API server.
        urgent: true,
      };
      await transport.request(request, signal);
      return body;
    },
  };
}
