import type { Json } from "../json/value.ts";

/** Parameters that are undefined or empty are not sent. */
export type Query = Record<string, string | number | boolean | undefined>;

export function sentParameters(query: Query = {}): Record<string, string> {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== "");
  return Object.fromEntries(given.map(([key, value]) => [key, String(value)]));
}

/** Given an item of a list and the length of its JSON, returns what to keep of it. */
export type ItemMapper = (item: Json, size: number) => Json;

export interface ApiRequest {
  /** GET unless given. */
  method?: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  /** From the root of the API, already escaped. */
  path: string;
  query?: Query;
  body?: Json;
  contentType?: string;
  /** Skips the request queue, and does not fail because other requests did. */
  urgent?: boolean;
  /** Called just before each attempt is sent. If it throws, nothing is sent and the request fails with that error. */
  sending?: () => void;
  accept?: string;
  /** The user to send it as, in place of any identity that the connection impersonates. */
  as?: string;
  /** For a list: replaces each item as it arrives, again on a retry. A transport that does not stream may ignore it. */
  mapItem?: ItemMapper;
  /** For an answer that is not JSON: `take` gets its body, of at most `max` bytes, and the request resolves with null. */
  bytes?: { max: number; take: (body: Buffer) => void };
  /** Called with the Date header of the answer, in milliseconds. NaN if there is none. */
  onServerTime?: (time: number) => void;
}

export interface StreamRequest {
  path: string;
  query?: Query;
  accept?: string;
  /** Called when the server has accepted the request, which can be long before the first value. */
  opened?: () => void;
}

/** Raw JSON to and from one API server. A call fails with a KubeError, or with the signal's reason on abort. */
export interface Transport {
  request(request: ApiRequest, signal: AbortSignal): Promise<Json>;
  /** One request whose answer is a JSON value per line. It is not retried, and has no deadline once it is open. */
  stream(request: StreamRequest, signal: AbortSignal): AsyncIterable<Json>;
  /** Fails all requests in flight, and lets the process exit. */
  close(): void;
}

/** The same transport, with these options on each request. */
export function withOptions(transport: Transport, options: Pick<ApiRequest, "urgent" | "onServerTime">): Transport {
  return {
    request: (request, signal) => transport.request({ ...request, ...options }, signal),
    stream: (request, signal) => transport.stream(request, signal),
    close: () => transport.close(),
  };
}
