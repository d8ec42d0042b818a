import type { ApiRequest, Transport } from "./transport.ts";

export interface RequestOptions extends Pick<ApiRequest, "urgent"> {
  /** Called with the Date header of the answer, in milliseconds. NaN if there is none. */
  onServerTime?: (time: number) => void;
}

/** The same transport, with these options on each request. */
export function withOptions(transport: Transport, options: RequestOptions): Transport {
  return {
    request: (request, signal) => transport.request({ ...request, ...options }, signal),
    stream: (request, signal) => transport.stream(request, signal),
    close: () => transport.close(),
  };
}
