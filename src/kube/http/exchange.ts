import { request as httpRequest, type IncomingMessage, type OutgoingHttpHeaders } from "node:http";
import { request as httpsRequest } from "node:https";
import { pipeline, type Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { REDACTED } from "../../api/names.ts";
import { stringifyJson, tryParseJson } from "../../json/text.ts";
import type { Json } from "../../json/value.ts";
import { onAbort } from "../../async/abort.ts";
import { ListParser } from "./list-parser.ts";
import { describeRejection, type Login } from "./login.ts";
import { KubeError, malformedError, messageOf, networkError, statusError, unreachableError } from "../errors.ts";
import { type ApiRequest, sentParameters } from "../transport.ts";

const CONNECT_TIMEOUT_MS = 10_000;
/** Each chunk is a trip to another thread and back, which waits its turn behind parsing and comparing. */
const GUNZIP_CHUNK = 256 * 1024;
const TCP_KEEPALIVE_MS = 30_000;
/** Below the longest string that V8 can hold, and far above a page of ordinary objects. */
const LONGEST_ANSWER = 500 * 2 ** 20;
/** 500 objects of the largest size that the API server takes. */
const LONGEST_PAGE = 500 * 3 * 2 ** 20;

export interface Endpoint {
  /** The URL without user, query or closing slash. It may have a path. */
  server: string;
  /** The host of the proxy in between, for messages. */
  proxy: string | undefined;
  headers: OutgoingHttpHeaders;
  /** In characters, where it is less than usual. */
  longestAnswer?: number;
}

/** One request and its answer, with no retry. The signal covers the body too. */
export class Exchange {
  readonly #endpoint: Endpoint;
  readonly #request: ApiRequest;
  readonly #signal: AbortSignal;
  readonly #doing: string;
  readonly #longest: number;
  #connected = false;

  constructor(endpoint: Endpoint, request: ApiRequest, signal: AbortSignal) {
    this.#endpoint = endpoint;
    this.#longest = endpoint.longestAnswer ?? LONGEST_ANSWER;
    this.#request = request;
    this.#signal = signal;
    this.#doing = `${request.method ?? "GET"} ${request.path.slice(0, 400)}`;
  }

  /** The body of a successful answer. */
  async open(login: Login): Promise<Readable> {
    this.#request.sending?.();
    const response = await this.#send(login).catch((error: unknown) => this.#fail(error));
    const body =
      response.headers["content-encoding"] === "gzip"
        ? pipeline(response, createGunzip({ chunkSize: GUNZIP_CHUNK }), () => {})
        : response;
    this.#request.onServerTime?.(Date.parse(response.headers.date ?? ""));
    const code = response.statusCode ?? 0;
    if (code >= 200 && code < 300) return body;
    const text = await this.#text(body);
    if (code === 401) {
      const message = `unauthorized (401): the API server at ${this.#endpoint.server} ${describeRejection(login)}`;
      throw new KubeError("unauthorized", message, { code, reason: "Unauthorized" });
    }
    // A gateway can echo the request's headers.
    const secret = login.authorization?.split(" ")[1];
    const status = tryParseJson(secret && secret.length >= 8 ? text.replaceAll(secret, REDACTED) : text);
    throw statusError(this.#doing, code, status, retryAfterMs(response.headers["retry-after"]));
  }

  async json(body: Readable): Promise<Json> {
    const { mapItem, bytes } = this.#request;
    if (bytes) {
      bytes.take(await this.#bytes(body, bytes.max));
      return null;
    }
    if (!mapItem) return this.#parse(await this.#text(body));
    const parser = new ListParser(mapItem);
    await this.#read(body, this.#endpoint.longestAnswer ?? LONGEST_PAGE, (chunk) => {
      parser.write(chunk);
      if (parser.buffered > this.#longest) throw malformedError(this.#doing, "of a size that can be read");
    });
    const list = parser.end();
    if (list === undefined) throw malformedError(this.#doing, "JSON");
    return list;
  }

  async *jsonLines(body: Readable): AsyncGenerator<Json> {
    let rest = "";
    for await (const chunk of this.#chunks(body)) {
      const lines = chunk.split("\n");
      lines[0] = rest + lines[0];
      rest = lines.pop() ?? "";
      if (rest.length > this.#longest) throw malformedError(this.#doing, "of a size that can be read");
      for (const line of lines) {
        this.#signal.throwIfAborted();
        if (line.trim() !== "") yield this.#parse(line);
      }
    }
    if (rest.trim() !== "") yield this.#parse(rest);
  }

  timeoutError(ms: number): KubeError {
    const server = this.#route();
    if (!this.#connected) return unreachableError(server, `no connection within ${ms / 1000}s`);
    const message = `the API server at ${server} did not answer ${this.#doing} within ${ms / 1000}s`;
    return new KubeError("timeout", `timed out: ${message}; try again, or raise --request-timeout`);
  }

  #send(login: Login): Promise<IncomingMessage> {
    this.#signal.throwIfAborted();
    const { method = "GET", path, query, body, contentType, accept, as } = this.#request;
    const url = new URL(this.#endpoint.server);
    const search = new URLSearchParams(sentParameters(query)).toString();
    const payload = body === undefined ? undefined : Buffer.from(stringifyJson(body));
    const headers: OutgoingHttpHeaders = {
      ...impersonating(this.#endpoint.headers, as),
      accept: accept ?? "application/json",
      "accept-encoding": "gzip",
      ...(login.authorization && { authorization: login.authorization }),
      ...(payload && { "content-type": contentType ?? "application/json", "content-length": payload.length }),
    };
    // The path is passed as text, because a URL would resolve dot segments in it.
    const target = `${url.pathname.replace(/\/$/, "")}${path}${search && `?${search}`}`;
    const send = url.protocol === "https:" ? httpsRequest : httpRequest;
    return new Promise((resolve, reject) => {
      const request = send(url, { method, path: target, headers, agent: login.agent }, resolve);
      const stop = (reason: unknown) => {
        reject(reason);
        clearTimeout(connecting);
        request.destroy();
      };
      const connecting = setTimeout(() => stop(this.timeoutError(CONNECT_TIMEOUT_MS)), CONNECT_TIMEOUT_MS);
      const connected = () => {
        this.#connected = true;
        clearTimeout(connecting);
        request.setSocketKeepAlive(true, TCP_KEEPALIVE_MS);
      };
      request.once("socket", (socket) => (socket.connecting ? socket.once("connect", connected) : connected()));
      request.on("error", stop);
      // On a new connection, the request leaves only after the handshake.
      const leaving = () => {
        try {
          this.#request.sending?.();
        } catch (error) {
          stop(error);
        }
      };
      request.once("socket", (socket) => request.reusedSocket || socket.once("secureConnect", leaving));
      request.once(
        "close",
        onAbort(this.#signal, () => stop(this.#signal.reason)),
      );
      request.end(payload);
    });
  }

  async *#chunks(body: Readable): AsyncGenerator<string> {
    try {
      yield* body.setEncoding("utf8") as AsyncIterable<string>;
    } catch (error) {
      this.#fail(error);
    }
    this.#signal.throwIfAborted();
  }

  async #bytes(body: Readable, max: number): Promise<Buffer> {
    const chunks: Buffer[] = [];
    let size = 0;
    try {
      for await (const chunk of body as AsyncIterable<Buffer>) {
        size += chunk.length;
        if (size > max) throw new KubeError("malformed", `the answer is larger than the limit of ${max / 1024} KiB`);
        chunks.push(chunk);
      }
    } catch (error) {
      this.#fail(error);
    }
    return Buffer.concat(chunks);
  }

  async #text(body: Readable): Promise<string> {
    let text = "";
    await this.#read(body, this.#longest, (chunk) => (text += chunk));
    return text;
  }

  async #read(body: Readable, longest: number, onChunk: (chunk: string) => void): Promise<void> {
    let length = 0;
    for await (const chunk of this.#chunks(body)) {
      length += chunk.length;
      if (length > longest) throw malformedError(this.#doing, "of a size that can be read");
      onChunk(chunk);
    }
  }

  #parse(text: string): Json {
    const value = tryParseJson(text);
    if (value === undefined) throw malformedError(this.#doing, "JSON");
    return value;
  }

  #fail(error: unknown): never {
    this.#signal.throwIfAborted();
    // The proxy agent gives the status of a refused CONNECT only in its message.
    const refusal = this.#endpoint.proxy && /^Bad response: (\d+)$/.exec(messageOf(error))?.[1];
    if (refusal) throw unreachableError(this.#route(), `the proxy answered HTTP ${refusal}`);
    throw networkError(this.#route(), error);
  }

  #route(): string {
    const { server, proxy } = this.#endpoint;
    return proxy ? `${server} (through the proxy ${proxy})` : server;
  }
}

/** The groups of an identity that the connection impersonates must not pass to another. */
function impersonating(headers: OutgoingHttpHeaders, user: string | undefined): OutgoingHttpHeaders {
  if (user === undefined) return headers;
  const others = Object.entries(headers).filter(([name]) => !name.startsWith("impersonate-"));
  return { ...Object.fromEntries(others), "impersonate-user": user };
}

function retryAfterMs(header: string | undefined): number | undefined {
  if (header === undefined) return undefined;
  const ms = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return Number.isNaN(ms) ? undefined : Math.max(0, ms);
}
